/* Ends attempts: by their results, or because time or a restart has overtaken them. */
#pragma once

#include "scheduler/engine/work/round.h"

/* For the next two. */
void dw_prefetch_results(dw_round *round);

/* Applies the oldest results, a share of them unless `all`, and says how many. */
unsigned dw_settle_results(dw_round *round, bool all);

/* Handles a share of the runs that are delayed, and the runs, leases and windows that have expired.
 */
void dw_settle_overdue(dw_round *round);

/* Attempts on a node that is not listed were interrupted, or are silent if they outlive it. */
void dw_settle_orphans(dw_round *round);
/* The same when this node starts or joins again, and so also for those under its own name; but it
 * goes on with the commands that it has. */
void dw_take_up_attempts(dw_round *round);
/* For a node that leaves the others. */
void dw_leave_attempts_silent(dw_round *round);

/* After a time without the store: interrupts the attempts in flight that it has as stopped, or no
 * longer as this node's. Says whether there were any of the second kind. */
bool dw_interrupt_lost_attempts(dw_round *round);
