/* Starts a command's first process, in a session of its own and with nothing of the keeper's. */
#pragma once

#include "scheduler/base/system.h"
#include "scheduler/keeper/guardian.h"
#include "scheduler/keeper/invocation.h"

/* The keeper's ends of a command's pipes. One that is not needed is -1. Reading never blocks. */
typedef struct {
    dw_fd output;   /* stderr, and stdout too unless that is to be handed over. */
    dw_fd handover; /* stdout, if it is to be handed over. */
    dw_fd error;    /* Gives a dw_error if the process could not become the command. */
} dw_pipes;

/* The guardian guards the new process's session. The caller reaps the process and closes the pipes.
 * DW_UNAVAILABLE if nothing started for lack of processes, descriptors or memory. */
DW_CHECKED dw_status dw_spawn(const dw_launch *launch, const dw_inherited *inherited,
                              dw_guardian *guardian, pid_t *pid, dw_pipes *pipes, dw_error *err);
