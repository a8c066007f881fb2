#include "scheduler/engine/work/lifecycle.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/alert_messages.h"
#include "scheduler/engine/work/followers.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/key_holds.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/engine/work/pausing.h"
#include "scheduler/engine/work/reported_output.h"
#include "scheduler/model/follows.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/due_times.h"

dw_run *dw_add_record(dw_round *round, dw_job *job, dw_run record)
{
    record.nonce = dw_round_nonce(round);
    dw_run *run = dw_txn_add_run(round->txn, record);
    dw_txn_put_run(round->txn, run);
    job->last_run_id = run->id;
    job->record_count++;
    dw_reset_leaders(job);
    dw_txn_put_job(round->txn, job);
    if (run->state == DW_RUN_QUEUED)
        dw_usage_note_arrival(&dw_workers_of(round->workers, run->pool)->usage, round->mono_ms);
    return run;
}

static dw_job_state final_state(const dw_job *job, const dw_run *last)
{
    bool stands_for_job = last && (job->kind == DW_SCHEDULE_ONCE || job->record_count == 1);
    if (!stands_for_job)
        return job->failures_in_row > 0 ? DW_JOB_FAILED : DW_JOB_SUCCEEDED;
    if (last->state == DW_RUN_CANCELLED)
        return DW_JOB_CANCELLED;
    bool has_failed = last->state == DW_RUN_FAILED || last->reason == DW_REASON_EXPIRED ||
                      (last->is_heartbeat && last->reason == DW_REASON_MISSED);
    return has_failed ? DW_JOB_FAILED : DW_JOB_SUCCEEDED;
}

void dw_end_job_if_done(dw_round *round, dw_job *job, const dw_run *last)
{
    bool waits_for_trigger = job->kind == DW_SCHEDULE_MANUAL || job->kind == DW_SCHEDULE_ON_START;
    if (dw_job_is_live(job) && !waits_for_trigger && job->next_due_ms == DW_NEVER_MS &&
        dw_index_count_open_runs(round->index, job->id) == 0) {
        job->state = final_state(job, last);
        job->ended_at_ms = round->now_ms;
    }
    dw_txn_put_job(round->txn, job);
}

static bool has_failed_too_often(const dw_job *job)
{
    int limit = job->spec->pause_after_failures;
    return limit > 0 && job->failures_in_row >= limit;
}

void dw_set_job_paused(dw_round *round, dw_job *job, bool paused)
{
    if (!paused)
        job->unpaused_at_ms = MIN(round->now_ms, job->resume_at_ms);
    else if (job->state != DW_JOB_PAUSED)
        job->paused_at_ms = round->now_ms;
    job->state = paused ? DW_JOB_PAUSED : DW_JOB_ACTIVE;
    job->resume_at_ms = DW_NEVER_MS;
    if (!paused && has_failed_too_often(job))
        job->failures_in_row = 0;
    dw_txn_put_job(round->txn, job);
    dw_hold_runs(round, job->id, paused);
}

/* Most one-shots have no metrics, and so their rows stay small. */
static void note_for_metrics(dw_job *job, const dw_run *run)
{
    if (job->kind == DW_SCHEDULE_ONCE && job->metrics == DW_NO_METRICS)
        return;
    if (run->state == DW_RUN_SUCCEEDED)
        job->last_success_ms = run->finished_at_ms;
    if (run->state == DW_RUN_SUCCEEDED || run->state == DW_RUN_FAILED)
        job->last_duration_ms =
            run->attempt > 0 ? MAX(0, run->finished_at_ms - run->started_at_ms) : 0;
}

static void count_outcome(dw_job *job, const dw_run *run)
{
    note_for_metrics(job, run);
    if (run->state == DW_RUN_SUCCEEDED) {
        g_clear_pointer(&job->reported_by, g_free);
        job->is_failing = false;
        job->failures_in_row = 0;
    } else if (run->state == DW_RUN_FAILED) {
        job->is_failing = true;
        job->last_failure_ms = run->finished_at_ms;
        job->failures_in_row++;
    }
    bool was_counted = run->trigger == DW_TRIGGER_SCHEDULE && run->due_at_ms >= job->armed_at_ms;
    if (run->state == DW_RUN_SKIPPED && was_counted)
        dw_job_refund_run(job);
}

/* Without a ping, a heartbeat's due times go on counting from the last one that came. */
static int64_t start_of_delay_ms(const dw_job *job, const dw_run *run)
{
    if (run->is_heartbeat && run->reason == DW_REASON_MISSED)
        return dw_last_closed_due_ms(&job->spec->schedule, run->due_at_ms, run->finished_at_ms);
    return run->is_heartbeat && run->reason == DW_REASON_TIMEOUT ? run->due_at_ms
                                                                 : run->finished_at_ms;
}

static void update_job(dw_round *round, const dw_run *run, const dw_attempt *attempt)
{
    dw_job *job = dw_txn_job(round->txn, run->job_id);
    if (!job)
        return;
    dw_note_run_ended(round, job, run, attempt);
    count_outcome(job, run);
    dw_tell_followers(round, job, run);
    /* A heartbeat does not wait for runs that are left from an earlier action. */
    bool is_clear = (run->is_heartbeat && job->ping_key) ||
                    dw_index_count_open_runs(round->index, job->id) == 0;
    if (job->kind == DW_SCHEDULE_FIXED_DELAY && dw_job_is_live(job) &&
        job->next_due_ms == DW_NEVER_MS && is_clear)
        dw_job_resume_delay(job, round->now_ms, start_of_delay_ms(job, run));
    dw_end_job_if_done(round, job, run);

    if (run->state == DW_RUN_FAILED && job->state == DW_JOB_ACTIVE && has_failed_too_often(job)) {
        dw_log_about((dw_log_subject){ .job = job->name }, DW_LOG_WARNING,
                     "paused after %" G_GINT64_FORMAT " failed runs in a row",
                     job->failures_in_row);
        dw_note_job_paused(round, job, run);
        dw_set_job_paused(round, job, true);
    }
}

static void update_parent(dw_round *round, const dw_run *item)
{
    dw_run *parent = dw_txn_run(round->txn, item->parent_id);
    if (!parent)
        return;
    dw_item_counts counts = dw_item_counts_at(parent, item->step);
    ++*(item->state == DW_RUN_SUCCEEDED ? &counts.succeeded : &counts.failed);
    dw_set_item_counts(parent, counts);
    dw_txn_put_run(round->txn, parent);
}

void dw_conclude_attempt(dw_round *round, dw_run *run, const dw_attempt *attempt)
{
    dw_txn_put_run(round->txn, run);
    if (dw_run_is_open(run))
        return;
    if (run->parent_id)
        update_parent(round, run);
    else
        update_job(round, run, attempt);
}

void dw_end_run(dw_round *round, dw_run *run, dw_run_state state, dw_reason reason)
{
    g_assert(dw_run_is_open(run) && run->state != DW_RUN_RUNNING);
    if (state == DW_RUN_FAILED)
        dw_run_fail(run, reason, round->now_ms);
    else
        dw_run_finish(run, state, reason, round->now_ms);
    if (dw_run_is_open(run))
        dw_hand_over_nothing(round, run);
    dw_conclude_attempt(round, run, NULL);
}

void dw_stop_run(dw_round *round, dw_run *run, dw_stop stop)
{
    if (run->state != DW_RUN_RUNNING && !dw_index_job_runs(round->index, dw_items_of(run->id))) {
        dw_end_run(round, run, DW_RUN_CANCELLED, DW_REASON_NONE);
        return;
    }
    run->stop = MAX(run->stop, stop);
    dw_txn_put_run(round->txn, run);
    /* An outside worker or a silent attempt cannot be reached; each learns of this later. */
    if (run->stop == DW_STOP_NOW &&
        (run->lease_ttl_ms > 0 || run->is_heartbeat || dw_run_is_silent(run)))
        dw_settle_as(round, run, DW_REASON_INTERRUPTED, NULL);
}

/* What has been shown of an attempt is kept, also if whoever had it is lost. */
static GBytes *output_so_far(const dw_round *round, const dw_run *run)
{
    g_autoptr(GBytes) output =
        dw_read_reported_output(round, run->id, run->attempt, &(uint64_t){ 0 });
    return g_bytes_get_size(output) > 0 ? g_steal_pointer(&output) : NULL;
}

void dw_settle_run(dw_round *round, dw_run *run, const dw_result *result)
{
    int step = run->step;
    bool stops = dw_step_stops_on(dw_run_step(run), result);
    dw_result as_success = *result;
    as_success.outcome = DW_REASON_SUCCEEDED;
    result = stops ? &as_success : result;
    bool hands_over = result->outcome == DW_REASON_SUCCEEDED && !stops && dw_run_hands_over(run);
    bool is_reported = run->agent_id || run->lease_ttl_ms > 0;
    if (!dw_run_is_away(run))
        dw_learn_from_reply(round, run, result);
    dw_attempt *attempt = dw_run_record_attempt(run, result, round->now_ms);
    if (is_reported && !attempt->output)
        attempt->output = output_so_far(round, run);
    dw_txn_add_attempt(round->txn, attempt);
    if (run->trigger == DW_TRIGGER_ALERT)
        dw_note_delivery(round, run, attempt);
    dw_run_settle(run, result, g_rand_double(round->random), round->now_ms);
    if (hands_over && (run->step == step + 1 || run->parent_id))
        dw_hand_over(round, run, attempt, result);
    else if (run->step > step)
        dw_hand_over_nothing(round, run);
    if (run->step > step && run->state == DW_RUN_QUEUED)
        dw_usage_note_arrival(&dw_workers_of(round->workers, run->pool)->usage, round->mono_ms);
    if (run->trigger == DW_TRIGGER_ALERT)
        dw_follow_alert(round, run);
    else
        dw_note_still_failing(round, run);
    dw_conclude_attempt(round, run, attempt);
}

void dw_settle_as(dw_round *round, dw_run *run, dw_reason outcome, const char *error)
{
    dw_result result = DW_RESULT(outcome);
    result.error = (char *)error;
    dw_settle_run(round, run, &result);
}

void dw_send_away(dw_round *round, dw_run *run)
{
    if (dw_run_is_away(run))
        return;
    if (run->state != DW_RUN_RUNNING)
        dw_run_start_attempt(run, NULL, NULL, round->now_ms);
    run->lease_ttl_ms = dw_run_step(run)->timeout_ms;
    run->wake_at_ms = dw_lease_timeout_at_ms(run);
    dw_txn_put_run(round->txn, run);
}

void dw_erase_run(dw_round *round, dw_run *run)
{
    if (run->item_counts)
        dw_save_sweep(round->settings, (dw_sweep){ dw_items_of(run->id), .erases = true });
    dw_txn_erase_run(round->txn, run);
}

void dw_note_canceller(dw_round *round, dw_job *job, const char *canceller)
{
    if (!job || !dw_job_is_live(job) || job->next_due_ms != DW_NEVER_MS)
        return;
    g_free(job->cancelled_by);
    job->cancelled_by = g_strdup(canceller);
    dw_txn_put_job(round->txn, job);
}

/* Most jobs have at most one record, and that needs no search. */
static GArray *all_records(dw_round *round, const dw_job *job)
{
    if (job->record_count > 1)
        return dw_txn_records(round->txn, job->id, 0, DW_END_OF_TIME_MS, false);
    return g_array_append_vals(dw_ids_new(), &job->last_run_id, job->last_run_id != 0);
}

void dw_erase_job(dw_round *round, dw_job *job)
{
    g_autoptr(GArray) ids = all_records(round, job);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_bare_run(round->txn, dw_ids_at(ids, i));
        if (run)
            dw_erase_run(round, run);
    }
    dw_leave_leaders(round, job);
    dw_erase_messages(round, job);
    if (dw_job_is_live(job))
        job->state = DW_JOB_CANCELLED;
    dw_txn_erase_job(round->txn, job);
}
