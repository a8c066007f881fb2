#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/model/reports.h"

/* Why the job did or did not run at that time, for a command's `apply`. A time in whole seconds
 * stands for that second. The caller clears the explanation. */
dw_explanation dw_explain(dw_engine *engine, const dw_job *job, int64_t at_ms);
