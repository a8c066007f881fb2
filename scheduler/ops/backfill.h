/* Runs a job's past due times. It blocks, so it is for a worker thread. */
#pragma once

#include "scheduler/loop/loop.h"
#include "scheduler/model/json/scan.h"

/* Counts of due times. Starts as { 0 }. */
typedef struct {
    int64_t created, retried, unchanged;
} dw_backfill_result;

/* `body` is {from, to}. It returns once the runs are stored, not when they have finished. A failure
 * past the first is DW_UNAVAILABLE; repeating it is safe. */
DW_CHECKED dw_status dw_backfill_job(dw_loop *loop, dw_actor *actor, const char *job_name,
                                     dw_json_span body, dw_backfill_result *result,
                                     dw_faults *faults, dw_error *err);
