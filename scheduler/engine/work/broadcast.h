/* A broadcast tells the other nodes something that an engine keeps only in memory. It goes out with
 * the round's commit, and a node that joins later never hears it. cluster/news.c receives them. */
#pragma once

#include "scheduler/engine/work/round.h"

typedef enum {
    DW_BROADCAST_REPLY,
    DW_BROADCAST_HOLD_LIFTED,
    DW_BROADCAST_FOLD,
    DW_BROADCAST_OUTPUT_WANTED,
    DW_BROADCAST_OUTPUT,
    DW_BROADCAST_AGENT,
    DW_BROADCAST_REPORTED_OUTPUT,
    DW_BROADCAST_UNKNOWN, /* From a later version. */
} dw_broadcast_kind;

/* Does nothing without peers. */
void dw_broadcast(dw_round *round, dw_broadcast_kind kind, const char *name,
                  const char *body_format, ...) G_GNUC_PRINTF(4, 5);

dw_broadcast_kind dw_broadcast_kind_of(const dw_setting *broadcast);
/* Reads the next of the numbers in a body, and moves past it. */
int64_t dw_broadcast_number(const char **body);
