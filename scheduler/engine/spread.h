/* Spreads attempts over the nodes. Left alone, whichever node made a run ready would also start it.
 * So a node that is ahead of a peer, or busier, leaves the next runs to it; but only for a moment,
 * and a peer that let such a moment pass is not waited for until it is heard from again. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/engine/pool_index.h"
#include "scheduler/model/run.h"

/* For each row of a peer's, before the index has it. */
void dw_spread_note_row(dw_engine *engine, const dw_run *run);
void dw_spread_begin_turn(dw_engine *engine);
void dw_spread_note_start(dw_engine *engine);

/* Ask only about a pool in which this node could start a run. */
bool dw_gives_way(dw_engine *engine, const dw_pool_entry *pool);
int64_t dw_spread_next_wake_mono_ms(const dw_engine *engine);
