/* The index's pools: their settings, queues and counts. */
#pragma once

#include "scheduler/model/catalog.h"
#include "scheduler/queues/wheel.h"
#include "scheduler/store.h"

enum {
    DW_TALLY_SUBJECTS = DW_TALLY_LATER_STEPS + 1,
    DW_TALLY_STATES = DW_RUN_STATES
};

/* A removed pool keeps its entry for as long as history is counted under it. */
typedef struct {
    struct dw_pool_index *owner;
    char *name; /* Empty in an entry that is spare. */
    uint32_t number;
    dw_pool *settings;     /* NULL if there is no such pool now. */
    GHashTable *overrides; /* dw_key_limits by key. */

    dw_heap due_jobs;
    dw_fair_queue *queue; /* The runs that only wait for a worker, a rate or their key. */
    dw_heap ready;        /* The same and those parked at a gate, by due time. */
    GQueue held_routes, failing_origins;
    /* Its open runs. Those that a pause holds are in none of these counts. */
    int64_t unstarted, queued, retrying, running;
    GQueue running_runs;     /* dw_run_entry */
    GHashTable *agents_runs; /* See dw_runs_of_agent(). No list is empty. */
    int64_t users;           /* Job timers, open runs and origins that point to it. */

    GQueue *list; /* Of active pools, or of those that wait for a thread; or NULL. */
    GList link;
    dw_timer timer; /* While it is not active: when a rate or a hold next lets a run go. */

    int64_t tally[DW_TALLY_SUBJECTS][DW_TALLY_STATES];
} dw_pool_entry;

void dw_pool_entry_override(dw_pool_entry *pool, const char *key, const dw_key_limits *limits);

/* Between rounds, for an active pool that can do nothing until something in it changes or, with
 * `wants_thread`, until a thread is spare. */
void dw_pool_entry_rest(dw_pool_entry *pool, bool wants_thread);

/* A single pool: it goes by due time alone, and a run in retry keeps its place. */
bool dw_pool_entry_is_ordered(const dw_pool_entry *pool);
/* Its state lets attempts start. */
bool dw_pool_entry_starts_runs(const dw_pool_entry *pool);
/* Of its ready runs; DW_NEVER_MS if it has none. */
int64_t dw_pool_entry_oldest_due_ms(const dw_pool_entry *pool);
/* The most that the result of one of its attempts can take on the disk. */
int64_t dw_pool_entry_result_bytes_max(const dw_pool_entry *pool);
/* The threads that it keeps even when idle. */
int dw_pool_core_threads(const dw_pool *pool);
