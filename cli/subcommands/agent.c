/* `duewheel agent`: the flags of an agent, which is in cli/agent/. */
#include "cli/agent/agent.h"
#include "cli/shared_flags.h"
#include "cli/subcommand.h"
#include "cli/urls.h"
#include "scheduler/model/agent.h"
#include "server/credentials/token.h"

typedef struct {
    dw_agent_options agent;
    char *token_file;
    dw_optional_switch stop_commands;
    int log_format, log_level; /* dw_log_format, dw_log_level */
} agent_options;

#define INTO(member) .offset = offsetof(agent_options, member)

static const dw_flag flags[] = {
    { "--pool", "NAME", &dw_text_flag, INTO(agent.pool),
      .help = "the remote pool whose commands it runs" },
    { "--url", "URL", &dw_text_flag, INTO(agent.url),
      .help = "the server, as https://jobs.example.com" },
    { "--token-file", "FILE", &dw_text_flag, INTO(token_file),
      .help = "a token of the role agent, or set DUEWHEEL_TOKEN" },
    { "--ca-file", "FILE", &dw_text_flag, INTO(agent.ca_file),
      .help = "the CAs to trust for the server (PEM)" },
    { "--name", "NAME", &dw_node_name_flag, INTO(agent.name),
      .help = "its name in the pool (default the host's)" },
    { "--data", "DIR", &dw_folder_flag, INTO(agent.data),
      .help = "output and results (default ~/.local/state/duewheel-agent)" },
    { "--max-commands", "N", &dw_count_flag, INTO(agent.max_commands), .max = DW_AGENT_SLOTS_MAX,
      .fallback = "64", .help = "how many it runs at once" },
    { DW_PASS_ENV_FLAG, INTO(agent.pass_env) },
    { DW_STOP_COMMANDS_FLAG, INTO(stop_commands) },
    { DW_SHUTDOWN_GRACE_FLAG, INTO(agent.shutdown_grace_ms) },
    { DW_LOG_FORMAT_FLAG, INTO(log_format) },
    { DW_LOG_LEVEL_FLAG, INTO(log_level) },
};

/* The token has no flag, since every user of the machine can read a command line. */
static dw_status read_more(const dw_flag_input *input, void *values, dw_error *err)
{
    agent_options *options = values;
    if (!options->agent.pool)
        return dw_fail(err, DW_INVALID, "name its pool with --pool or DUEWHEEL_POOL");
    if (!options->agent.url)
        return dw_fail(err, DW_INVALID, "name the server with --url or DUEWHEEL_URL");
    DW_TRY(dw_tidy_server_url("--url", options->agent.url, err));
    g_autofree char *variable = dw_read_variable(input, "DUEWHEEL_TOKEN");
    g_autofree char *token = NULL;
    if (!variable && !options->token_file)
        return dw_fail(err, DW_INVALID,
                       "give it a token of the role agent, in DUEWHEEL_TOKEN or --token-file");
    DW_TRY(options->token_file
               ? dw_token_read_text(options->token_file, &token, err)
               : dw_token_tidy(variable, strlen(variable), "DUEWHEEL_TOKEN", &token, err));
    options->agent.token = g_intern_string(token);
    return DW_OK;
}

static void warn_of_plain_http(const char *url)
{
    if (g_regex_match_simple("^http://(?!([^/]*@)?(localhost|127\\.[0-9.]+|\\[::1\\])(:|/|$))", url,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        dw_log(DW_LOG_WARNING, "without https://, whoever is on the way to the server can read "
                               "secrets and have commands run here");
}

static dw_status run(const void *values, dw_error *err)
{
    const agent_options *options = values;
    dw_log_configure(options->log_format, options->log_level);
    warn_of_plain_http(options->agent.url);
    dw_agent_options agent = options->agent;
    agent.stop_commands = dw_stops_commands(options->stop_commands);
    agent.is_in_container = dw_stops_commands((dw_optional_switch){ 0 });
    return dw_run_agent(&agent, err);
}

static bool logs_failure(const void *values)
{
    return ((const agent_options *)values)->log_format == DW_LOG_JSON;
}

const dw_subcommand dw_agent_subcommand = {
    .name = "agent",
    .help = "run a remote pool's commands on this machine",
    .flags = { DW_FLAGS(flags, agent_options), .read_more = read_more },
    .run = run,
    .logs_failure = logs_failure,
};
