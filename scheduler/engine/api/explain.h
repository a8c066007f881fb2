#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/reports.h"

/* Why the job did or did not run at that time. A time in whole seconds
 * stands for that second. The caller clears the explanation. */
dw_explanation dw_explain(dw_api *api, const dw_job *job, int64_t at_ms);
/* The same for the first due time in the span that starts at at_ms. */
dw_explanation dw_explain_span(dw_api *api, const dw_job *job, int64_t at_ms, int64_t span_ms);
