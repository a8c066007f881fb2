/* The agent: runs the commands of a remote pool on this machine. It keeps one poll open, which
 * brings orders, and reports output and results on a second connection. */
#pragma once

#include "scheduler/base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* docs/agents.md describes each of these under its flag. */
typedef struct {
    char *pool;
    char *url;     /* Without a slash at its end. */
    char *name;    /* NULL for the host's. */
    char *data;    /* NULL for the usual folder. */
    char *ca_file; /* May be NULL. */
    const char *token;
    GPtrArray *pass_env; /* May be NULL. */
    int max_commands;
    bool stop_commands;
    bool is_in_container;
    int64_t shutdown_grace_ms;
} dw_agent_options;

/* Returns after SIGTERM or SIGINT, or if the server's first answer is a refusal. */
DW_CHECKED dw_status dw_run_agent(const dw_agent_options *options, dw_error *err);
