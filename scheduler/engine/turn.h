/* On a shared store each step is a turn: no other node writes during it, it runs on the database's
 * clock, and it begins with the index catching up on what the others have done. */
#pragma once

#include "scheduler/engine/command.h"

typedef struct {
    int64_t clock_offset_ms; /* The database's time less this machine's monotonic time. */
    /* What the news held, for the commands that wait. */
    GHashTable *changed_job_ids;
    GHashTable *outputs; /* See peer_output.h. */
} dw_turns;

void dw_turns_init(dw_engine *engine);
void dw_turns_clear(dw_turns *turns);

/* Sets the engine's time. On a shared store it is a guess, until the turn has been taken. */
void dw_read_clock(dw_engine *engine);
/* The same wake, in terms of this machine's clocks. */
int64_t dw_to_mono_ms(const dw_engine *engine, int64_t at_ms);

/* If the news cannot bring the index up to date, that is left stale. */
DW_CHECKED dw_status dw_take_turn(dw_engine *engine, dw_error *err);
/* The same for an ordinary step, which fails unless the node is up to date and has its place. */
DW_CHECKED dw_status dw_begin_turn(dw_engine *engine, dw_error *err);
/* Ends the step's transaction, on any store. */
void dw_end_turn(dw_engine *engine);
