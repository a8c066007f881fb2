#include "scheduler/engine/work/sweeps.h"

#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/alert_messages.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/pausing.h"

/* Erasing a record costs far less than ending a run. */
#define RECORDS_AT_ONCE (4 * DW_PHASE_SHARE)

static bool is_to_be_stopped(const dw_run_entry *entry, const void *context)
{
    const dw_sweep *sweep = context;
    return entry->id <= sweep->stop_through_id && entry->stop < sweep->stop;
}

static void stop_more_runs(dw_round *round, dw_sweep *sweep)
{
    g_autoptr(GArray) ids =
        dw_index_first_runs(round->index, sweep->job_id, DW_PHASE_SHARE, is_to_be_stopped, sweep);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run && dw_run_is_open(run))
            dw_stop_run(round, run, sweep->stop);
    }
    if (ids->len < DW_PHASE_SHARE)
        sweep->stop_through_id = 0;
}

void dw_stop_runs(dw_round *round, const dw_job *job, dw_stop stop)
{
    dw_sweep sweep = dw_settings_sweep(round->settings, job->id);
    sweep.stop = sweep.stop_through_id ? MAX(sweep.stop, stop) : stop;
    sweep.stop_through_id = dw_txn_head(round->txn)->next_run_id - 1;
    stop_more_runs(round, &sweep);
    dw_save_sweep(round->settings, sweep);
}

static void erase_records(dw_round *round, dw_job *job, const GArray *ids)
{
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        int64_t id = dw_ids_at(ids, i);
        dw_run *run = id == job->last_run_id ? NULL : dw_txn_bare_run(round->txn, id);
        if (run) {
            dw_erase_run(round, run);
            job->record_count--;
        }
    }
    dw_txn_put_job(round->txn, job);
}

/* Open runs go first, so that attempts in flight are interrupted early. */
static void erase_more(dw_round *round, dw_job *job, dw_sweep *sweep)
{
    g_autoptr(GArray) ids = NULL;
    if (job->record_count > RECORDS_AT_ONCE)
        ids = dw_index_count_open_runs(round->index, job->id) > 1
                  ? dw_index_first_runs(round->index, job->id, RECORDS_AT_ONCE, NULL, NULL)
                  : dw_txn_first_records(round->txn, job->id, RECORDS_AT_ONCE);
    if (ids && ids->len > 1) {
        erase_records(round, job, ids);
        return;
    }
    dw_erase_job(round, job);
    *sweep = (dw_sweep){ .job_id = sweep->job_id };
}

/* So that nothing more of it is run or told while its records go. */
static void silence(dw_round *round, dw_job *job)
{
    if (dw_job_is_live(job)) {
        job->state = DW_JOB_CANCELLED;
        job->next_due_ms = DW_NEVER_MS;
        job->ended_at_ms = round->now_ms;
    }
    dw_erase_messages(round, job);
    g_clear_pointer(&job->folded_into, g_free);
}

void dw_purge(dw_round *round, dw_job *job)
{
    if (job->record_count > RECORDS_AT_ONCE)
        silence(round, job);
    dw_sweep sweep = { job->id, INT64_MAX, DW_STOP_NOW, .erases = true };
    erase_more(round, job, &sweep);
    dw_save_sweep(round->settings, sweep);
}

dw_status dw_check_not_swept(const dw_round *round, const dw_job *job, bool needs_runs,
                             dw_error *err)
{
    dw_sweep sweep = dw_settings_sweep(round->settings, job->id);
    if (!sweep.erases && !(needs_runs && sweep.stop_through_id))
        return DW_OK;
    return dw_fail(err, DW_UNAVAILABLE, "the runs of job \"%s\" are still being %s; try again soon",
                   job->name, sweep.erases ? "erased" : "cancelled");
}

bool dw_sweep_run(dw_round *round, dw_run *run)
{
    dw_sweep sweep = dw_settings_sweep(round->settings, run->job_id);
    if (run->id <= sweep.stop_through_id) {
        dw_stop_run(round, run, sweep.stop);
        return true;
    }
    if (run->id > sweep.hold_through_id || !sweep.held)
        return false;
    run->held = true;
    dw_txn_put_run(round->txn, run);
    return true;
}

void dw_finish_sweep(dw_round *round, dw_job *job)
{
    dw_sweep sweep = dw_settings_sweep(round->settings, job->id);
    if (sweep.erases) {
        dw_erase_job(round, job);
        sweep = (dw_sweep){ .job_id = sweep.job_id };
    }
    while (sweep.stop_through_id && !dw_txn_is_doomed(round->txn))
        stop_more_runs(round, &sweep);
    dw_save_sweep(round->settings, sweep);
}

/* For the items of a run that has been erased. Open ones go first. */
static void erase_more_items(dw_round *round, dw_sweep *sweep)
{
    bool has_open = dw_index_job_runs(round->index, sweep->job_id);
    dw_item_range all = { -sweep->job_id, .limit = DW_PHASE_SHARE };
    g_autoptr(GArray) ids =
        has_open ? dw_index_first_runs(round->index, sweep->job_id, DW_PHASE_SHARE, NULL, NULL)
                 : dw_txn_item_ids(round->txn, all, false);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *item = dw_txn_bare_run(round->txn, dw_ids_at(ids, i));
        if (item)
            dw_txn_erase_run(round->txn, item);
    }
    dw_txn_count_work(round->txn, 1);
    sweep->erases = has_open || ids->len == DW_PHASE_SHARE;
}

static void carry_on(dw_round *round, dw_sweep *sweep)
{
    dw_job *job = sweep->job_id > 0 ? dw_txn_job(round->txn, sweep->job_id) : NULL;
    if (sweep->job_id < 0)
        erase_more_items(round, sweep);
    else if (!job)
        *sweep = (dw_sweep){ .job_id = sweep->job_id };
    else if (sweep->erases)
        erase_more(round, job, sweep);
    else if (sweep->stop_through_id)
        stop_more_runs(round, sweep);
    else
        dw_hold_more_runs(round, sweep);
}

void dw_carry_on_sweeps(dw_round *round)
{
    int end_work = dw_txn_share_end(round->txn, 1);
    for (const dw_sweep *stored; (stored = dw_settings_any_sweep(round->settings));) {
        dw_sweep sweep = *stored;
        carry_on(round, &sweep);
        dw_save_sweep(round->settings, sweep);
        if (sweep.job_id > 0 || sweep.erases || !dw_txn_is_within(round->txn, end_work))
            return;
    }
}
