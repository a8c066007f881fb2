/* Steps with `each`. Their run, the *parent*, waits while its items are made a few hundred at a
 * time. The index lists each parent around which anything has changed, and this then does what its
 * row calls for. So a restart, or another node, goes on from wherever it was. */
#pragma once

#include "scheduler/engine/work/round.h"

/* Does a share of the work. */
void dw_tend_parents(dw_round *round);

/* For an item that is about to start. Says whether its parent has stopped or held it. */
bool dw_follow_parent(dw_round *round, dw_run *item);
