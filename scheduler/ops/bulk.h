/* One operation on everything that a filter matches. These block, so they are for a worker thread.
 * They are not atomic: after a failure a first part is done. `matched` counts what the operation
 * has changed, or in a dry run would change; whatever has stopped matching is passed over.
 * If the actor may not touch one of the matches, they are DW_FORBIDDEN and change nothing. A
 * dry run has then counted all the same. */
#pragma once

#include "scheduler/loop/loop.h"
#include "scheduler/query.h"

typedef enum {
    DW_BULK_CANCEL, /* Applies to live jobs. */
    DW_BULK_PAUSE,  /* To active ones. */
    DW_BULK_RESUME, /* To paused ones. */
    DW_BULK_PURGE,  /* To all. */
} dw_bulk_verb;

typedef struct {
    dw_bulk_verb verb;
    int64_t until_ms; /* When a pause ends; 0 if it does not. */
} dw_bulk_order;

DW_CHECKED dw_status dw_bulk_jobs(dw_loop *loop, dw_actor *actor, dw_query *query,
                                  dw_bulk_order order, const dw_job_filter *filter, bool dry_run,
                                  int64_t *matched, dw_error *err);

typedef struct {
    int64_t retried, refused;
    dw_error refusal; /* The latest. */
} dw_retried;

/* Applies to dead letters, whatever the filter's dead_letters_only says. One that the engine
 * refuses, as when its pool is shut down, stays failed; if it refuses them all, that
 * refusal is the status. */
DW_CHECKED dw_status dw_bulk_retry(dw_loop *loop, dw_actor *actor, dw_query *query,
                                   const dw_run_filter *filter, bool dry_run, dw_retried *result,
                                   dw_error *err);
