/* How a run moves from attempt to attempt. These change only the row that they are given. */
#pragma once

#include "scheduler/model/job.h"
#include "scheduler/model/result.h"
#include "scheduler/model/rules/course.h"
#include "scheduler/model/rules/next_step.h"
#include "scheduler/model/run.h"

/* A queued run of the job's present spec. The caller gives it an id and a nonce. */
dw_run dw_run_new(const dw_job *job, dw_trigger trigger, int64_t due_at_ms);

/* One item of the run's present step. The caller gives it an id. */
dw_run dw_item_new(const dw_run *parent, int number, int64_t now_ms);
/* Gives a finished item fresh attempts. */
void dw_item_reopen(dw_run *item, const dw_run *parent, int64_t now_ms);

void dw_run_start_attempt(dw_run *run, const char *worker, const char *node, int64_t now_ms);

/* For a heartbeat that waits. One that starts early has `within` from then. */
void dw_run_start_by_ping(dw_run *run, int64_t now_ms);

/* Takes back an attempt that never began, as if it had not been claimed. */
void dw_run_postpone(dw_run *run);

/* The record of the attempt in flight, ending with this result. The caller frees it. */
dw_attempt *dw_run_record_attempt(const dw_run *run, const dw_result *result, int64_t now_ms);

/* Ends the attempt in flight: the run finishes, waits for a retry, or is queued for its next step.
 * `chance`, from 0 to 1, spreads the waits. */
void dw_run_settle(dw_run *run, const dw_result *result, double chance, int64_t now_ms);

/* Whatever its next attempt ends in, there is no other. */
void dw_run_allow_one_attempt(dw_run *run);

/* Ends the attempt in flight without spending it, and tries again at wake_at_ms. */
void dw_run_release(dw_run *run, int64_t wake_at_ms, int64_t now_ms);

/* Gives a finished run fresh attempts, under the job's present spec. */
void dw_run_reopen(dw_run *run, const dw_job *job, int64_t now_ms);
/* The same for a cancelled run whose due time is armed again. That is no order to retry: the run
 * still expires, and this gives false if it would repeat an attempt that is at most once. */
bool dw_run_restore(dw_run *run, const dw_job *job, int64_t now_ms);

/* How long the result asks for its key to be held, or 0. */
int64_t dw_result_hold_ms(const dw_result *result);

bool dw_step_is_at_most_once(const dw_step *step);
/* Whether its attempt would be followed by another if it were interrupted. */
bool dw_run_may_be_repeated(const dw_run *run);
