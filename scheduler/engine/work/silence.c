#include "scheduler/engine/work/silence.h"

#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/lifecycle.h"

/* In this time a command that has timed out is killed, and an agent that is back reports. */
#define TIME_TO_REPORT_MS (15 * DW_SECOND_MS)

void dw_mark_silent(dw_round *round, dw_run *run)
{
    if (dw_run_is_silent(run))
        return;
    run->silent_since_ms = round->now_ms;
    int64_t left_ms =
        CLAMP(dw_lease_timeout_at_ms(run) - round->now_ms, 0, dw_run_step(run)->timeout_ms);
    run->wake_at_ms = round->now_ms + left_ms + TIME_TO_REPORT_MS;
    dw_txn_put_run(round->txn, run);
    if (run->stop == DW_STOP_NOW)
        dw_stop_run(round, run, DW_STOP_NOW);
}

void dw_end_silence(dw_round *round, dw_run *run)
{
    run->silent_since_ms = DW_UNSET_MS;
    run->wake_at_ms = DW_NEVER_MS;
    dw_txn_put_run(round->txn, run);
}

static bool times_out_soon(const dw_run_entry *entry, const void *round)
{
    int64_t now_ms = ((const dw_round *)round)->now_ms;
    return entry->wake_at_ms <= now_ms + (entry->outlives_node ? TIME_TO_REPORT_MS : 0);
}

void dw_give_time_to_report(dw_round *round)
{
    g_autoptr(GArray) ids = dw_index_find_running(round->index, times_out_soon, round);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (!run)
            continue;
        run->wake_at_ms =
            round->now_ms + MIN(run->lease_ttl_ms ?: TIME_TO_REPORT_MS, TIME_TO_REPORT_MS);
        dw_txn_put_run(round->txn, run);
    }
}
