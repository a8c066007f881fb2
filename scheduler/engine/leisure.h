/* Sizes the slices of long work, such as a batch. A large commit is far cheaper for each row, and a
 * small one delays nobody. So slices double for as long as the engine has nothing else to do, and
 * each ends before the next timer. */
#pragma once

#include "scheduler/engine/command.h"

/* Early in each step. `has_backlog` is whether results, due jobs or ready runs wait for it. */
void dw_note_demand(dw_engine *engine, bool has_backlog);
/* Gives the step's work at which the slice has had its share. */
int dw_begin_slice(dw_engine *engine);
