#pragma once

#include "scheduler/engine/index/index.h"

typedef struct dw_pool_index {
    int64_t now_ms;
    GPtrArray *entries; /* By number. */
    GPtrArray *spare;
    GQueue active, wanting_thread;
    dw_wheel *timers;
    int core_threads;
    int64_t result_bytes_max; /* Of all running attempts. */
    GHashTable *by_name;
    dw_catalog *catalog; /* NULL when it is out of date. */
    dw_heap_before is_due_before;
    bool allow_commands;
} dw_pool_index;

dw_pool_index *dw_pool_index_new(int64_t now_ms, dw_heap_before is_due_before, bool allow_commands);
void dw_pool_index_free(dw_pool_index *pools);

/* Makes the entry if there is none. */
dw_pool_entry *dw_pool_index_entry(dw_pool_index *pools, const char *name);
/* NULL unless such a pool exists. */
dw_pool_entry *dw_pool_index_find(const dw_pool_index *pools, const char *name);
dw_catalog *dw_pool_index_catalog(dw_pool_index *pools);

/* Call it before anything in the pool changes: see dw_index_active_pools(). */
void dw_pool_entry_activate(dw_pool_entry *pool);
void dw_pool_index_advance(dw_pool_index *pools, int64_t now_ms);
int64_t dw_pool_index_next_wake_ms(const dw_pool_index *pools);

void dw_pool_index_configure(dw_pool_index *pools, dw_pool_entry *pool, dw_pool *settings);

static inline dw_pool_entry *dw_pool_index_at(const dw_pool_index *pools, unsigned number)
{
    return g_ptr_array_index(pools->entries, number);
}

typedef struct dw_gates dw_gates;

struct dw_index {
    int64_t now_ms;
    dw_pool_index *pools;
    dw_id_table *jobs;           /* dw_job_entry */
    GHashTable *runs, *job_runs; /* Sets of pointers to the id in each dw_run_entry, dw_job_runs. */
    GHashTable *start_jobs;      /* The interned pool of each live `on_start` job, by id. */
    dw_id_table *sleepers, *job_sleepers;
    GQueue untended;            /* Ids of parents. */
    GHashTable *untended_links; /* By id. */
    dw_wheel *job_timers, *run_timers, *sleeper_timers;
    dw_gates *gates;
    GHashTable *large_runs; /* Those that wait for memory: a dw_heap for each receiver. */
    int64_t payload_kib;    /* Of the large runs in flight on this node. */
    GArray *notice_after_ms[DW_NO_DELAY]; /* See dw_index_watch_delays(). */
    GArray *overdue_run_ids;
    bool has_commands_elsewhere, has_lacked_secrets, has_needed_commands;
    GHashTable *last_starts;      /* Times by dw_rate_digest(), not yet counted; NULL if none. */
    int64_t last_starts_until_ms; /* When all of those have ceased to matter. */
};

static inline bool dw_run_entry_takes_room(const dw_run_entry *entry)
{
    return entry->state == DW_RUN_RUNNING && !entry->is_heartbeat && !entry->is_away;
}

/* An attempt or items of it are in flight, so its job's other runs would overlap it. */
static inline bool dw_run_entry_is_under_way(const dw_run_entry *entry)
{
    return dw_run_entry_takes_room(entry) || entry->is_away ||
           (entry->has_items && !entry->is_owed);
}

/* From gates.c. A NULL route stands for a run that is no webhook. */

dw_gates *dw_gates_new(int64_t now_ms);
void dw_gates_free(dw_gates *gates);
void dw_gates_advance(dw_gates *gates, int64_t now_ms);
int64_t dw_gates_next_wake_ms(const dw_gates *gates);

/* Gives the route for a run's `target` and key. It lasts until the run leaves it. */
dw_route *dw_gates_join(dw_gates *gates, dw_pool_entry *pool, const char *target, const char *key);
/* It also reviews the route. */
void dw_gates_leave(dw_gates *gates, dw_route *route);
/* Lets parked runs go if there is room. Call it after any change to one of the route's runs. */
void dw_gates_review(dw_gates *gates, dw_route *route);

/* The order of parked runs, by their gate_node. */
bool dw_parked_goes_before(const dw_heap_node *a, const dw_heap_node *b);
/* Only to tell origins apart. */
const void *dw_gates_origin_of(const dw_route *route);
int dw_gates_running_at_origin(const dw_route *route);
void dw_gates_count_attempt(dw_run_entry *entry, int change);
/* Holds the run's path, or else its key. */
void dw_gates_hold(dw_gates *gates, const dw_run_entry *entry, int64_t until_ms);
/* Takes the run from its gate, if it is at one, and puts it nowhere. */
void dw_gates_unpark(dw_run_entry *entry);

/* From sleepers.c. */
void dw_sleepers_init(dw_index *index);
void dw_sleepers_add(dw_index *index, const dw_run *run);
/* Gives its job's id, or 0 if the run was not asleep. */
int64_t dw_sleepers_remove(dw_index *index, int64_t id);
/* Lists those whose time has come as overdue. */
void dw_sleepers_advance(dw_index *index);
/* Whether one has taken its turn among the job's runs. */
bool dw_sleepers_hold_up(const dw_index *index, int64_t job_id);
/* 0 unless that run sleeps. */
int64_t dw_job_of_sleeper(const dw_index *index, int64_t id);

/* From large_runs.c. */

GHashTable *dw_large_runs_new(void);
/* Takes the run from among those that wait for memory, if it is one, and puts it nowhere. */
void dw_large_runs_unpark(dw_index *index, dw_run_entry *entry);
bool dw_large_runs_can_go(const dw_index *index);
/* Puts the first back into its queue, if there is room. Only one, since a claim costs a parse. */
void dw_large_runs_let_one_go(dw_index *index);
void dw_large_runs_end_attempt(dw_index *index, dw_run_entry *entry);

/* Counts the key's start from before the load against its rate, if there was one. */
void dw_index_recall_last_start(dw_index *index, const dw_pool_entry *pool, const char *key);
