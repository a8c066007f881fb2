#include "scheduler/engine/settle.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/foresight.h"
#include "scheduler/engine/lifecycle.h"
#include "scheduler/engine/raise.h"
#include "scheduler/engine/state.h"
#include "scheduler/model/rules/attempts.h"

/* How long a pool starts nothing after the system had no thread or descriptor for it. */
#define STALL_MS 100

static void postpone(dw_engine *engine, dw_run *run)
{
    bool is_cancelled = run->stop != DW_STOP_NONE;
    dw_run_postpone(run);
    dw_crews_of(engine->crews, run->pool)->stalled_until_mono_ms = engine->mono_ms + STALL_MS;
    if (is_cancelled)
        dw_end_run(engine, run, DW_RUN_CANCELLED, DW_REASON_NONE);
    else
        dw_txn_put_run(engine->txn, run);
}

static void settle_return(dw_engine *engine, const dw_return *returned)
{
    /* The fence: this attempt may have been settled, taken over or erased already. */
    const dw_run_entry *entry = dw_index_run(engine->index, returned->run_id);
    if (!entry || entry->node != engine->nodes.self.name || entry->attempt != returned->attempt)
        return;
    dw_run *run = dw_txn_run(engine->txn, returned->run_id);
    if (run && returned->result.postponed)
        postpone(engine, run);
    else if (run)
        dw_settle_run(engine, run, &returned->result);
}

unsigned dw_settle_returns(dw_engine *engine, bool all)
{
    const GArray *returns = dw_crews_returns(engine->crews);
    /* Each result touches a run and its job. */
    int end_work = all ? G_MAXINT : dw_engine_share_end(engine, 2);
    unsigned count = 0;
    while (count < returns->len && dw_engine_is_within(engine, end_work))
        settle_return(engine, &g_array_index(returns, dw_return, count++));
    return count;
}

static void settle_with(dw_engine *engine, dw_run *run, dw_reason outcome, const char *error)
{
    dw_result result = DW_RESULT(outcome);
    result.error = (char *)error;
    dw_settle_run(engine, run, &result);
}

static void settle_if_overdue(dw_engine *engine, dw_run *run)
{
    dw_raise_if_late(engine, run);
    if (run->state == DW_RUN_RUNNING && run->wake_at_ms <= engine->now_ms)
        settle_with(engine, run, DW_REASON_TIMEOUT, "the lease expired");
    else if (engine->now_ms > dw_run_deadline_ms(run))
        dw_end_run(engine, run, run->attempt ? DW_RUN_FAILED : DW_RUN_SKIPPED, DW_REASON_EXPIRED);
    else if (dw_run_is_open(run))
        dw_index_place_run(engine->index, dw_index_run(engine->index, run->id));
}

void dw_settle_overdue(dw_engine *engine)
{
    GArray *ids = engine->index->overdue_run_ids;
    int end_work = dw_engine_share_end(engine, 1);
    while (ids->len > 0 && dw_engine_is_within(engine, end_work)) {
        dw_run *run = dw_txn_run(engine->txn, dw_ids_pop(ids));
        if (run)
            settle_if_overdue(engine, run);
    }
}

static bool is_off_peers(const dw_run_entry *entry, const void *engine)
{
    return dw_run_entry_is_on_worker(entry) && !dw_find_peer(engine, entry->node);
}

static bool is_off_all_nodes(const dw_run_entry *entry, const void *context)
{
    const dw_engine *engine = context;
    return is_off_peers(entry, engine) && entry->node != engine->nodes.self.name;
}

void dw_settle_orphans(dw_engine *engine, bool includes_own)
{
    g_autoptr(GArray) ids =
        dw_index_find_runs(engine->index, includes_own ? is_off_peers : is_off_all_nodes, engine);
    dw_foresee_runs(engine, ids);
    if (ids->len > 0)
        dw_log(DW_LOG_WARNING, "attempts cut off when %s: %u",
               includes_own ? "the server last ended" : "their node was lost", ids->len);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(engine->txn, dw_ids_at(ids, i));
        if (run)
            settle_with(engine, run, DW_REASON_INTERRUPTED,
                        includes_own ? "the server ended during the attempt"
                                     : "its node was lost during the attempt");
    }
}
