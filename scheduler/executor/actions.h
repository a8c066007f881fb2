/* How a worker carries out each kind of action. The model's side is model/actions/type.h. */
#pragma once

#include "scheduler/executor/command.h"
#include "scheduler/executor/sender.h"

/* What all workers share. None of it changes while they run. */
typedef struct {
    dw_egress egress;
    dw_keeper *keeper;
} dw_worker_settings;

/* What one worker lends to its actions. */
typedef struct {
    const dw_worker_settings *settings;
    /* Each holds descriptors, so each is made when it is first needed. */
    dw_poller *poller;
    dw_sender *sender, *public_sender; /* The second is for while the pool is `public_only`. */
} dw_worker_tools;

/* Starts the flight's action, which finishes the flight at once or in a later turn of the poller.
 * The poller has to exist. */
void dw_start_action(dw_worker_tools *tools, dw_flight *flight);

/* Closes what actions have kept open for later flights. No flight may be active. */
void dw_close_action_tools(dw_worker_tools *tools);
