/* Turns due times into runs and skip records. */
#pragma once

#include "scheduler/engine/index/pools.h"
#include "scheduler/engine/work/round.h"
#include "scheduler/model/job.h"

/* Whether the pool has a due job, and room in its queue. */
bool dw_can_admit(const dw_round *round, const dw_pool_entry *pool);
/* Fires the job that has been due longest in a pool that can admit it. */
void dw_admit_next(dw_round *round, dw_pool_entry *pool);
void dw_prefetch_due_jobs(dw_round *round);
/* Before a turn: the jobs that will be due by the time that it begins. */
void dw_prefetch_coming_jobs(dw_round *round);
/* DW_OVERLOADED, with the pool's figures, if its queue has no room for the step to run now. */
DW_CHECKED dw_status dw_check_queue_room(dw_round *round, const dw_step *step, dw_error *err);

/* Accounts for all of a series' due times that have come, before a write changes their meaning. */
void dw_bring_up_to_date(dw_round *round, dw_job *job);
/* For a series that is up to date, and is about to get another schedule: handles the due times that
 * have come, but that its jitter still puts off. Their runs start when they would have. */
void dw_fire_despite_jitter(dw_round *round, dw_job *job);
/* Makes the run of the job's next due time now. NULL, with nothing changed, if that time is to be
 * skipped. */
dw_run *dw_fire_early(dw_round *round, dw_job *job);
/* For a series that is about to be cancelled: skips the due times that it has fallen behind by. */
void dw_skip_arrears(dw_round *round, dw_job *job);

/* Moves the job's next due time to where its zone's rules now put it. */
void dw_follow_zone(dw_round *round, dw_job *job);

/* The run that a due time has made, or NULL. */
dw_run *dw_run_of_due_time(dw_round *round, const dw_job *job, int64_t due_at_ms);
/* For a job whose handled due times new rules have moved: the run of the one that is now at at_ms,
 * else its skip record. NULL for any other job or time. */
const dw_run *dw_record_of_moved_time(dw_round *round, const dw_job *job, int64_t at_ms);

/* Makes the runs of the followers and alerts that this round's outcomes call for. */
void dw_act_on_outcomes(dw_round *round);
