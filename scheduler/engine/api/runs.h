/* Operations on runs. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/job.h"
#include "scheduler/model/names.h"

/* DW_NOT_FOUND if there is none that the actor sees. */
DW_CHECKED dw_status dw_find_run(dw_api *api, dw_run_ref ref, const dw_run **run, dw_error *err);
DW_CHECKED dw_status dw_find_run_by_id(dw_api *api, int64_t id, const dw_run **run, dw_error *err);

/* One extra run, now; or a skip record, if `queue_one` has a run waiting that would do the same.
 * `input` may be NULL. */
DW_CHECKED dw_status dw_run_now(dw_api *api, const dw_job *job, GBytes *input, const dw_run **run,
                                dw_error *err);

/* May be repeated; DW_CONFLICT if the run has finished otherwise. A run in flight stays `running`
 * until its attempt has been interrupted. */
DW_CHECKED dw_status dw_cancel_run(dw_api *api, const dw_run *run, dw_error *err);

/* Fresh attempts for a failed or cancelled run; else, or if its job is cancelled, DW_CONFLICT. */
DW_CHECKED dw_status dw_retry_run(dw_api *api, const dw_run *run, dw_error *err);
/* Ends the wait of a run that is retrying. DW_CONFLICT for any other, and during a Retry-After. */
DW_CHECKED dw_status dw_retry_run_now(dw_api *api, const dw_run *seen, dw_error *err);
