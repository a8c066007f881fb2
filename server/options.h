/* How the service is set up. docs/configuration.md describes each of these under its flag. */
#pragma once

#include "scheduler/time/zone.h"
#include "server/listen/address.h"
#include "server/sets/set_paths.h"

typedef struct {
    dw_address listen;
    char *data;               /* NULL for the usual folder. */
    char *store;              /* A PostgreSQL URL; NULL for the file in that folder. */
    char *node;               /* NULL for the host's name. */
    const char *token;        /* The admin token itself; NULL to read it from a file. */
    char *token_file;         /* NULL for the one in the data folder. */
    char *secret_key_file;    /* NULL for the one in the data folder. */
    char *tls_cert, *tls_key; /* Paths. Each may be NULL. */
    char *ca_file;            /* May be NULL. */
    bool allow_commands, stop_commands;
    GPtrArray *pass_env;    /* Names of variables; may be NULL. */
    GArray *net_rules;      /* dw_net_rule; may be NULL. */
    char *proxy;            /* May be NULL. */
    char *smtp, *mail_from; /* Each may be NULL. */
    char *public_url;       /* Without a slash at its end; may be NULL. */
    const dw_zone *zone;    /* For cron jobs that name none; if NULL, each has to name one. */
    int64_t keep_ms, shutdown_grace_ms, node_timeout_ms;
    int max_connections, max_workers;
    dw_set_sources set_sources;
    int64_t test_clock_ms; /* DW_UNSET_MS for real time. */
} dw_server_options;
