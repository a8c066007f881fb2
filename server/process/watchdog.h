/* Ends the process when a stop outlasts its grace, as when a worker or a write is stuck in the
 * kernel. To the store and to the keeper that is a crash, and they are built for one. */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>

typedef struct dw_watchdog dw_watchdog;

/* Its thread starts now, as there may be none to be had later. */
DW_CHECKED dw_status dw_watchdog_start(dw_watchdog **watchdog, dw_error *err);
/* The process exits with 0 within the grace, or within a second if that is 0. A later call can
 * only bring that forward. */
void dw_watchdog_arm(dw_watchdog *watchdog, int64_t grace_ms);
/* Calls it off. */
void dw_watchdog_free(dw_watchdog *watchdog);
