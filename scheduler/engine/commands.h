/* A command's way through the engine: applied, perhaps waiting, and answered after the commit. */
#pragma once

#include "scheduler/engine/command.h"

/* Applies a share of the commands that have come. */
void dw_apply_commands(dw_engine *engine);

/* Goes on with each waiting command whose wait is over. */
void dw_resume_waits(dw_engine *engine, bool is_quiet);
/* When dw_resume_waits() is next needed if nothing happens. */
int64_t dw_waits_next_wake_mono_ms(const dw_engine *engine);
/* Ends every wait, and leaves the commands among the answered. */
void dw_drop_waits(dw_engine *engine);

/* Gives back the commands that were applied, each with `failure` unless that is NULL. */
void dw_answer_commands(dw_engine *engine, const dw_error *failure);
