/* A flight is a launch from its hand-off until its report. The table lists them all, so that other
 * threads can reach one that may finish at any moment. */
#pragma once

#include "scheduler/base/capture.h"
#include "scheduler/base/mask/mask.h"
#include "scheduler/executor/thread_pool.h"
#include "scheduler/runner.h"

#include <stdatomic.h>

typedef struct dw_flight_table dw_flight_table;

typedef struct {
    dw_launch *launch;
    int loop_capacity; /* How many flights its worker may drive at once. */
    dw_capture output;
    atomic_bool is_left; /* Its interrupt only ends the wait for it, as the server ends. */
    _Atomic int64_t kill_at_mono_ms; /* DW_NEVER_MS until it is interrupted. */
    int64_t deadline_mono_ms;        /* Set when it begins. */
    const char *login_url;           /* Its user and password are masked. May be NULL. */

    /* The action sets these, and its worker calls the function to interrupt it. The call may finish
     * this flight, but no other. */
    void (*on_interrupt)(void *action_state);
    void *action_state;

    /* The rest is the table's own. */
    dw_flight_table *table;
    int64_t run_id;
    int attempt;
    dw_thread *thread;
    atomic_bool was_frozen;
    int spool;      /* Or -1. */
    GQueue *active; /* Its worker's list, once it has begun. */
    GList active_link;
    int64_t started_mono_us, started_cpu_us;
} dw_flight;

/* The worker that takes a flight calls this first. It stays in `active` until it finishes. */
void dw_flight_begin(dw_flight *flight, GQueue *active);
/* A command's output is read from its spool, and from nowhere once that is closed. */
#define DW_SPOOL_IS_CLOSED (-2)
void dw_flight_set_spool(dw_flight *flight, int spool);
/* A masker for all that the flight's output must not show. The caller frees it. */
dw_masker *dw_flight_new_masker(const dw_flight *flight);
/* Adds the output and the worker's times to the result, frees the flight and reports. */
void dw_flight_finish(dw_flight *flight, dw_result result);
/* Finishes a flight of which nothing was sent or started, for lack of something. */
void dw_flight_postpone(dw_flight *flight, const char *cause);

/* `own_needles` are those of the server's credentials, and outlive the table. */
dw_flight_table *dw_flight_table_new(dw_thread_pools *pools, const GArray *own_needles);
/* Every flight has finished by then. */
void dw_flight_table_free(dw_flight_table *table);

typedef struct {
    const char *pool;
    int number, loop_capacity;
} dw_worker_place;

/* Hands launches for one worker to its thread, as tasks that are flights, or postpones them. */
void dw_flight_table_launch(dw_flight_table *table, dw_launch *const *launches, size_t count,
                            dw_worker_place worker);

/* As in runner.h and executor.h. */
void dw_flight_table_interrupt(dw_flight_table *table, const dw_launch *launch,
                               int64_t kill_after_ms);
void dw_flight_table_abandon(dw_flight_table *table, const dw_launch *launch);
GBytes *dw_flight_table_read_output(dw_flight_table *table, int64_t run_id, int attempt,
                                    uint64_t *offset);

typedef enum {
    DW_FOR_END,      /* Every flight; but a command that outlives the server is left. */
    DW_FOR_DEADLINE, /* Those that may be repeated, if the deadline has passed. */
    DW_FOR_FREEZE,   /* Those too; and any that the guardian has killed counts as interrupted. */
} dw_interruption;

void dw_flight_table_interrupt_all(dw_flight_table *table, dw_interruption cause,
                                   int64_t kill_after_ms);

/* No flight begins after it. At first it is DW_NEVER_MS. */
void dw_flight_table_set_deadline(dw_flight_table *table, int64_t at_mono_ms);
bool dw_flight_table_is_past_deadline(const dw_flight_table *table);
/* Says when the guardian will kill all commands. One thread at a time may call. */
void dw_flight_table_expect_kills(dw_flight_table *table, int64_t at_mono_ms);
