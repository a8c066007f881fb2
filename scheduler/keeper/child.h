/* Makes a child process that leads a session of its own and has nothing of the keeper's. */
#pragma once

#include "scheduler/keeper/guardian.h"
#include "scheduler/keeper/invocation.h"

/* It leads to this very program, also after an upgrade has replaced its file. */
#define DW_OWN_PROGRAM "/proc/self/exe"
#define DW_CHILD_FDS 4

typedef struct {
    const dw_invocation *invocation;
    int fds[DW_CHILD_FDS];   /* What it gets as descriptors 0 to 3. The last may be -1. */
    rlim_t descriptor_limit; /* 0: the keeper's. */
    dw_guardian *guardian;   /* NULL for the keeper itself. */
} dw_child;

/* Gives 0 or an error number. The guardian guards the session before the program starts. The caller
 * releases and reaps the child, unless there was an error. */
int dw_child_start(const dw_child *child, pid_t *pid);
