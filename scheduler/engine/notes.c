#include "scheduler/engine/notes.h"

#include "scheduler/engine/key_replies.h"
#include "scheduler/engine/peer_output.h"
#include "scheduler/engine/raise.h"
#include "scheduler/engine/state.h"

static const struct {
    const char *word;
    void (*hear)(dw_engine *engine, const char *name, const char *body);
} kinds[] = {
    [DW_NOTE_KEY_REPLY] = { "key reply", dw_hear_key_reply },
    [DW_NOTE_FOLD] = { "fold", dw_hear_fold },
    [DW_NOTE_LATENESS] = { "lateness", dw_hear_lateness },
    [DW_NOTE_OUTPUT_WANTED] = { "output wanted", dw_hear_output_wanted },
    [DW_NOTE_OUTPUT] = { "output", dw_hear_output },
};

void dw_tell_peers(dw_engine *engine, dw_note_kind kind, const char *name, const char *body_format,
                   ...)
{
    if (engine->nodes.peers->len == 0)
        return;
    va_list arguments;
    va_start(arguments, body_format);
    g_autofree char *body = g_strdup_vprintf(body_format, arguments);
    va_end(arguments);
    dw_txn_put_note(engine->txn, kinds[kind].word, name, body);
}

void dw_hear_note(dw_engine *engine, const dw_setting *note)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kinds[i].word, note->kind))
            kinds[i].hear(engine, note->name, note->body);
    }
}
