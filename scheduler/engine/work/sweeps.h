/* A cancel, pause, resume or purge of a job changes a share of its runs at once. If there are more,
 * the rest is stored as a *sweep*, and each later round does another share. It takes effect at once
 * all the same, since no run starts before its job's sweep has been applied to it. */
#pragma once

#include "scheduler/engine/work/round.h"

/* Stops the job's runs that are open now. */
void dw_stop_runs(dw_round *round, const dw_job *job, dw_stop stop);
/* Erases the job. One with many records is cancelled, and goes after the last of them. */
void dw_purge(dw_round *round, dw_job *job);

/* DW_UNAVAILABLE while the job is being erased or, with `needs_runs`, while its runs are being
 * stopped. */
DW_CHECKED dw_status dw_check_not_swept(const dw_round *round, const dw_job *job, bool needs_runs,
                                        dw_error *err);

/* For a run that is about to start. Says whether a sweep has stopped or held it. */
bool dw_sweep_run(dw_round *round, dw_run *run);
/* Does all of the job's, however much that is. It may erase the job. */
void dw_finish_sweep(dw_round *round, dw_job *job);
/* Does a share. The items of an erased run have a sweep too, under their dw_items_of(). */
void dw_carry_on_sweeps(dw_round *round);
