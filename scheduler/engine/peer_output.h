/* The output of an attempt that is in flight on another node. Nodes know no address of each other,
 * so the question and its answer go through the store, as notes. */
#pragma once

#include "scheduler/engine/waits.h"

typedef struct {
    int64_t run_id;
    int attempt;
    uint64_t offset;
} dw_output_place;

/* For a command's `apply`: asks, and waits for the answer. */
void dw_ask_peers_for_output(dw_engine *engine, dw_waiter waiter, dw_output_place place);
/* For that waiter's `then`: as the runner's read_output(); NULL if no answer has come. */
GBytes *dw_take_peer_output(dw_engine *engine, dw_output_place *place);

/* See notes.h. */
void dw_hear_output_wanted(dw_engine *engine, const char *name, const char *body);
void dw_hear_output(dw_engine *engine, const char *name, const char *body);
