#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/model/spec.h"

/* DW_OVERLOADED, with the pool's figures, if its queue has no room for the step to run now. */
DW_CHECKED dw_status dw_check_queue_room(dw_engine *engine, const dw_step *step, dw_error *err);
