/* `duewheel serve`: the flags of the service, which is in server/. */
#include "server/serve.h"
#include "scheduler/model/node.h"

#include "cli/shared_flags.h"
#include "cli/subcommand.h"
#include "scheduler/base/log.h"
#include "scheduler/base/units.h"

typedef struct {
    dw_server_options server;  /* First, so that a pointer to the whole is one to this. */
    int log_format, log_level; /* dw_log_format, dw_log_level */
    dw_optional_switch stop_commands;
} serve_options;

#define INTO(member) .offset = offsetof(serve_options, member)

static const dw_flag flags[] = {
    { DW_LISTEN_FLAG, INTO(server.listen) },
    { DW_DATA_FLAG, INTO(server.data) },
    { DW_STORE_FLAG, INTO(server.store) },
    { "--node", "NAME", &dw_node_name_flag, INTO(server.node),
      .help = "this server's name among those of its store (default the host's)" },
    { "--node-timeout", "DURATION", &dw_duration_flag, INTO(server.node_timeout_ms),
      .min = DW_NODE_TIMEOUT_MIN_MS, .max = 10 * DW_MINUTE_MS, .fallback = "12s",
      .help = "how long a node may be silent before its runs are taken over" },
    { "--token-file", "FILE", &dw_text_flag, INTO(server.token_file),
      .help = "the admin token, or set DUEWHEEL_TOKEN (default DIR/token)" },
    { "--tls-cert", "FILE", &dw_text_flag, INTO(server.tls_cert),
      .help = "serve HTTPS with this certificate, followed by its chain (PEM)" },
    { "--tls-key", "FILE", &dw_text_flag, INTO(server.tls_key),
      .help = "the certificate's key (PEM)" },
    { DW_SECRET_KEY_FILE_FLAG, INTO(server.secret_key_file) },
    { "--allow-commands", NULL, &dw_switch_flag, INTO(server.allow_commands),
      .help = "let jobs run commands, with the server's rights" },
    { DW_STOP_COMMANDS_FLAG, INTO(stop_commands) },
    { DW_PASS_ENV_FLAG, INTO(server.pass_env) },
    { "--ca-file", "FILE", &dw_text_flag, INTO(server.ca_file),
      .help = "CAs that webhooks trust beside the system's (PEM)" },
    { "--allow-net", "CIDR...", &dw_allowed_nets_flag, INTO(server.net_rules),
      .separators = DW_COMMAS_OR_SPACES, .help = "let webhooks go there; the longest prefix wins" },
    { "--deny-net", "CIDR...", &dw_denied_nets_flag, INTO(server.net_rules),
      .separators = DW_COMMAS_OR_SPACES,
      .help = "keep them from there, besides link-local and metadata" },
    { "--proxy", "URL", &dw_url_flag, INTO(server.proxy),
      .help = "send webhooks through it; proxy variables are ignored" },
    { "--public-url", "URL", &dw_public_url_flag, INTO(server.public_url),
      .help = "where people open the dashboard, for links in alerts" },
    { "--smtp", "URL", &dw_text_flag, INTO(server.smtp),
      .help = "the mail server, for alerts and MAILTO" },
    { "--mail-from", "ADDRESS", &dw_text_flag, INTO(server.mail_from),
      .help = "their sender (default its user, or duewheel@HOST)" },
    { DW_TIMEZONE_FLAG, INTO(server.zone) },
    { "--keep", "DURATION", &dw_duration_flag, INTO(server.keep_ms), .max = DW_NEVER_MS,
      .fallback = "7d", .help = "how long finished runs and jobs stay" },
    { DW_SHUTDOWN_GRACE_FLAG, INTO(server.shutdown_grace_ms) },
    { "--max-connections", "N", &dw_count_flag, INTO(server.max_connections), .max = 1000000,
      .fallback = "2048", .help = "clients past this many get 503" },
    { "--max-workers", "N", &dw_count_flag, INTO(server.max_workers), .max = 100000,
      .fallback = "1024", .help = "threads in all pools together" },
    { "--jobs", "FILE...", &dw_text_list_flag, INTO(server.set_sources.job_files),
      .separators = ":",
      .help = "files or folders of jobs, applied as sets at start and on SIGHUP" },
    { "--crontab", "FILE...", &dw_text_list_flag, INTO(server.set_sources.crontabs),
      .separators = ":", .help = "crontabs or folders of them, applied likewise" },
    { "--system-crontab", "FILE...", &dw_text_list_flag, INTO(server.set_sources.system_crontabs),
      .separators = ":", .help = "crontabs that name a user on each line" },
    { DW_LOG_FORMAT_FLAG, INTO(log_format) },
    { DW_LOG_LEVEL_FLAG, INTO(log_level) },
    { "--test-clock", "TIME", &dw_instant_flag, INTO(server.test_clock_ms),
      .help = "time stands there until POST /v1/clock moves it" },
};

static const serve_options initial_options = { .server.test_clock_ms = DW_UNSET_MS };

/* The token has no flag, since every user of the machine can read a command line. */
static dw_status read_token(const dw_flag_input *input, void *values, dw_error *err)
{
    dw_server_options *server = &((serve_options *)values)->server;
    if (dw_flag_is_given(input, "--token-file"))
        return DW_OK;
    g_autofree char *token = dw_read_variable(input, "DUEWHEEL_TOKEN");
    if (token && server->token_file)
        return dw_fail(err, DW_INVALID,
                       "both DUEWHEEL_TOKEN and DUEWHEEL_TOKEN_FILE are set; unset one of them");
    server->token = g_intern_string(token);
    return DW_OK;
}

static dw_status run(const void *values, dw_error *err)
{
    const serve_options *options = values;
    dw_log_configure(options->log_format, options->log_level);
    dw_server_options server = options->server;
    server.stop_commands = dw_stops_commands(options->stop_commands);
    DW_TRY(dw_choose_zone(options->server.zone, &server.zone, err));
    return dw_serve(&server, err);
}

/* Whatever reads a JSON log expects every line on stderr to be JSON. */
static bool logs_failure(const void *values)
{
    return ((const serve_options *)values)->log_format == DW_LOG_JSON;
}

const dw_subcommand dw_serve_subcommand = {
    .name = "serve",
    .help = "run the service",
    .flags = { DW_FLAGS(flags, serve_options), .initial_options = &initial_options,
               .read_more = read_token },
    .run = run,
    .logs_failure = logs_failure,
};
