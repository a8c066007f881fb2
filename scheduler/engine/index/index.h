/* What is in memory: a timer for each job with a due time, and a place in a queue for each open
 * run. It is a function of the stored rows, and the same calls apply a row at start-up and in a
 * round. It holds no spec and no payload. */
#pragma once

#include "scheduler/base/numbers.h"
#include "scheduler/engine/index/pools.h"
#include "scheduler/model/job.h"
#include "scheduler/model/run.h"
#include "scheduler/queues/id_table.h"
#include "scheduler/queues/wheel.h"

/* On the wheel until it is due; then in its pool's heap, until its run is admitted. */
typedef struct {
    dw_id_item item;
    dw_timer timer;
    uint32_t pool_number : 31, is_series : 1;
    dw_heap_node due;
} dw_job_entry;

typedef struct dw_job_runs dw_job_runs;
/* See gates.h. */
typedef struct dw_route dw_route;
typedef struct dw_gate dw_gate;

typedef struct {
    int64_t id, spec_id;
    dw_pool_entry *pool;
    dw_job_runs *job_runs;
    char *key;
    dw_route *route;              /* NULL unless its step is a webhook. */
    dw_gate *gate;                /* Where it is parked, or NULL. */
    const char *step_pools;       /* Interned, as in its row. */
    const char *node;             /* Interned; NULL unless it is running. */
    const char *agent, *agent_id; /* Interned, as in its row. */
    int64_t wake_at_ms, deadline_ms;
    int64_t order_ms;                         /* Its place among its job's runs. */
    int64_t delay_since_ms, delay_noticed_ms; /* With delay_kind, its dw_delay. */
    int attempt;
    int8_t priority, step;
    uint16_t payload_kib; /* What its attempt on this node counts for; see large_runs.h. */
    dw_run_state state : 4;
    dw_delay_kind delay_kind : 3;
    bool held : 1, in_order : 1, holds_key : 1;
    dw_stop stop : 2;
    bool is_plain_due_time : 1; /* Made by its schedule, and not as a catch-up. */
    bool is_owed : 1, is_backfill : 1, is_heartbeat : 1;
    bool outlives_node : 1;
    bool is_away : 1, waits_for_items : 1, has_items : 1, is_failing : 1;
    bool needs_commands : 1; /* A command, on a server that runs none. */
    bool lacks_secret : 1;
    bool lacks_memory : 1; /* It is parked among the index's large runs, by its gate_node. */
    bool is_probe : 1, is_untried_probe : 1; /* Its attempt began while its origin was failing. */
    dw_heap_node gate_node, ready_node;
    dw_fair_item item;
    dw_timer timer;
    GList link, running_link; /* Among its job's runs, and its pool's running runs. */
} dw_run_entry;

/* It is running on a node, and that is not known to be gone. */
static inline bool dw_run_entry_is_on_worker(const dw_run_entry *entry)
{
    return entry->state == DW_RUN_RUNNING && entry->wake_at_ms == DW_NEVER_MS && !entry->agent;
}

static inline bool dw_run_entry_is_silent(const dw_run_entry *entry)
{
    return entry->outlives_node && entry->wake_at_ms != DW_NEVER_MS;
}

typedef bool (*dw_run_test)(const dw_run_entry *entry, const void *context);

/* A run's open items are listed as if they were the runs of a job with this id. */
static inline int64_t dw_items_of(int64_t parent_id)
{
    return -parent_id;
}

/* One job's open runs, but for those that are asleep. */
struct dw_job_runs {
    int64_t job_id;
    GQueue moving, held;  /* dw_run_entry, by due time and then id. */
    dw_run_entry *finger; /* The last one that was not added at the end of its list, or NULL. */
    int running;          /* Heartbeats aside, but with those whose items are under way. */
    int queued, failing;
    dw_run_entry *next_in_order; /* The only `in_order` run that may start now, or NULL. */
};

typedef struct dw_index dw_index;

dw_index *dw_index_new(int64_t now_ms, int cpus, bool allow_commands);
void dw_index_free(dw_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_index, dw_index_free)

/* Moves what has come due into the pools' heaps and queues. */
void dw_index_advance(dw_index *index, int64_t now_ms);
int64_t dw_index_next_wake_ms(const dw_index *index);

dw_catalog *dw_index_catalog(dw_index *index);
/* NULL unless such a pool exists. */
dw_pool_entry *dw_index_find_pool(const dw_index *index, const char *name);
/* Makes the entry if there is none; it then has no settings. */
dw_pool_entry *dw_index_pool(dw_index *index, const char *name);
/* The dw_pool_entry of each pool that may have work. A round serves only these, so its cost does
 * not grow with the number of pools. A pool becomes active when it is looked up or anything in it
 * changes, and stays so until dw_pool_entry_rest(). */
const GQueue *dw_index_active_pools(const dw_index *index);
/* Activates up to so many of the pools that wait for a thread, in order, and says how many. */
int dw_index_activate_for_threads(dw_index *index, int threads);
/* Sums over all pools. */
int dw_index_core_threads(const dw_index *index);
int64_t dw_index_result_bytes_max(const dw_index *index);
/* All entries, also spare ones and those of pools that have been removed. */
unsigned dw_index_pool_count(const dw_index *index);
dw_pool_entry *dw_index_pool_at(const dw_index *index, unsigned number);

void dw_index_add_tally(dw_index *index, const dw_tally *tally);
void dw_index_apply_last_start(dw_index *index, const dw_last_start *start);
/* What stands for a key of the pool in a dw_last_start. The caller frees it. */
char *dw_rate_digest(const char *pool, const char *key);

void dw_index_apply_job(dw_index *index, const dw_job *job);
void dw_index_erase_job(dw_index *index, int64_t id);
/* Puts off the job's timer, until its row is next applied. */
void dw_index_defer_job(dw_index *index, int64_t id, int64_t until_ms);
/* The job that has been due longest in the pool, or NULL. */
const dw_job_entry *dw_index_first_due(const dw_pool_entry *pool);
/* Appends the ids of jobs that will be due by then, as far as so many looks find them. */
void dw_index_peek_jobs(const dw_index *index, int64_t until_ms, unsigned looks, GArray *ids);
/* The ids of the live `on_start` jobs of the pool, or of all pools for NULL; rising. */
GArray *dw_index_start_jobs(const dw_index *index, const char *pool);
/* Appends the id of each series that has a timer. */
void dw_index_list_series(const dw_index *index, GArray *ids);

void dw_index_apply_run(dw_index *index, const dw_run *run);
void dw_index_erase_run(dw_index *index, int64_t id);
/* NULL unless the run is open, and not asleep. */
dw_run_entry *dw_index_run(const dw_index *index, int64_t id);
/* Moves the run to where its fields and the time say that it belongs. */
void dw_index_place_run(dw_index *index, dw_run_entry *entry);
/* The ids of the runs with an entry for which `matches` holds, or of all for NULL; rising. */
GArray *dw_index_find_runs(const dw_index *index, dw_run_test matches, const void *context);
/* The same among the running ones. O(pools + running runs). */
GArray *dw_index_find_running(const dw_index *index, dw_run_test matches, const void *context);

/* The ids of runs that are delayed or have expired, or whose lease or window has. Take out those
 * handled. */
GArray *dw_index_overdue_runs(const dw_index *index);
/* When the run's delay will next be long enough for an alert, or DW_NEVER_MS. */
int64_t dw_index_notice_at_ms(const dw_index *index, const dw_run_entry *entry);
/* Takes over the array of the lengths that alerts are for, which rise. O(open runs) if they have
 * changed. */
void dw_index_watch_delays(dw_index *index, dw_delay_kind kind, GArray *after_ms);

/* While another node runs commands, a run that `needs_commands` keeps its place in a single pool.
 */
void dw_index_expect_commands_elsewhere(dw_index *index, bool are_expected);
bool dw_index_has_commands_elsewhere(const dw_index *index);

/* The secrets have changed, so runs that lacked one try again. O(open runs), if any does. */
void dw_index_retry_secrets(dw_index *index);
/* Whether an open run has a step ahead in the pool. O(open runs). */
bool dw_index_has_steps_for(const dw_index *index, const char *pool);

/* The pool's attempts on the workers of the node with this interned name. O(running). */
int64_t dw_count_running_on(const dw_pool_entry *pool, const char *node);

/* The dw_run_entry of each run that the agent with this interned name has, or is to run. Borrowed.
 */
const GPtrArray *dw_runs_of_agent(const dw_pool_entry *pool, const char *agent);

/* The id of the run that the others of its job wait for: one that is under way, else the first. 0
 * if the job has no open run. */
int64_t dw_index_leading_run(const dw_index *index, int64_t job_id);
/* NULL if the job has no open run that is awake. */
const dw_job_runs *dw_index_job_runs(const dw_index *index, int64_t job_id);
int64_t dw_index_count_open_runs(const dw_index *index, int64_t job_id);
/* The ids of up to `limit` of the job's open runs for which `matches` holds, held ones first, and
 * each kind by due time; then those that are asleep. The caller frees the array. */
GArray *dw_index_first_runs(const dw_index *index, int64_t job_id, unsigned limit,
                            dw_run_test matches, const void *context);
/* The same for all of them. */
GArray *dw_index_open_runs(const dw_index *index, int64_t job_id);

/* The same for those up to through_id whose `held` is not yet as given. */
GArray *dw_index_runs_to_hold(const dw_index *index, int64_t job_id, bool held, int64_t through_id,
                              unsigned limit);

/* 0 unless the run is open; for an item, its dw_items_of(). */
int64_t dw_index_job_of_open_run(const dw_index *index, int64_t id);
int64_t dw_index_count_sleepers(const dw_index *index, int64_t job_id);
/* Each appends ids. A test sees only the id, spec, step, pools, state and flags of a sleeper. */
void dw_index_list_sleepers(const dw_index *index, dw_run_test matches, const void *context,
                            GArray *ids);
void dw_index_first_sleepers(const dw_index *index, int64_t job_id, bool held, unsigned limit,
                             dw_run_test matches, const void *context, GArray *ids);

/* Up to so many runs that wait for items, or did, and around which anything has changed since they
 * were last tended; the longest listed first. See work/fan_out.h. */
GArray *dw_index_untended_parents(const dw_index *index, unsigned limit);
bool dw_index_has_untended_parents(const dw_index *index);
void dw_index_note_tended(dw_index *index, int64_t id);
void dw_index_tend_again(dw_index *index, int64_t id);

/* Stores a pool's settings or, for NULL, removes the pool. */
void dw_index_apply_pool(dw_index *index, const char *name, dw_pool *settings);
