/* Both notes are named by the place. The answer's body is the next offset, and base64. */
#include "scheduler/engine/peer_output.h"

#include "scheduler/engine/notes.h"
#include "scheduler/engine/state.h"

#include <inttypes.h>

static char *name_of(dw_output_place place)
{
    return g_strdup_printf("%" PRId64 " %d %" PRIu64, place.run_id, place.attempt, place.offset);
}

void dw_ask_peers_for_output(dw_engine *engine, dw_waiter waiter, dw_output_place place)
{
    g_autofree char *name = name_of(place);
    dw_tell_peers(engine, DW_NOTE_OUTPUT_WANTED, name, "%s", "");
    dw_wait_for_output(engine, waiter, place.run_id, name);
}

void dw_hear_output_wanted(dw_engine *engine, const char *name, const char *body G_GNUC_UNUSED)
{
    const char *rest = name;
    int64_t run_id = dw_note_number(&rest);
    int attempt = (int)dw_note_number(&rest);
    uint64_t offset = (uint64_t)dw_note_number(&rest);
    dw_runner *runner = engine->options.runner;
    g_autoptr(GBytes) bytes = runner->read_output(runner, run_id, attempt, &offset);
    if (!bytes)
        return;
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    dw_tell_peers(engine, DW_NOTE_OUTPUT, name, "%" PRIu64 " %s", offset, text);
}

void dw_hear_output(dw_engine *engine, const char *name, const char *body)
{
    if (engine->waiting.head)
        g_hash_table_replace(engine->turns.outputs, g_strdup(name), g_strdup(body));
}

GBytes *dw_take_peer_output(dw_engine *engine, dw_output_place *place)
{
    g_autofree char *name = name_of(*place);
    const char *body = g_hash_table_lookup(engine->turns.outputs, name);
    if (!body)
        return NULL;
    place->offset = (uint64_t)dw_note_number(&body);
    gsize size = 0;
    guchar *bytes = g_base64_decode(body + 1, &size);
    return g_bytes_new_take(bytes, size);
}
