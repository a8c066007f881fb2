/* What a run's next step asks of the present step's output. All are false or 0 at the last step. */
#pragma once

#include "scheduler/model/run.h"

/* Each is written to the store in one piece, and all other writes wait for that. */
#define DW_COMMAND_INPUT_MAX (16 * DW_MIB)

/* Whether it takes the reply or stdout of the step before it. */
bool dw_step_takes_handover(const dw_step *step);
bool dw_run_hands_over(const dw_run *run);
/* Whether it must not start unless it gets all of that output. */
bool dw_next_step_needs_input(const dw_run *run);
/* How much it may be handed, if that is more than the usual; else 0. */
size_t dw_large_handover_max(const dw_run *run);
