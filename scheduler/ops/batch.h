/* Stores many jobs from one body. It blocks, so it is for a worker thread. */
#pragma once

#include "scheduler/loop/loop.h"
#include "scheduler/model/parse/job.h"

/* Starts as { 0 }. */
typedef struct {
    int64_t created, replaced, unchanged;
    GPtrArray *names; /* Each job's id, as text, in the body's order. */
} dw_batch_result;

void dw_batch_result_clear(dw_batch_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_batch_result, dw_batch_result_clear)

/* Checks the whole body first: a refusal then lists each fault with its line, and has changed
 * nothing. A failure past the first job is DW_UNAVAILABLE, and leaves a first part stored. The
 * caller bounds the body's size, and clears the result whatever the status. */
DW_CHECKED dw_status dw_batch_put(dw_loop *loop, dw_actor *actor, dw_json_span body,
                                  const dw_job_context *context, dw_batch_result *result,
                                  dw_faults *faults, dw_error *err);
