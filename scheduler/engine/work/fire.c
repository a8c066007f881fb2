#include "scheduler/engine/work/fire.h"

#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/after_restore.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/engine/work/pace.h"
#include "scheduler/model/follows.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/due_times.h"
#include "scheduler/model/rules/local_time.h"
#include "scheduler/model/story.h"

#include <inttypes.h>

/* A job that is further behind stays due, and goes on when its pool is next served. */
#define SPANS_IN_ONE_GO 64

/* A safeguard: the watch on tzdata wakes such a job as soon as its zone is back. */
#define ZONE_RETRY_MS DW_DAY_MS

/* About how long a turn takes to begin, on a database that is close. */
#define WAY_TO_TURN_MS 3

static bool stands_for(const dw_run *record, const dw_job *job, int64_t due_at_ms)
{
    if (record->trigger != DW_TRIGGER_SCHEDULE && record->trigger != DW_TRIGGER_BACKFILL)
        return false;
    int64_t shift_ms = dw_run_zone_shift_ms(record);
    if (record->due_at_ms + shift_ms <= due_at_ms && due_at_ms <= record->through_ms + shift_ms)
        return true;
    /* A record that new rules move onto no due time keeps the one that it was made for. */
    dw_schedule schedule = dw_job_schedule(job);
    return record->due_at_ms == due_at_ms &&
           !dw_schedule_is_due_at(&schedule, record->due_at_ms + shift_ms);
}

static dw_run *find_record(dw_round *round, const dw_job *job, int64_t due_at_ms, bool runs_only)
{
    int64_t shift_ms = dw_job_zone_shift_ms(job);
    g_autoptr(GArray) ids =
        dw_txn_records(round->txn, job->id, due_at_ms - shift_ms, due_at_ms + shift_ms, runs_only);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *record = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (record && stands_for(record, job, due_at_ms))
            return record;
    }
    return NULL;
}

dw_run *dw_run_of_due_time(dw_round *round, const dw_job *job, int64_t due_at_ms)
{
    return find_record(round, job, due_at_ms, true);
}

const dw_run *dw_record_of_moved_time(dw_round *round, const dw_job *job, int64_t at_ms)
{
    dw_schedule schedule = dw_job_schedule(job);
    if (dw_job_zone_shift_ms(job) == 0 || !dw_schedule_is_due_at(&schedule, at_ms))
        return NULL;
    return find_record(round, job, at_ms, true) ?: find_record(round, job, at_ms, false);
}

static bool continues(const dw_run *record, const dw_job *job, const dw_span *span,
                      const char *error)
{
    return record->state == DW_RUN_SKIPPED && record->reason == span->skip &&
           (span->skip != DW_REASON_EXCEPTED || g_strcmp0(record->error, error) == 0) &&
           record->trigger == DW_TRIGGER_SCHEDULE && record->spec_id == job->spec_id &&
           record->through_ms == job->handled_ms && record->due_at_ms >= job->armed_at_ms &&
           job->kind != DW_SCHEDULE_ONCE && dw_run_zone_shift_ms(record) == 0;
}

static const dw_run *record_skip(dw_round *round, dw_job *job, const dw_span *span)
{
    dw_run *last = job->last_run_id ? dw_txn_run(round->txn, job->last_run_id) : NULL;
    /* The record has to name its calendar, since that may change or go. */
    g_autofree char *error = span->calendar ? dw_tell_exception(span->calendar) : NULL;
    if (last && continues(last, job, span, error)) {
        last->through_ms = span->through_ms;
        last->count += span->count;
        last->finished_at_ms = round->now_ms;
        dw_txn_put_run(round->txn, last);
        dw_note_run_ended(round, job, last, NULL);
        return last;
    }
    dw_run record = dw_run_new(job, DW_TRIGGER_SCHEDULE, span->due_at_ms);
    record.through_ms = span->through_ms;
    record.count = span->count;
    record.error = g_steal_pointer(&error);
    if (span->skip == DW_REASON_OVERLAP)
        record.overlapped_run_id = dw_index_leading_run(round->index, job->id);
    dw_run_finish(&record, DW_RUN_SKIPPED, span->skip, round->now_ms);
    const dw_run *added = dw_add_record(round, job, record);
    dw_note_run_ended(round, job, added, NULL);
    return added;
}

/* Fails the job's open runs if all that they wait for is a retry of their first step. */
static bool supersede(dw_round *round, int64_t job_id)
{
    const dw_job_runs *runs = dw_index_job_runs(round->index, job_id);
    if (dw_index_count_sleepers(round->index, job_id) > 0 || runs->running > 0 ||
        runs->held.length > 0)
        return false;
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    for (const GList *link = runs->moving.head; link; link = link->next) {
        const dw_run_entry *entry = link->data;
        dw_run *run = entry->state == DW_RUN_RETRYING ? dw_txn_run(round->txn, entry->id) : NULL;
        if (!run || run->step > 1)
            return false;
        g_ptr_array_add(failing, run);
    }
    for (unsigned i = 0; i < failing->len; i++)
        dw_end_run(round, g_ptr_array_index(failing, i), DW_RUN_FAILED, DW_REASON_SUPERSEDED);
    return true;
}

static bool is_replaceable(const dw_run_entry *entry, const void *context G_GNUC_UNUSED)
{
    return !entry->is_backfill && (!entry->is_owed || entry->state == DW_RUN_RUNNING);
}

static void replace(dw_round *round, const dw_job *job)
{
    g_autoptr(GArray) ids =
        dw_index_first_runs(round->index, job->id, G_MAXUINT, is_replaceable, NULL);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (!run)
            continue;
        /* Its last attempt failed, and a cancel would hide that from alerts and counts. */
        if (run->state == DW_RUN_RETRYING)
            dw_end_run(round, run, DW_RUN_FAILED, DW_REASON_SUPERSEDED);
        else
            dw_stop_run(round, run, DW_STOP_NOW);
    }
}

/* Runs that may overlap would all start together once their pool let them. A job that skips what it
 * has missed, as under cron, drops those that could not start when a newer due time comes. */
static void skip_stale_runs(dw_round *round, const dw_job_runs *runs)
{
    g_autoptr(GArray) ids = dw_ids_new();
    for (const GList *link = runs ? runs->moving.head : NULL; link; link = link->next) {
        const dw_run_entry *entry = link->data;
        if (entry->order_ms >= round->now_ms - DW_MISSED_AGE_MS)
            break;
        if (entry->attempt == 0 && entry->is_plain_due_time && !entry->has_items)
            g_array_append_val(ids, entry->id);
    }
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run)
            dw_end_run(round, run, DW_RUN_SKIPPED, DW_REASON_MISSED);
    }
}

/* Makes way for a new run by the job's `overlap`, or says why there will be none. */
static dw_reason meet_overlap(dw_round *round, const dw_job *job, bool catches_up)
{
    int64_t open = dw_index_count_open_runs(round->index, job->id);
    if (open == 0 || job->kind == DW_SCHEDULE_ONCE || job->kind == DW_SCHEDULE_FIXED_DELAY)
        return DW_REASON_NONE;
    /* A second catch-up may queue behind the first, but no third. */
    if (catches_up)
        return open < INT64_C(2) * DW_BACKLOG_MAX ? DW_REASON_NONE : DW_REASON_MISSED;

    bool has_way = true;
    if (job->spec->overlap == DW_OVERLAP_SKIP)
        has_way = supersede(round, job->id);
    else if (job->spec->overlap == DW_OVERLAP_QUEUE_ONE)
        has_way = open < 2;
    else if (job->spec->overlap == DW_OVERLAP_QUEUE_ALL)
        has_way = open <= DW_BACKLOG_MAX;
    else if (job->spec->overlap == DW_OVERLAP_REPLACE)
        replace(round, job);
    else if (job->spec->missed == DW_MISSED_SKIP)
        skip_stale_runs(round, dw_index_job_runs(round->index, job->id));
    /* A superseded run may have been the failure that pauses it. */
    if (job->state == DW_JOB_PAUSED)
        return DW_REASON_PAUSED;
    return has_way ? DW_REASON_NONE : DW_REASON_OVERLAP;
}

static void handle_span(dw_round *round, dw_job *job, dw_span span, bool catches_up)
{
    if (dw_job_waits_for_zone(job))
        return;
    /* A due time may come again after a step back of the clock, or under new rules of its zone. */
    bool came_before = span.count == 1 && dw_job_may_have_handled(job, span.due_at_ms);
    const dw_run *record = came_before ? dw_run_of_due_time(round, job, span.due_at_ms) : NULL;
    if (!record && span.skip == DW_REASON_NONE)
        span.skip = meet_overlap(round, job, catches_up);

    bool makes_run = !record && span.skip == DW_REASON_NONE;
    if (makes_run) {
        dw_run run = dw_run_new(job, DW_TRIGGER_SCHEDULE, span.due_at_ms);
        run.in_order |= catches_up;
        run.is_owed = catches_up;
        record = dw_add_record(round, job, run);
    } else if (!record) {
        record = record_skip(round, job, &span);
    }
    dw_job_pass(job, &span, makes_run, round->now_ms);
    dw_end_job_if_done(round, job, record);
    if (makes_run)
        dw_fail_if_restored(round, job, record->id);
}

static void fire_follower(dw_round *round, dw_job *job)
{
    dw_reason skip =
        job->state == DW_JOB_PAUSED ? DW_REASON_PAUSED : meet_overlap(round, job, false);
    dw_run record = dw_run_new(job, DW_TRIGGER_FOLLOWS, round->now_ms);
    record.is_owed = false;
    if (skip == DW_REASON_OVERLAP)
        record.overlapped_run_id = dw_index_leading_run(round->index, job->id);
    if (skip != DW_REASON_NONE)
        dw_run_finish(&record, DW_RUN_SKIPPED, skip, round->now_ms);
    const dw_run *added = dw_add_record(round, job, record);
    if (skip != DW_REASON_NONE)
        dw_note_run_ended(round, job, added, NULL);
}

void dw_act_on_outcomes(dw_round *round)
{
    for (int64_t id; (id = dw_take_due_follower(round));) {
        dw_job *job = dw_txn_job(round->txn, id);
        if (!job || !dw_job_is_live(job))
            continue;
        dw_leaders leaders = dw_leaders_of(job);
        if (dw_are_all_met(&leaders))
            fire_follower(round, job);
    }
    dw_raise_alerts(round);
}

static bool is_due(const dw_round *round, const dw_job *job)
{
    return dw_job_wake_at_ms(job) <= round->now_ms && !dw_job_waits_for_zone(job);
}

/* Handles the next due time as if it had only just come. */
static void handle_on_time(dw_round *round, dw_job *job)
{
    dw_arrears on_time = dw_job_arrears(job, dw_job_wake_at_ms(job));
    handle_span(round, job, dw_job_next_span(job, &on_time, dw_round_keep_ms(round, job)), false);
}

void dw_follow_zone(dw_round *round, dw_job *job)
{
    bool was_late = dw_job_wake_at_ms(job) < round->now_ms - DW_MISSED_AGE_MS;
    if (!dw_job_follow_zone(job, round->now_ms))
        return;
    dw_end_job_if_done(round, job, NULL);
    /* A due time that new rules move into the past has not been missed. */
    if (!was_late && dw_job_wake_at_ms(job) < round->now_ms - DW_MISSED_AGE_MS)
        handle_on_time(round, job);
}

static bool is_full(const dw_pool_entry *pool)
{
    return pool->unstarted >= pool->settings->queue_capacity;
}

static void fire(dw_round *round, dw_job *job, const dw_pool_entry *pool)
{
    dw_arrears arrears = dw_job_arrears(job, round->now_ms);
    int64_t keep_ms = dw_round_keep_ms(round, job);
    for (int i = 0; i < SPANS_IN_ONE_GO && is_due(round, job) && !is_full(pool); i++)
        handle_span(round, job, dw_job_next_span(job, &arrears, keep_ms), arrears.catches_up);
}

static void skip_through(dw_round *round, dw_job *job, int64_t through_ms)
{
    dw_reason skip = job->state == DW_JOB_PAUSED ? DW_REASON_PAUSED : DW_REASON_MISSED;
    handle_span(round, job, dw_job_span_through(job, through_ms, skip), false);
}

/* The pause ends at its own time, even if the server was down then. A set that has lost its file
 * stays paused. */
static void end_pause_if_over(dw_round *round, dw_job *job)
{
    if (job->state != DW_JOB_PAUSED || job->resume_at_ms > round->now_ms)
        return;
    if (dw_job_wake_at_ms(job) < job->resume_at_ms)
        skip_through(round, job, job->resume_at_ms - job->jitter_ms - 1);
    const dw_set_source *source =
        job->set_name ? g_tree_lookup(dw_settings_set_sources(round->settings), job->set_name)
                      : NULL;
    if (dw_job_is_live(job))
        dw_set_job_paused(round, job, source && source->state == DW_SOURCE_LOST);
}

void dw_bring_up_to_date(dw_round *round, dw_job *job)
{
    dw_follow_zone(round, job);
    end_pause_if_over(round, job);
    if (!dw_schedule_kind_is_series(job->kind) || !is_due(round, job))
        return;
    dw_arrears arrears = dw_job_arrears(job, round->now_ms);
    int64_t keep_ms = dw_round_keep_ms(round, job);
    for (int i = 0; is_due(round, job); i++) {
        dw_span span = i < SPANS_IN_ONE_GO ? dw_job_next_span(job, &arrears, keep_ms)
                                           : dw_job_next_broad_span(job, &arrears, keep_ms);
        handle_span(round, job, span, arrears.catches_up);
    }
}

dw_run *dw_fire_early(dw_round *round, dw_job *job)
{
    int64_t due_at_ms = job->next_due_ms;
    dw_arrears on_time = dw_job_arrears(job, due_at_ms);
    dw_span span = dw_job_next_span(job, &on_time, dw_round_keep_ms(round, job));
    if (span.skip != DW_REASON_NONE)
        return NULL;
    handle_span(round, job, span, false);
    dw_run *run = job->last_run_id ? dw_txn_run(round->txn, job->last_run_id) : NULL;
    return run && run->due_at_ms == due_at_ms && dw_run_is_open(run) ? run : NULL;
}

void dw_fire_despite_jitter(dw_round *round, dw_job *job)
{
    if (!dw_schedule_kind_is_series(job->kind))
        return;
    for (int i = 0; i < SPANS_IN_ONE_GO && job->next_due_ms <= round->now_ms; i++)
        handle_on_time(round, job);
    if (job->next_due_ms <= round->now_ms)
        skip_through(round, job, round->now_ms);
}

void dw_skip_arrears(dw_round *round, dw_job *job)
{
    bool is_behind = dw_job_wake_at_ms(job) < round->now_ms - DW_CATCH_UP_AGE_MS;
    if (dw_schedule_kind_is_series(job->kind) && is_behind)
        skip_through(round, job, round->now_ms - job->jitter_ms);
}

bool dw_can_admit(const dw_round *round, const dw_pool_entry *pool)
{
    const dw_job_entry *first = dw_index_first_due(pool);
    if (!first || !pool->settings || !dw_round_starts_work(round) || is_full(pool) ||
        !dw_disk_has_room_for_run(round->disk, pool))
        return false;
    return dw_pool_takes_work(pool->settings) ||
           (pool->settings->state != DW_POOL_STOPPED &&
            first->timer.due_at_ms <= pool->settings->shut_at_ms);
}

static void prefetch_first_due(dw_round *round, dw_pool_entry *pool, int64_t count)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    dw_heap_list_first(&pool->due_jobs,
                       MIN(count, pool->settings->queue_capacity - pool->unstarted), due);
    for (unsigned i = 0; i < due->len; i++)
        dw_prefetch(round->txn,
                    dw_row_of(DW_ROW_JOB, DW_OWNER(due->pdata[i], dw_job_entry, due)->item.id));
}

void dw_admit_next(dw_round *round, dw_pool_entry *pool)
{
    int64_t id = dw_index_first_due(pool)->item.id;
    if (dw_txn_prefetches(round->txn) && !dw_is_prefetched(round->txn, dw_row_of(DW_ROW_JOB, id)))
        prefetch_first_due(round, pool, DW_ADMISSION_SHARE / 2);
    dw_job *job = dw_txn_job(round->txn, id);
    int64_t doubt_ms = dw_clock_doubt_ms(round);
    if (job) {
        dw_follow_zone(round, job);
        end_pause_if_over(round, job);
    }
    if (!job)
        dw_index_erase_job(round->index, id);
    else if (dw_job_waits_for_zone(job))
        dw_index_defer_job(round->index, id, round->now_ms + ZONE_RETRY_MS);
    else if (!is_due(round, job) || !g_str_equal(dw_job_admitting_pool(job), pool->name))
        dw_index_apply_job(round->index, job);
    else if (doubt_ms > 0 && job->spec->schedule.until_ms < round->now_ms)
        dw_defer_while_in_doubt(round, id);
    else
        fire(round, job, pool);
}

void dw_prefetch_due_jobs(dw_round *round)
{
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        dw_pool_entry *pool = link->data;
        if (dw_can_admit(round, pool))
            g_ptr_array_add(busy, pool);
    }
    for (unsigned i = 0; i < busy->len; i++) {
        dw_pool_entry *pool = busy->pdata[i];
        int share = DW_ADMISSION_SHARE;
        /* A run that is left in the queue shows that only results make room. */
        if (dw_admits_on_demand(round, pool))
            share =
                pool->queued > 0 ? (int)dw_workers_results(round->workers)->len : DW_PHASE_SHARE;
        prefetch_first_due(round, pool, MIN(share, DW_PHASE_SHARE) / busy->len + 1);
    }
}

void dw_prefetch_coming_jobs(dw_round *round)
{
    g_autoptr(GArray) ids = dw_ids_new();
    dw_index_peek_jobs(round->index, round->now_ms + WAY_TO_TURN_MS, DW_ADMISSION_SHARE, ids);
    for (unsigned i = 0; i < ids->len; i++)
        dw_prefetch(round->txn, dw_row_of(DW_ROW_JOB, dw_ids_at(ids, i)));
}

dw_status dw_check_queue_room(dw_round *round, const dw_step *step, dw_error *err)
{
    const dw_pool *settings = dw_catalog_place(dw_index_catalog(round->index), step);
    const dw_pool_entry *pool = dw_index_find_pool(round->index, settings->name);
    /* Due jobs are about to enter the queue, but those that find a free worker pass right on. */
    bool passes_on = dw_pool_entry_starts_runs(pool) && !dw_pool_is_leased_from(settings);
    int64_t free_workers = passes_on ? settings->max - pool->running : 0;
    int64_t waiting = pool->unstarted + MAX(0, pool->due_jobs.length - MAX(0, free_workers));
    if (waiting < settings->queue_capacity)
        return DW_OK;
    dw_workers_of(round->workers, pool->name)->rejected++;
    return dw_refuse(err, DW_OVERLOADED, "queue_full",
                     "pool \"%s\" is full: %" PRId64 " running of %d, %" PRId64
                     " queued of a queue_capacity of %" PRId64
                     "; try again soon, give the job an `at` or `in`, or enlarge the pool",
                     pool->name, pool->running, settings->max, waiting, settings->queue_capacity);
}
