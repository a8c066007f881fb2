#include "scheduler/engine/foresight.h"

#include "scheduler/engine/fire.h"
#include "scheduler/engine/state.h"

/* Outside workers take few at a time, however many the pool would let them have. */
#define LEASES_AHEAD 32

bool dw_engine_reads_ahead(const dw_engine *engine)
{
    return dw_store_reads_ahead(engine->options.store);
}

void dw_foresee(dw_engine *engine, dw_row_key key)
{
    if (key.kind == DW_NO_ROW || !dw_engine_reads_ahead(engine))
        return;
    dw_txn_expect(engine->txn, key);
    const dw_run_entry *open = key.kind == DW_ROW_RUN ? dw_index_run(engine->index, key.id) : NULL;
    if (open)
        dw_txn_expect(engine->txn, dw_row_of(DW_ROW_JOB, open->line->job_id));
}

void dw_foresee_runs(dw_engine *engine, const GArray *ids)
{
    for (unsigned i = 0; i < ids->len; i++)
        dw_foresee(engine, dw_row_of(DW_ROW_RUN, dw_ids_at(ids, i)));
}

void dw_foresee_last_runs(dw_engine *engine, const GArray *ids)
{
    for (unsigned i = ids->len; i > 0 && ids->len - i < DW_PHASE_SHARE; i--)
        dw_foresee(engine, dw_row_of(DW_ROW_RUN, dw_ids_at(ids, i - 1)));
}

static void foresee_due_jobs(dw_engine *engine)
{
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (unsigned i = 0; i < engine->index->pools->entries->len; i++) {
        dw_pool_entry *pool = dw_pool_index_at(engine->index->pools, i);
        if (dw_can_admit(engine, pool))
            g_ptr_array_add(busy, pool);
    }
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (unsigned i = 0; i < busy->len; i++) {
        dw_pool_entry *pool = busy->pdata[i];
        int64_t room = pool->settings->queue_capacity - pool->unstarted;
        dw_heap_list_first(&pool->due_jobs, MIN(room, DW_ADMISSION_SHARE / busy->len + 1), due);
    }
    for (unsigned i = 0; i < due->len; i++)
        dw_foresee(engine,
                   dw_row_of(DW_ROW_JOB, DW_OWNER(due->pdata[i], dw_job_entry, due)->item.id));
}

void dw_foresee_step(dw_engine *engine)
{
    if (!dw_engine_reads_ahead(engine))
        return;
    const GArray *returns = dw_crews_returns(engine->crews);
    for (unsigned i = 0; i < MIN(returns->len, DW_PHASE_SHARE); i++)
        dw_foresee(engine, dw_row_of(DW_ROW_RUN, g_array_index(returns, dw_return, i).run_id));
    dw_foresee_last_runs(engine, engine->index->overdue_run_ids);

    const GList *link = engine->commands.head;
    for (int i = 0; link && i < 2 * DW_PHASE_SHARE; i++, link = link->next) {
        const dw_command *command = link->data;
        for (size_t k = 0; k < G_N_ELEMENTS(command->reads); k++)
            dw_foresee(engine, command->reads[k]);
    }
    foresee_due_jobs(engine);
}

void dw_foresee_claims(dw_engine *engine, const dw_pool_entry *pool, int64_t run_id)
{
    if (!dw_engine_reads_ahead(engine) ||
        dw_txn_foresees(engine->txn, dw_row_of(DW_ROW_RUN, run_id)))
        return;
    int room = pool->settings->kind == DW_POOL_EXTERNAL
                   ? LEASES_AHEAD
                   : pool->settings->max - dw_crews_of(engine->crews, pool->name)->busy;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    dw_fair_queue_list_next(pool->queue, MIN(room, DW_PHASE_SHARE), items);
    for (unsigned i = 0; i < items->len; i++) {
        int64_t id = DW_OWNER(items->pdata[i], dw_run_entry, item)->id;
        dw_txn_expect(engine->txn, dw_row_of(DW_ROW_RUN, id));
    }
}
