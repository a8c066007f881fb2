/* An attempt that outlives its node is never taken over. While its node or agent is out of reach it
 * is silent, and stays so until that is back, a cancel, or a little after its timeout. */
#pragma once

#include "scheduler/engine/work/round.h"

/* One that has been cancelled ends at once. */
void dw_mark_silent(dw_round *round, dw_run *run);
void dw_end_silence(dw_round *round, dw_run *run);

/* After a time in which no result could be taken: no silent attempt times out for a while, and a
 * worker whose lease has run out meanwhile can still bring its result. */
void dw_give_time_to_report(dw_round *round);
