#include "scheduler/engine/work/clock_watch.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/settings/settings.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/model/rules/due_times.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#define JUMP_MIN_MS (2 * DW_SECOND_MS)
/* The two clocks are not read at one instant, so less than this is no jump. */
#define CLOCK_NOISE_MS 100
#define DOUBTFUL_JUMP_MS DW_DAY_MS
#define DOUBT_MS DW_HOUR_MS

struct dw_clock_watch {
    int64_t offset_ms; /* Wall time less monotonic time, at the last round. */
    int64_t doubt_until_mono_ms;
    GArray *deferred_job_ids;
    /* What has yet to be rewound after the clock went back; NULL at other times. */
    GArray *rewind_job_ids, *rewind_run_ids;
};

dw_clock_watch *dw_clock_watch_new(void)
{
    dw_clock_watch watch = { .deferred_job_ids = dw_ids_new() };
    return g_memdup2(&watch, sizeof watch);
}

void dw_clock_watch_free(dw_clock_watch *watch)
{
    dw_clock_watch_forget_rewind(watch);
    g_array_unref(watch->deferred_job_ids);
    g_free(watch);
}

void dw_clock_watch_forget_rewind(dw_clock_watch *watch)
{
    g_clear_pointer(&watch->rewind_job_ids, g_array_unref);
    g_clear_pointer(&watch->rewind_run_ids, g_array_unref);
}

int64_t dw_clock_doubt_ms(const dw_round *round)
{
    return MAX(0, round->clock_watch->doubt_until_mono_ms - round->mono_ms);
}

void dw_defer_while_in_doubt(dw_round *round, int64_t job_id)
{
    dw_index_defer_job(round->index, job_id, round->now_ms + dw_clock_doubt_ms(round));
    g_array_append_val(round->clock_watch->deferred_job_ids, job_id);
}

/* The clock may now be before their `until` again. */
static void wake_deferred_jobs(dw_round *round)
{
    GArray *ids = round->clock_watch->deferred_job_ids;
    while (ids->len > 0)
        dw_index_defer_job(round->index, dw_ids_pop(ids), round->now_ms);
}

static void doubt_if_long(dw_round *round, int64_t from_ms, int64_t to_ms)
{
    int64_t left_ms = to_ms + DOUBT_MS - round->now_ms;
    if (to_ms - from_ms <= DOUBTFUL_JUMP_MS || left_ms <= 0 || left_ms > DOUBT_MS ||
        round->options->clock->is_test)
        return;
    round->clock_watch->doubt_until_mono_ms = round->mono_ms + left_ms;
    dw_log(DW_LOG_WARNING,
           "the clock is %s past the time last seen; in case it is wrong, clean-up and `until` "
           "wait an hour",
           dw_duration_format(to_ms - from_ms).text);
}

static void note_gap(dw_round *round, int64_t from_ms, dw_outage_cause cause)
{
    dw_save_outage(round->settings, (dw_outage){ from_ms, round->now_ms, cause });
    doubt_if_long(round, from_ms, round->now_ms);
}

void dw_watch_clock_at_start(dw_round *round)
{
    /* A restart does not cut the hour of doubt short. */
    for (unsigned i = 0; i < dw_settings_outages(round->settings)->len; i++) {
        const dw_outage *outage =
            &g_array_index(dw_settings_outages(round->settings), dw_outage, i);
        if (outage->cause == DW_OUTAGE_DOWN || outage->cause == DW_OUTAGE_CLOCK_JUMP)
            doubt_if_long(round, outage->from_ms, outage->to_ms);
    }
    /* Nothing starts during a shutdown's grace either. */
    dw_head *head = dw_txn_head(round->txn);
    int64_t down_since_ms =
        head->stopping_since_ms == DW_UNSET_MS ? head->seen_at_ms : head->stopping_since_ms;
    head->stopping_since_ms = DW_UNSET_MS;
    round->clock_watch->offset_ms = round->now_ms - round->mono_ms;
    if (down_since_ms != DW_UNSET_MS && down_since_ms < round->now_ms &&
        !dw_has_open_peer(round->peers))
        note_gap(round, down_since_ms, DW_OUTAGE_DOWN);
}

static void watch_for_jump(dw_round *round)
{
    int64_t offset_ms = round->now_ms - round->mono_ms;
    int64_t jump_ms = offset_ms - round->clock_watch->offset_ms;
    round->clock_watch->offset_ms = offset_ms;
    if (jump_ms <= -CLOCK_NOISE_MS)
        wake_deferred_jobs(round);
    if (jump_ms < JUMP_MIN_MS || round->options->clock->is_test)
        return;
    dw_log(DW_LOG_WARNING, "the clock jumped forward by %s, or the machine slept",
           dw_duration_format(jump_ms).text);
    note_gap(round, round->now_ms - jump_ms, DW_OUTAGE_CLOCK_JUMP);
}

/* The head has the latest time seen, so small jumps back add up, also across restarts. */
static void watch_for_jump_back(dw_round *round)
{
    dw_head *head = dw_txn_head(round->txn);
    if (head->seen_at_ms - round->now_ms <= DW_STEP_BACK_MAX_MS) {
        head->seen_at_ms = MAX(head->seen_at_ms, round->now_ms);
        return;
    }
    dw_log(DW_LOG_WARNING, "the clock stepped back from %s; repeating jobs go on from now",
           dw_instant_format(head->seen_at_ms).text);
    head->seen_at_ms = round->now_ms;
    head->is_rewinding = true;
    dw_txn_touch(round->txn);
    dw_clock_watch_forget_rewind(round->clock_watch);
    round->clock_watch->doubt_until_mono_ms = 0;
}

static void rewind_job(dw_round *round, dw_job *job)
{
    if (job && dw_job_is_live(job) && dw_schedule_kind_is_series(job->kind)) {
        dw_job_rewind(job, round->now_ms);
        dw_txn_put_job(round->txn, job);
    }
}

/* A run that waits for the wrong time would stand in the way of its series. */
static void rewind_run(dw_round *round, dw_run *run)
{
    if (!run || !dw_run_is_open(run))
        return;
    int64_t now_ms = round->now_ms;
    int64_t delay_ms = dw_run_step(run)->delay_ms;
    bool is_before_its_time = run->attempt == 0 && run->trigger == DW_TRIGGER_SCHEDULE &&
                              !run->parent_id && !run->item_counts &&
                              run->due_at_ms + run->jitter_ms - delay_ms > now_ms;
    if (run->is_heartbeat) {
        int64_t from_ms = is_before_its_time ? run->due_at_ms : now_ms;
        run->wake_at_ms = MIN(run->wake_at_ms, from_ms + run->spec->schedule.ping_within_ms);
    } else if (run->state == DW_RUN_RUNNING && run->lease_ttl_ms > 0) {
        run->attempt_started_at_ms = MIN(run->attempt_started_at_ms, now_ms);
        run->wake_at_ms = MIN(run->wake_at_ms, now_ms + run->lease_ttl_ms);
    } else if (dw_run_is_silent(run)) {
        run->wake_at_ms =
            MIN(run->wake_at_ms, now_ms + dw_run_step(run)->timeout_ms + DW_MINUTE_MS);
    } else if (dw_run_is_asleep(run) && !is_before_its_time) {
        run->resumed_at_ms = run->wake_at_ms = MIN(run->wake_at_ms, now_ms + delay_ms);
    } else if (run->state != DW_RUN_RUNNING && run->state != DW_RUN_WAITING &&
               !is_before_its_time) {
        run->resumed_at_ms = MIN(run->resumed_at_ms, now_ms);
        run->wake_at_ms = MIN(run->wake_at_ms, now_ms);
        run->holds_key = false;
    }
    dw_txn_put_run(round->txn, run);
    if (is_before_its_time && dw_schedule_kind_is_series(run->spec->schedule.kind))
        dw_end_run(round, run, DW_RUN_SKIPPED, DW_REASON_MISSED);
    rewind_job(round, dw_txn_job(round->txn, run->job_id));
}

static void rewind_share(dw_round *round)
{
    dw_clock_watch *watch = round->clock_watch;
    if (!watch->rewind_job_ids) {
        watch->rewind_run_ids = dw_index_find_runs(round->index, NULL, NULL);
        dw_index_list_sleepers(round->index, NULL, NULL, watch->rewind_run_ids);
        watch->rewind_job_ids = dw_ids_new();
        dw_index_list_series(round->index, watch->rewind_job_ids);
    }
    int end_work = dw_txn_share_end(round->txn, 1);
    while (watch->rewind_job_ids->len > 0 && dw_txn_is_within(round->txn, end_work))
        rewind_job(round, dw_txn_job(round->txn, dw_ids_pop(watch->rewind_job_ids)));
    while (watch->rewind_run_ids->len > 0 && dw_txn_is_within(round->txn, end_work))
        rewind_run(round, dw_txn_run(round->txn, dw_ids_pop(watch->rewind_run_ids)));

    if (watch->rewind_job_ids->len == 0 && watch->rewind_run_ids->len == 0) {
        dw_clock_watch_forget_rewind(watch);
        dw_txn_head(round->txn)->is_rewinding = false;
        dw_txn_touch(round->txn);
    }
}

static void watch_for_stop(dw_round *round)
{
    dw_head *head = dw_txn_head(round->txn);
    if (dw_round_starts_work(round))
        head->stopping_since_ms = DW_UNSET_MS;
    else if (dw_round_is_stopping(round) && head->stopping_since_ms == DW_UNSET_MS &&
             !dw_has_open_peer(round->peers))
        head->stopping_since_ms = round->now_ms;
}

void dw_watch_clock(dw_round *round)
{
    watch_for_stop(round);
    watch_for_jump(round);
    watch_for_jump_back(round);
    if (dw_txn_head(round->txn)->is_rewinding)
        rewind_share(round);
}
