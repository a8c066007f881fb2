/* The output that agents have reported of attempts in flight. Each node has a copy in memory, which
 * agents send again when a node has started. */
#pragma once

#include "scheduler/engine/work/round.h"

typedef struct dw_agent_outputs dw_agent_outputs;

dw_agent_outputs *dw_agent_outputs_new(void);
void dw_agent_outputs_free(dw_agent_outputs *outputs);

/* The text is what dw_capture_read() gave from `from` to `to`. */
typedef struct {
    int64_t run_id;
    int attempt;
    int64_t from, to;
    GBytes *text;
} dw_output_piece;

/* False unless it is the start, or follows what this node has. */
bool dw_take_agent_output(dw_round *round, dw_output_piece piece);
void dw_hear_agent_output(dw_round *round, const char *name, const char *body);

/* As dw_capture_read(). */
GBytes *dw_read_agent_output(const dw_round *round, int64_t run_id, int attempt, uint64_t *offset);

/* Drops that of attempts which have ended. */
void dw_tidy_agent_outputs(dw_round *round);
