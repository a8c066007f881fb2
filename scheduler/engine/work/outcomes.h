/* What has become of runs in this round. Ending a run only adds to this list, and
 * dw_act_on_outcomes() later turns the list into runs of followers and alerts, in the same commit.
 * So no run is made in the midst of ending another. */
#pragma once

#include "scheduler/engine/work/round.h"

typedef struct {
    unsigned events; /* A bit for each dw_event that describes it. */
    /* Copies, as they were at the time. */
    dw_job *job;
    dw_run *run;
    const dw_attempt *attempt; /* That ended the run, or NULL. */
    dw_delay delay;            /* Unless its kind is DW_NO_DELAY, this is what it is about. */
    int64_t at_ms;
} dw_outcome;

typedef struct dw_outcomes dw_outcomes;

dw_outcomes *dw_outcomes_new(void);
void dw_outcomes_free(dw_outcomes *outcomes);
/* The oldest, which the caller frees, or NULL. Only those that concern an alert are listed. */
dw_outcome *dw_outcomes_take(dw_outcomes *outcomes);
void dw_outcome_free(dw_outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_outcome, dw_outcome_free)

/* The event that the alert tells of it; DW_EVENTS if none. */
dw_event dw_outcome_event_for(const dw_outcome *outcome, const dw_alert *alert);
/* Whether it is mailed to its command's MAILTO. */
bool dw_outcome_is_mailed(const dw_round *round, const dw_outcome *outcome);

/* For a run that has just finished, before its job has counted it, or a skip record that is new or
 * has grown. `attempt` may be NULL. */
void dw_note_run_ended(dw_round *round, dw_job *job, const dw_run *run, const dw_attempt *attempt);
/* `run` is the failure that paused the job. */
void dw_note_job_paused(dw_round *round, dw_job *job, const dw_run *run);
/* Notes an open run whose delay has newly passed the length that an alert is for. */
void dw_note_if_delayed(dw_round *round, dw_run *run);
/* After a further failed attempt, for the alerts that have not told of the job yet. The caller
 * stores the run. */
void dw_note_still_failing(dw_round *round, dw_run *run);

void dw_note_if_follower_is_due(dw_round *round, const dw_job *job);
/* The id of the oldest such job, or 0. */
int64_t dw_take_due_follower(dw_round *round);
