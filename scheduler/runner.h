/* How the engine has attempts carried out: by the executor, or in tests by a fake. */
#pragma once

#include "scheduler/model/action.h"
#include "scheduler/model/result.h"

typedef struct dw_launch dw_launch;

/* One attempt whose claim is stored. The engine owns it and lends it to the runner, which calls
 * `report` exactly once, from any thread, and does not touch the launch afterwards. */
struct dw_launch {
    int64_t run_id;
    int attempt;
    const char *pool;
    int worker; /* Counts from 1, and is free. Always 1 in a pool that shares one loop. */

    const dw_action *action;
    GBytes *input; /* The body or stdin in place of the action's own, or NULL. */
    int64_t timeout_ms;
    bool at_most_once;    /* It is never tried again, so it should not risk an idle connection. */
    bool may_be_repeated; /* Another node would start it again if this one were lost. */
    bool wants_handover;  /* A later step takes this one's reply or stdout. */
    bool needs_whole_handover; /* That step cannot run without all of it. */
    size_t large_handover_max; /* 0 for the usual limit. */
    bool public_only;          /* The request may go only to a public address. */

    bool outlives_server; /* A command that goes on when the server ends. */
    bool is_adopted;      /* Such a command of an earlier server. It is only waited for. */

    /* Each list ends in NULL. Both are NULL for an action without secrets. */
    const char *const *masked; /* What the output and the error must not show. */
    GBytes *const *signing_keys;

    const char *job_name, *run_name, *webhook_id;
    const char *lease_name;   /* Empty unless it is a command. */
    const char *secret_lease; /* NULL unless it may finish later. */
    const char *zone_name;    /* NULL for the zone of the machine that runs it. */
    int64_t due_at_ms;

    dw_result result; /* The runner fills it before it reports. */
    void (*report)(dw_launch *launch);
    void *runner_state; /* The runner's own. */
};

typedef struct {
    const char *name;
    bool shares_loop; /* One thread drives all attempts; else a thread for each. */
    int core, max;
    int64_t keep_alive_ms;
} dw_pool_shape;

typedef enum {
    DW_NOTHING_REMAINS,
    DW_REMAINS_ENDED,
    DW_REMAINS_RUNNING,
} dw_remains;

/* Only the engine's thread calls these, and none of them blocks. */
typedef struct dw_runner dw_runner;
struct dw_runner {
    /* Makes or reshapes a pool. Attempts in flight go on, whatever changes. */
    void (*shape_pool)(dw_runner *runner, const dw_pool_shape *shape);
    void (*remove_pool)(dw_runner *runner, const char *name);

    /* Hands over a round's launches together, so that a shared loop is woken once. */
    void (*launch)(dw_runner *runner, dw_launch *const *launches, size_t count);
    /* Ends the attempt as DW_REASON_INTERRUPTED, unless it is yet to be launched, ends by itself
     * first or has just been reported. A command gets TERM, and KILL once kill_after_ms has passed.
     * May be repeated. */
    void (*interrupt)(dw_runner *runner, dw_launch *launch, int64_t kill_after_ms);
    /* The attempt is long past its timeout, so its worker is stuck: a new thread takes over the
     * worker's number. The old one still reports, if it ever returns. */
    void (*abandon)(dw_runner *runner, dw_launch *launch);

    /* At the start: what an earlier server has left of this command here. Unless that is nothing,
     * the engine then launches it as `is_adopted`. */
    dw_remains (*adopt)(dw_runner *runner, const char *lease_name);

    /* The command's result is stored, or no longer counts, so the runner may drop its own copy. */
    void (*forget)(dw_runner *runner, const char *lease_name);

    /* These two are called only on a shared store. */

    /* Unless it is called again by at_mono_ms, the runner then starts nothing more and interrupts
     * the attempts that `may_be_repeated`, whatever the engine is doing; by dead_at_mono_ms none of
     * them is left. If the whole process is frozen then, no command is left that ends with it. */
    void (*set_deadline)(dw_runner *runner, int64_t at_mono_ms, int64_t dead_at_mono_ms);
    /* What an attempt in flight has put out from byte `*offset` on, which it advances. NULL if the
     * attempt is not in flight here. */
    GBytes *(*read_output)(dw_runner *runner, int64_t run_id, int attempt, uint64_t *offset);
};
