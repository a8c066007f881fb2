/* What became of a run, in words, for explanations and alerts. The caller frees each text. */
#pragma once

#include "scheduler/model/run.h"

/* "exit code 3", "status 500", or the attempt's own error. `attempt` is its last, or NULL. */
char *dw_tell_failure(const dw_run *run, const dw_attempt *attempt);

/* "the run before it had not finished" */
char *dw_tell_skip(const dw_run *record);

/* "1 attempt", "3 attempts" */
dw_short_text dw_tell_count(int64_t count, const char *noun);
