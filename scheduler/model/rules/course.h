/* How a run moves from step to step. These change only the row that they are given. */
#pragma once

#include "scheduler/model/result.h"
#include "scheduler/model/run.h"

/* What a run's `target` is at this step. The caller frees it. */
char *dw_step_target(const dw_step *step);
bool dw_step_stops_on(const dw_step *step, const dw_result *result);

/* Has the run wait for this step's attempts, or its items, from wake_at_ms on. It sleeps until its
 * `resumed_at_ms`, if that is still ahead. */
void dw_run_go_to_step(dw_run *run, int step, int64_t wake_at_ms);
/* For a run whose sleep is over. */
void dw_run_wake(dw_run *run);

/* Its step has succeeded. */
void dw_run_pass_step(dw_run *run, const dw_result *result, int64_t now_ms);
/* Its step has failed for good. The run ends, unless a step with `always` is left. */
void dw_run_fail(dw_run *run, dw_reason reason, int64_t now_ms);
/* Notes the failure that the run is to end with, unless it has one. It takes over the `error`. */
void dw_run_keep_failure(dw_run *run, dw_reason reason);
/* A run that has kept a failure ends with that, at its step, whatever is asked for here. */
void dw_run_finish(dw_run *run, dw_run_state state, dw_reason reason, int64_t now_ms);
