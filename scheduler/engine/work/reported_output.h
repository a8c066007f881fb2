/* The output that agents and holders of leases have reported of attempts in flight. Each node has a
 * copy in memory, which agents send again when a node has started. */
#pragma once

#include "scheduler/engine/work/round.h"

typedef struct dw_reported_outputs dw_reported_outputs;

dw_reported_outputs *dw_reported_outputs_new(void);
void dw_reported_outputs_free(dw_reported_outputs *outputs);

/* The text is what dw_capture_read() gave from `from` to `to`. */
typedef struct {
    int64_t run_id;
    int attempt;
    int64_t from, to;
    GBytes *text;
} dw_output_piece;

/* False unless it is the start, or follows what this node has. */
bool dw_take_reported_output(dw_round *round, dw_output_piece piece);
/* Adds to what this node has. */
void dw_append_reported_output(dw_round *round, const dw_run *run, GBytes *text);
void dw_hear_reported_output(dw_round *round, const char *name, const char *body);

/* As dw_capture_read(). */
GBytes *dw_read_reported_output(const dw_round *round, int64_t run_id, int attempt,
                                uint64_t *offset);

/* Drops that of attempts which have ended. */
void dw_tidy_reported_outputs(dw_round *round);
