#include "scheduler/engine/work/pool_shutdown.h"

#include "scheduler/engine/settings/settings.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/lifecycle.h"

struct dw_pool_shutdowns {
    GArray *run_ids; /* Those that are yet to be cancelled. */
};

dw_pool_shutdowns *dw_pool_shutdowns_new(void)
{
    return g_memdup2(&(dw_pool_shutdowns){ dw_ids_new() }, sizeof(dw_pool_shutdowns));
}

void dw_pool_shutdowns_free(dw_pool_shutdowns *shutdowns)
{
    g_array_unref(shutdowns->run_ids);
    g_free(shutdowns);
}

static bool is_to_be_cancelled(const dw_run_entry *entry, const void *round)
{
    dw_sweep sweep =
        dw_settings_sweep(((const dw_round *)round)->settings, entry->job_runs->job_id);
    bool is_held = entry->id <= sweep.hold_through_id ? sweep.held : entry->held;
    bool is_spared = entry->stop == DW_STOP_NOW || (entry->state != DW_RUN_RUNNING && is_held);
    return entry->pool->settings && entry->pool->settings->state == DW_POOL_CANCELLING &&
           !is_spared;
}

static bool is_any_cancelling(const dw_index *index)
{
    for (const GList *link = dw_index_active_pools(index)->head; link; link = link->next) {
        const dw_pool *settings = ((const dw_pool_entry *)link->data)->settings;
        if (settings && settings->state == DW_POOL_CANCELLING)
            return true;
    }
    return false;
}

/* Says whether anything was left to cancel. */
static bool cancel_share(dw_round *round)
{
    if (!is_any_cancelling(round->index)) {
        g_array_set_size(round->pool_shutdowns->run_ids, 0);
        return false;
    }
    if (round->pool_shutdowns->run_ids->len == 0) {
        g_array_unref(round->pool_shutdowns->run_ids);
        round->pool_shutdowns->run_ids =
            dw_index_find_runs(round->index, is_to_be_cancelled, round);
    }
    GArray *ids = round->pool_shutdowns->run_ids;
    dw_prefetch_last_runs(round->txn, ids);
    bool had_any = ids->len > 0;
    int end_work = dw_txn_share_end(round->txn, 2);
    while (ids->len > 0 && dw_txn_is_within(round->txn, end_work)) {
        const dw_run_entry *entry = dw_index_run(round->index, dw_ids_pop(ids));
        dw_run *run =
            entry && is_to_be_cancelled(entry, round) ? dw_txn_run(round->txn, entry->id) : NULL;
        if (!run)
            continue;
        g_autofree char *cause = g_strconcat("the shutdown of the pool ", run->pool, NULL);
        dw_note_canceller(round, dw_txn_job(round->txn, run->job_id), cause);
        dw_stop_run(round, run, DW_STOP_NOW);
    }
    return had_any;
}

bool dw_carry_on_shutdowns(dw_round *round)
{
    bool is_cancelling = cancel_share(round);
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        const dw_pool_entry *pool = link->data;
        dw_pool_state state = pool->settings ? pool->settings->state : DW_POOL_OPEN;
        bool is_drained = state == DW_POOL_DRAINING && pool->queued + pool->running == 0 &&
                          !dw_index_has_untended_parents(round->index);
        bool is_cancelled = state == DW_POOL_CANCELLING && !is_cancelling;
        if ((is_drained || is_cancelled) && !dw_can_admit(round, pool)) {
            g_autoptr(dw_pool) stopped = dw_pool_in_state(pool->settings, DW_POOL_STOPPED);
            dw_save_pool(round->settings, pool->name, stopped);
        }
    }
    return is_cancelling;
}
