/* Starts a command's process, reads its output, and sees it to its end. */
#pragma once

#include "scheduler/keeper/guardian.h"
#include "scheduler/keeper/invocation.h"
#include "scheduler/keeper/spool.h"

/* What all commands of a keeper share. */
typedef struct {
    dw_inherited inherited;
    GArray *own_needles;
    dw_guardian *guardian;
    int stop_fd; /* Readable once all are to stop. */
} dw_process_host;

/* Blocks until the command has ended. `line` is readable when the spool may ask for a stop; once
 * its other end is closed, the spool is looked at now and then. The caller clears the result. */
dw_result dw_process_run(const dw_process_host *host, const dw_launch *launch,
                         dw_spool_writer *spool, int line);
