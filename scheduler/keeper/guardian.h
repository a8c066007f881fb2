/* A small process that outlives the keeper, however that ends, and kills the sessions of the
 * commands that were running. */
#pragma once

#include "scheduler/base/error.h"

#include <sys/types.h>

typedef struct dw_guardian dw_guardian;

DW_CHECKED dw_status dw_guardian_start(dw_guardian **guardian, dw_error *err);
/* The guardian does as it would at the keeper's death, and is reaped. */
void dw_guardian_free(dw_guardian *guardian);

/* Any thread may call the rest, and none of them blocks. */

void dw_guardian_guard(dw_guardian *guardian, pid_t session);
/* Call it before the session's leader is reaped, while the id can be no one else's. */
void dw_guardian_release(dw_guardian *guardian, pid_t session);

/* It also kills them at this time, in case the server is frozen. A later call may put that off. */
void dw_guardian_set_deadline(dw_guardian *guardian, int64_t at_mono_ms);

/* Has the pipe read to its end, even after the keeper's, so that a process left in the background
 * may write on without dying of SIGPIPE. The caller still closes its own descriptor. */
void dw_guardian_drain(dw_guardian *guardian, int pipe_fd);
