/* Flags that several subcommands take. A row is { DW_DATA_FLAG, .offset = ... }. */
#pragma once

#include "cli/flag_types.h"
#include "scheduler/base/log.h"
#include "scheduler/keeper/keeper.h"
#include "scheduler/time/machine_zone.h"

#define DW_LISTEN_FLAG                                                                             \
    "--listen", "HOST:PORT", &dw_address_flag,                                                     \
        .fallback = "127.0.0.1:8421", .help = "the server's address; port 0 picks a free one"
#define DW_DATA_FLAG                                                                               \
    "--data", "DIR", &dw_folder_flag,                                                              \
        .help = "the store and the token (default ~/.local/state/duewheel)"
#define DW_STORE_FLAG                                                                              \
    "--store", "URL", &dw_postgres_url_flag,                                                       \
        .help = "postgresql://USER@HOST/DATABASE (default SQLite, in DIR)"
#define DW_SECRET_KEY_FILE_FLAG                                                                    \
    "--secret-key-file", "FILE", &dw_text_flag,                                                    \
        .help = "the key that encrypts secrets (default DIR/secret.key)"
#define DW_PASS_ENV_FLAG                                                                           \
    "--pass-env", "NAME...", &dw_variable_names_flag,                                              \
        .separators = DW_COMMAS_OR_SPACES,                                                         \
        .help = "variables of this process that commands get too"
#define DW_STOP_COMMANDS_FLAG                                                                      \
    "--stop-commands", NULL, &dw_optional_switch_flag,                                             \
        .help = "commands end with this process (default only in a container)"
#define DW_SHUTDOWN_GRACE_FLAG                                                                     \
    "--shutdown-grace", "DURATION", &dw_duration_flag,                                             \
        .max = 30 * DW_DAY_MS, .fallback = "8s",                                                   \
        .help = "how long to wait for attempts after SIGTERM"
#define DW_LOG_FORMAT_FLAG                                                                         \
    "--log-format", "NAME", &dw_word_flag, .words = dw_log_format_words, .fallback = "text",       \
                                           .help = "text or json"
#define DW_LOG_LEVEL_FLAG                                                                          \
    "--log-level", "NAME", &dw_word_flag, .words = dw_log_level_words, .fallback = "info",         \
                                          .help = "debug, info, warning or error"
#define DW_TIMEZONE_FLAG                                                                           \
    "--timezone", "ZONE", &dw_zone_flag,                                                           \
        .help = "for cron jobs that name none (default TZ, else the machine's)"

/* The zone of --timezone if it was set, else the machine's; NULL if that has no name. */
DW_CHECKED static inline dw_status dw_choose_zone(const dw_zone *given, const dw_zone **zone,
                                                  dw_error *err)
{
    *zone = given;
    return given ? DW_OK : dw_zone_of_machine(zone, err);
}

/* `stated` is the value of --stop-commands. */
static inline bool dw_stops_commands(dw_optional_switch stated)
{
    return stated == DW_SWITCH_UNSET ? dw_is_main_program_of_container() : stated == DW_SWITCH_ON;
}
