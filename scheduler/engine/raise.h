/* Raises alerts, as runs in the same commit as what they tell of. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/engine/index.h"
#include "scheduler/model/alert.h"

/* What has been raised lately, for folding repeats. A restart forgets it, and so alerts afresh. */
GHashTable *dw_folds_new(void);

/* For a run that has just finished, before its job has counted it, or a skip record that is new or
 * has grown. `attempt` is the one that ended it, or NULL. */
void dw_raise_for_outcome(dw_engine *engine, const dw_job *job, const dw_run *run,
                          const dw_attempt *attempt);
/* `run` is the failure that paused the job. */
void dw_raise_for_pause(dw_engine *engine, const dw_job *job, const dw_run *run);
/* For a run that has not started yet: raises each `late` alert whose time it has newly passed. */
void dw_raise_if_late(dw_engine *engine, const dw_run *run);

/* See notes.h. They keep several nodes from each telling of the same trouble. */
void dw_hear_fold(dw_engine *engine, const char *name, const char *body);
void dw_hear_lateness(dw_engine *engine, const char *name, const char *body);
