/* What keeps work from starting, in words. The caller frees each text. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/model/job.h"
#include "scheduler/model/run.h"

/* For a run that is queued or retrying: "its key "a" is paused in pool "http"". */
char *dw_run_obstacle(dw_engine *engine, const dw_run *run);
/* For a due time that has come and has made no run yet. */
char *dw_job_obstacle(dw_engine *engine, const dw_job *job, int64_t due_at_ms);
