/* A subcommand is a file in cli/subcommands/, a line here, and a row in cli/command_line.c. */
#pragma once

#include "cli/flags.h"

struct dw_client;

typedef struct {
    const char *name;
    const char *help;
    dw_flag_table flags;
    /* `values` is the struct that the flags have filled. */
    dw_status (*run)(const void *values, dw_error *err);
    /* In place of `run`, for one that talks to a server: see cli/client/client.h. */
    dw_status (*ask)(struct dw_client *client, dw_error *err);
    /* Whether a failure goes to the log, and not to stderr as plain text. May be NULL. */
    bool (*logs_failure)(const void *values);
} dw_subcommand;

extern const dw_subcommand dw_serve_subcommand;
extern const dw_subcommand dw_agent_subcommand;
extern const dw_subcommand dw_next_subcommand;
extern const dw_subcommand dw_validate_subcommand;
extern const dw_subcommand dw_check_subcommand;
extern const dw_subcommand dw_restore_subcommand;
extern const dw_subcommand dw_migrate_subcommand;
extern const dw_subcommand dw_rekey_subcommand;
extern const dw_subcommand dw_health_subcommand;

/* The client's are in cli/client/commands/. */
extern const dw_subcommand dw_status_subcommand;
extern const dw_subcommand dw_ls_subcommand;
extern const dw_subcommand dw_show_subcommand;
extern const dw_subcommand dw_add_subcommand;
extern const dw_subcommand dw_run_subcommand;
extern const dw_subcommand dw_logs_subcommand;
extern const dw_subcommand dw_runs_subcommand;
extern const dw_subcommand dw_why_subcommand;
extern const dw_subcommand dw_pause_subcommand;
extern const dw_subcommand dw_resume_subcommand;
extern const dw_subcommand dw_cancel_subcommand;
extern const dw_subcommand dw_retry_subcommand;
extern const dw_subcommand dw_apply_subcommand;
extern const dw_subcommand dw_add_agent_subcommand;
