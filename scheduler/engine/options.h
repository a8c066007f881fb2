/* What an engine is made with. */
#pragma once

#include "scheduler/clock.h"
#include "scheduler/model/calendars.h"
#include "scheduler/model/keyring.h"
#include "scheduler/model/secret.h"
#include "scheduler/runner.h"
#include "scheduler/store.h"

/* The code of the error when the store holds a secret that `secret_key` did not seal. */
#define DW_WRONG_SECRET_KEY "wrong_secret_key"

typedef struct {
    dw_store *store;
    dw_runner *runner;
    dw_clock *clock;
    const char *node;
    const char *seat;       /* See dw_node. Needed only on a shared store. */
    const dw_zone *zone;    /* For commands whose job names none; NULL if it has no name. */
    const char *public_url; /* Of the dashboard, without a slash at its end; or NULL. */
    bool allow_commands, sends_mail;
    bool commands_outlive; /* The runner keeps them going when this server ends. */
    bool starts_closed;    /* It serves calls, but runs nothing until dw_begin_running_jobs(). */
    int64_t keep_ms, node_timeout_ms;
    int max_workers, cpus;
    dw_secret_key secret_key;
    /* Both are optional. The engine keeps them up to date. */
    dw_keyring *keyring;
    dw_current_calendars *calendars;
    uint32_t seed[4]; /* For ids and retry waits. */

    /* Called on a worker's thread; it must pass the launch on to dw_engine_receive(). */
    void (*deliver)(dw_launch *launch, void *context);
    void *deliver_context;
    /* Optional. Called on the engine's thread after each commit, before any call is answered. It
     * must not block. */
    void (*observe)(const dw_changes *changes, void *context);
    /* Optional. The same for each commit of another node, as dw_store_read_news() gives it. */
    void (*observe_peer)(const dw_changes *changes, void *context);
    void *observe_context;
} dw_engine_options;
