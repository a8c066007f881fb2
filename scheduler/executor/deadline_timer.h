/* Keeps the runner's deadline: see `set_deadline` in runner.h. It has a thread of its own, named
 * `sentry`, because the deadline matters just when the engine's thread is stuck waiting for the
 * store. For as long as that thread runs, it keeps the guardian from killing the commands that may
 * go on. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/executor/flight.h"
#include "scheduler/keeper/keeper.h"

typedef struct dw_deadline_timer dw_deadline_timer;

DW_CHECKED dw_status dw_deadline_timer_start(dw_flight_table *table, dw_keeper *keeper,
                                             dw_deadline_timer **timer, dw_error *err);
void dw_deadline_timer_stop(dw_deadline_timer *timer);

void dw_deadline_timer_set(dw_deadline_timer *timer, int64_t at_mono_ms, int64_t dead_at_mono_ms);
