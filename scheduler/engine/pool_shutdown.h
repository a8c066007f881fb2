#pragma once

#include "scheduler/engine/command.h"

/* Carries on the pools' shutdowns: cancels a share of the queues that are to go, and stops each
 * pool whose queue is gone. Says whether there is more to cancel. */
bool dw_carry_on_shutdowns(dw_engine *engine);
