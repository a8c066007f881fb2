/* The command action: has the keeper run the command, and waits for its result. */
#pragma once

#include "scheduler/executor/flight.h"
#include "scheduler/executor/poller.h"
#include "scheduler/keeper/keeper.h"

/* Finishes the flight in a later turn of the poller, or at once if the command cannot start. */
void dw_command_start(dw_keeper *keeper, dw_poller *poller, dw_flight *flight);
