/* The changes that touch a run and its job together. Each puts the rows that it changes. */
#pragma once

#include "scheduler/engine/work/round.h"
#include "scheduler/model/job.h"
#include "scheduler/model/result.h"
#include "scheduler/model/run.h"

/* Adds a run or a skip record from dw_run_new() to the job, taking over what it holds. */
dw_run *dw_add_record(dw_round *round, dw_job *job, dw_run record);

/* Ends an open run that has no attempt in flight. One that fails goes on with its `always` steps.
 */
void dw_end_run(dw_round *round, dw_run *run, dw_run_state state, dw_reason reason);

/* Cancels an open run: at once if it waits, else as its attempt or its items end. */
void dw_stop_run(dw_round *round, dw_run *run, dw_stop stop);

/* Records the result of the run's attempt in flight, and moves the run on. */
void dw_settle_run(dw_round *round, dw_run *run, const dw_result *result);

/* The same for a result that is only an outcome. `error` may be NULL. */
void dw_settle_as(dw_round *round, dw_run *run, dw_reason outcome, const char *error);

/* The receiver of a step that finishes later has its work. The attempt, which begins here if none
 * is in flight, stays open on no worker. */
void dw_send_away(dw_round *round, dw_run *run);

/* For a run whose attempt the caller has ended: puts it, and updates its job if it is over. */
void dw_conclude_attempt(dw_round *round, dw_run *run, const dw_attempt *attempt);

/* Ends a live job that has no due time and no open run left. `last` is the record that has just
 * finished, or NULL. */
void dw_end_job_if_done(dw_round *round, dw_job *job, const dw_run *last);

/* Pauses or resumes a live job, with its open runs. */
void dw_set_job_paused(dw_round *round, dw_job *job, bool paused);

/* Call it before cancelling a run. A job with no due time left may end with that run, and then
 * says who cancelled it. The job may be NULL. */
void dw_note_canceller(dw_round *round, dw_job *job, const char *canceller);

/* Its items, if it has any, go in later rounds. */
void dw_erase_run(dw_round *round, dw_run *run);

/* Erases the job with its runs and their output, and alerts' messages about it. */
void dw_erase_job(dw_round *round, dw_job *job);
