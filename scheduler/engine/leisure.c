#include "scheduler/engine/leisure.h"

#include "scheduler/engine/state.h"

#define SLICE_ROWS_MIN 32
#define SLICE_ROWS_MAX 4096
/* About what a large store takes. */
#define ROWS_PER_MS 32

void dw_note_demand(dw_engine *engine, bool has_backlog)
{
    const GList *link = engine->commands.head;
    while (link && ((const dw_command *)link->data)->is_slice)
        link = link->next;
    if (link || has_backlog)
        engine->slice_rows = 0;
}

int dw_begin_slice(dw_engine *engine)
{
    int64_t free_ms = dw_index_next_wake_ms(engine->index) - engine->now_ms;
    int64_t rows = MIN(INT64_C(2) * engine->slice_rows, MIN(free_ms, DW_SECOND_MS) * ROWS_PER_MS);
    /* With round trips, a step takes milliseconds however small it is. */
    int least = dw_store_reads_ahead(engine->options.store) ? DW_PHASE_SHARE : SLICE_ROWS_MIN;
    engine->slice_rows = (int)CLAMP(rows, least, SLICE_ROWS_MAX);
    return dw_txn_work(engine->txn) + engine->slice_rows;
}
