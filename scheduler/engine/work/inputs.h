/* What a step is handed as its body, stdin or task input. */
#pragma once

#include "scheduler/engine/work/round.h"
#include "scheduler/model/result.h"
#include "scheduler/store.h"

/* For a run's first step. */
void dw_give_input(dw_round *round, const dw_run *run, GBytes *bytes);
/* Stores what the attempt hands to the step after its own. */
void dw_hand_over(dw_round *round, const dw_run *run, const dw_attempt *attempt,
                  const dw_result *result);
/* For a run that has come to its present step in another way than by the success of the last. */
void dw_hand_over_nothing(dw_round *round, const dw_run *run);

/* Seals the bytes first, if they are to be. */
void dw_put_input(dw_round *round, dw_input input);
DW_CHECKED dw_status dw_unseal_input(dw_round *round, dw_input *input, dw_error *err);

/* That of the run's present step, unsealed; the caller clears it. DW_FAILED if this server's key
 * does not open it. */
DW_CHECKED dw_status dw_read_input(dw_round *round, const dw_run *run, dw_input *input,
                                   dw_error *err);

/* DW_FORBIDDEN if the input repeats a secret that may not go where the run's present step would
 * take it. `action` is that step's, with its own secrets revealed. */
DW_CHECKED dw_status dw_check_input_secrets(dw_round *round, const dw_run *run,
                                            const dw_action *action, const dw_input *input,
                                            dw_error *err);
