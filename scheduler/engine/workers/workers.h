/* This server's side of the pools: which worker has which attempt, and the results that have come
 * back. Unlike the index, it outlasts a failed commit. */
#pragma once

#include "scheduler/base/numbers.h"
#include "scheduler/engine/options.h"
#include "scheduler/engine/workers/usage.h"
#include "scheduler/model/catalog.h"
#include "scheduler/model/reveal.h"

/* One pool's workers, and what they have measured. */
typedef struct {
    GPtrArray
        *attempts_by_worker; /* Worker 1 is first. A shared loop's assignments are not here. */
    int busy;
    int extra_threads, core;       /* Its busy threads above its core, and that. */
    int64_t stalled_until_mono_ms; /* The system had no thread or descriptor to spare. */
    char *shortage;                /* What it lacked then; may be NULL. */
    int64_t brisk_until_mono_us;   /* Ahead of the clock while it starts thousands a second. */
    int64_t rejected, steals;
    dw_usage_meter usage;
} dw_pool_workers;

/* Why its launches have been failing in the last seconds, or NULL. */
static inline const char *dw_shortage_of(const dw_pool_workers *workers, int64_t mono_ms)
{
    bool is_recent = mono_ms < workers->stalled_until_mono_ms + 10 * DW_SECOND_MS;
    return is_recent ? workers->shortage : NULL;
}

/* A result that is not stored yet. It counts only if the run is still at that attempt. */
typedef struct {
    int64_t run_id;
    int attempt;
    dw_result result;
    char *pool;
    dw_short_text lease_name; /* Empty unless the runner keeps a copy. */
} dw_pending_result;

typedef struct dw_workers dw_workers;

dw_workers *dw_workers_new(const dw_engine_options *options, int64_t mono_ms);
void dw_workers_free(dw_workers *workers);

/* Makes the entry if there is none. */
dw_pool_workers *dw_workers_of(dw_workers *workers, const char *pool);
/* Has the runner make, resize and remove pools to match the catalog. */
void dw_workers_shape(dw_workers *workers, dw_catalog *catalog);

bool dw_pool_workers_is_free(const dw_pool_workers *pool_workers, int worker);

/* Gives the run's new attempt to a free worker. It waits there for one of the next two calls.
 * It takes over `revealed`, which is NULL for an action without secrets. */
void dw_workers_assign(dw_workers *workers, const dw_run *run, const dw_pool *pool, int worker,
                       const dw_input *input, dw_revealed *revealed);
/* The same for a command that an earlier server has started. False if the runner has no trace of
 * it.
 */
bool dw_workers_adopt(dw_workers *workers, const dw_run *run, const dw_pool *pool);
/* Whether the run's attempt was adopted when it had already ended. */
bool dw_workers_adopted_it_ended(const dw_workers *workers, int64_t run_id);
/* Whether it is in flight here, or its result waits to be stored. */
bool dw_workers_have_attempt(const dw_workers *workers, int64_t run_id, int attempt);
/* The claims are stored. */
void dw_workers_launch(dw_workers *workers, int64_t mono_ms);
/* Counts a start, here or on another node, towards `brisk_until_mono_us`. */
void dw_workers_note_start(const dw_workers *workers, dw_pool_workers *pool_workers,
                           int64_t mono_ms);
/* The claims may or may not be stored, so each comes back as postponed. */
void dw_workers_withdraw(dw_workers *workers);

/* Does nothing unless the run has an attempt in flight here. */
void dw_workers_interrupt(dw_workers *workers, int64_t run_id, int64_t kill_after_ms);
/* The same for all that cannot outlive the server. */
void dw_workers_interrupt_for_stop(dw_workers *workers, int64_t kill_after_ms);
/* The same for each run that the changes have stopped or erased. */
void dw_workers_interrupt_stopped(dw_workers *workers, const dw_changes *changes);
/* The ids of the runs that have one. The caller frees the array. */
GArray *dw_workers_list_in_flight(const dw_workers *workers);

void dw_workers_receive(dw_workers *workers, dw_launch *launch);
/* Gives up on attempts that are long past their timeout, and replaces their workers. */
void dw_workers_advance(dw_workers *workers, int64_t mono_ms);
int64_t dw_workers_next_wake_mono_ms(const dw_workers *workers);
/* The threads in use above the pools' cores. */
int dw_workers_extra_threads(const dw_workers *workers);
unsigned dw_workers_count_in_flight(const dw_workers *workers);

/* Those among them that go on when the server ends. */
unsigned dw_workers_count_outliving(const dw_workers *workers);

/* dw_pending_result, oldest first. */
const GArray *dw_workers_results(const dw_workers *workers);
/* The first so many are stored. */
void dw_workers_drop_results(dw_workers *workers, unsigned count);

#define DW_KILL_AFTER_MS (5 * DW_SECOND_MS)
