#include "scheduler/engine/work/pausing.h"

#include "scheduler/engine/txn/prefetch.h"

void dw_hold_more_runs(dw_round *round, dw_sweep *sweep)
{
    g_autoptr(GArray) ids = dw_index_runs_to_hold(round->index, sweep->job_id, sweep->held,
                                                  sweep->hold_through_id, DW_PHASE_SHARE);
    if (ids->len < DW_PHASE_SHARE)
        sweep->hold_through_id = 0;
    dw_prefetch_runs(round->txn, ids);
    const dw_job *resumed = sweep->held ? NULL : dw_txn_job(round->txn, sweep->job_id);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run) {
            run->held = sweep->held;
            if (resumed && run->started_at_ms == DW_UNSET_MS)
                run->held_until_ms = resumed->unpaused_at_ms;
            dw_txn_put_run(round->txn, run);
        }
    }
}

void dw_hold_runs(dw_round *round, int64_t job_id, bool held)
{
    dw_sweep sweep = dw_settings_sweep(round->settings, job_id);
    sweep.hold_through_id = dw_txn_head(round->txn)->next_run_id - 1;
    sweep.held = held;
    dw_hold_more_runs(round, &sweep);
    dw_save_sweep(round->settings, sweep);
}

void dw_end_pauses_of_pools(dw_round *round)
{
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        const dw_pool *pool = ((const dw_pool_entry *)link->data)->settings;
        if (pool && pool->resume_at_ms && pool->resume_at_ms <= round->now_ms) {
            g_autoptr(dw_pool) open = dw_pool_in_state(pool, DW_POOL_OPEN);
            dw_save_pool(round->settings, open->name, open);
        }
    }
}
