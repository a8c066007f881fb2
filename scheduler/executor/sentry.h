/* Interrupts every flight once a deadline has passed. It has a thread of its own, because the
 * deadline matters just when the engine's thread is stuck waiting for the store. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/executor/flight.h"

typedef struct dw_sentry dw_sentry;

/* It goes by the board's deadline. */
DW_CHECKED dw_status dw_sentry_start(dw_board *board, dw_sentry **sentry, dw_error *err);
void dw_sentry_stop(dw_sentry *sentry);
