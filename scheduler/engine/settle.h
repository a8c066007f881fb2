/* Ends attempts: by their results, or because time or a restart has overtaken them. */
#pragma once

#include "scheduler/engine/command.h"

/* Applies the oldest results, a share of them unless `all`, and says how many. */
unsigned dw_settle_returns(dw_engine *engine, bool all);

/* Sees to a share of the runs that are late, and the runs and leases that have expired. */
void dw_settle_overdue(dw_engine *engine);

/* Attempts on a node that is not listed were interrupted. At start-up, so were those under this
 * node's own name. An outside worker's lease outlives its node. */
void dw_settle_orphans(dw_engine *engine, bool includes_own);
