/* Notes tell the other nodes what an engine keeps only in memory. They go out with the step's
 * commit, and a node that joins later never hears them. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/store.h"

typedef enum {
    DW_NOTE_KEY_REPLY,
    DW_NOTE_FOLD,
    DW_NOTE_LATENESS,
    DW_NOTE_OUTPUT_WANTED,
    DW_NOTE_OUTPUT,
} dw_note_kind;

/* Does nothing without peers. */
void dw_tell_peers(dw_engine *engine, dw_note_kind kind, const char *name, const char *body_format,
                   ...) G_GNUC_PRINTF(4, 5);
/* A kind that only a later version knows is passed over. */
void dw_hear_note(dw_engine *engine, const dw_setting *note);

/* Reads the next of the numbers in a note's body, and moves past it. */
static inline int64_t dw_note_number(const char **body)
{
    return g_ascii_strtoll(*body, (char **)body, 10);
}
