#include "scheduler/engine/work/after_restore.h"

#include "scheduler/engine/settings/settings.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/course.h"

static bool has_step_at_most_once(const dw_run *run)
{
    for (int i = run->step - 1; !run->is_heartbeat && i < run->spec->step_count; i++) {
        if (dw_step_is_at_most_once(&run->spec->steps[i]))
            return true;
    }
    return false;
}

static void fail_as_unknown(dw_round *round, dw_run *run)
{
    static const char cause[] = "the store was restored from a backup, and it may have run since";
    g_free(run->error);
    run->error = g_strdup(cause);
    dw_run_keep_failure(run, DW_REASON_INTERRUPTED);
    /* Steps with `always` may have run too. */
    run->stop = DW_STOP_AFTER_ATTEMPT;
    if (run->state == DW_RUN_RUNNING)
        dw_settle_as(round, run, DW_REASON_INTERRUPTED, cause);
    else
        dw_stop_run(round, run, DW_STOP_NOW);
}

void dw_take_up_restore(dw_round *round)
{
    dw_head *head = dw_txn_head(round->txn);
    if (head->restored_at_ms == DW_UNSET_MS)
        return;
    int64_t restored_at_ms = head->is_test_time ? round->now_ms : head->restored_at_ms;
    head->restored_at_ms = head->stopping_since_ms = DW_UNSET_MS;
    if (head->seen_at_ms == DW_UNSET_MS)
        return;
    dw_save_outage(round->settings,
                   (dw_outage){ head->seen_at_ms, restored_at_ms, DW_OUTAGE_RESTORE });
    head->seen_at_ms = MAX(head->seen_at_ms + 1, restored_at_ms);

    g_autoptr(GArray) ids = dw_index_find_runs(round->index, NULL, NULL);
    dw_index_list_sleepers(round->index, NULL, NULL, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        bool was_ready = run && dw_run_is_open(run) &&
                         (run->state == DW_RUN_RUNNING || dw_run_waits_for_items(run) ||
                          run->wake_at_ms <= restored_at_ms);
        if (was_ready && has_step_at_most_once(run))
            fail_as_unknown(round, run);
    }
}

void dw_fail_if_restored(dw_round *round, const dw_job *job, int64_t run_id)
{
    dw_run *run = dw_txn_run(round->txn, run_id);
    if (!has_step_at_most_once(run))
        return;
    for (unsigned i = 0; i < dw_settings_outages(round->settings)->len; i++) {
        const dw_outage *lost = &g_array_index(dw_settings_outages(round->settings), dw_outage, i);
        if (lost->cause == DW_OUTAGE_RESTORE && run->due_at_ms + run->jitter_ms <= lost->to_ms &&
            job->armed_at_ms <= lost->from_ms)
            fail_as_unknown(round, run);
    }
}
