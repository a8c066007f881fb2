#include "scheduler/engine/work/reported_output.h"

#include "scheduler/base/capture.h"
#include "scheduler/engine/work/broadcast.h"
#include "scheduler/model/json/scan.h"

#include <inttypes.h>

struct dw_reported_outputs {
    GHashTable *by_run;
};

typedef struct {
    int64_t run_id;
    int attempt;
    dw_capture capture;
} copy;

static void free_copy(void *it)
{
    dw_capture_clear(&((copy *)it)->capture);
    g_free(it);
}

dw_reported_outputs *dw_reported_outputs_new(void)
{
    dw_reported_outputs outputs = { g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                                          free_copy) };
    return g_memdup2(&outputs, sizeof outputs);
}

void dw_reported_outputs_free(dw_reported_outputs *outputs)
{
    g_hash_table_unref(outputs->by_run);
    g_free(outputs);
}

static copy *find(const dw_round *round, int64_t run_id, int attempt)
{
    copy *found = g_hash_table_lookup(round->reported_outputs->by_run, &run_id);
    return found && found->attempt == attempt ? found : NULL;
}

static bool keep(dw_round *round, dw_output_piece piece)
{
    copy *it = find(round, piece.run_id, piece.attempt);
    if (piece.from == 0) {
        it = g_new(copy, 1);
        *it = (copy){ piece.run_id, piece.attempt, DW_CAPTURE_INIT };
        g_hash_table_replace(round->reported_outputs->by_run, &it->run_id, it);
    }
    return it && piece.text && it->capture.length == (uint64_t)piece.from &&
           dw_capture_extend(&it->capture, piece.text, (uint64_t)piece.to);
}

bool dw_take_reported_output(dw_round *round, dw_output_piece piece)
{
    if (!keep(round, piece))
        return false;
    if (!round->peers)
        return true;
    g_autofree char *name = g_strdup_printf("%" PRId64 " %d %" PRId64 " %" PRId64, piece.run_id,
                                            piece.attempt, piece.from, piece.to);
    g_autofree char *text =
        g_base64_encode(g_bytes_get_data(piece.text, NULL), g_bytes_get_size(piece.text));
    dw_broadcast(round, DW_BROADCAST_REPORTED_OUTPUT, name, "%s", text);
    return true;
}

void dw_append_reported_output(dw_round *round, const dw_run *run, GBytes *text)
{
    const copy *it = find(round, run->id, run->attempt);
    int64_t from = it ? (int64_t)it->capture.length : 0;
    dw_take_reported_output(round,
                            (dw_output_piece){ run->id, run->attempt, from,
                                               from + (int64_t)g_bytes_get_size(text), text });
}

void dw_hear_reported_output(dw_round *round, const char *name, const char *body)
{
    g_autoptr(GBytes) text = dw_bytes_of_base64(body);
    dw_output_piece piece = { .run_id = dw_broadcast_number(&name), .text = text };
    piece.attempt = (int)dw_broadcast_number(&name);
    piece.from = dw_broadcast_number(&name);
    piece.to = dw_broadcast_number(&name);
    keep(round, piece);
}

GBytes *dw_read_reported_output(const dw_round *round, int64_t run_id, int attempt,
                                uint64_t *offset)
{
    copy *it = find(round, run_id, attempt);
    return it ? dw_capture_read(&it->capture, offset) : g_bytes_new(NULL, 0);
}

static gboolean has_ended(void *run_id, void *it, void *index)
{
    const dw_run_entry *entry = dw_index_run(index, *(int64_t *)run_id);
    return !entry || entry->state != DW_RUN_RUNNING || entry->attempt != ((copy *)it)->attempt;
}

void dw_tidy_reported_outputs(dw_round *round)
{
    g_hash_table_foreach_remove(round->reported_outputs->by_run, has_ended, round->index);
}
