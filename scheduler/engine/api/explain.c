#include "scheduler/engine/api/explain.h"

#include "scheduler/engine/api/follows.h"
#include "scheduler/engine/calls/calls.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/why_waiting.h"
#include "scheduler/model/story.h"
#include "scheduler/model/words.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#include <stdarg.h>

#define AT(ms) dw_instant_format(ms).text

G_GNUC_PRINTF(3, 4)
static dw_explanation say(dw_verdict verdict, const dw_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (dw_explanation){ verdict, detail, run ? dw_run_copy(run) : NULL, DW_UNSET_MS,
                             DW_NEVER_MS };
}

/* "the server was down from ... to ...", or NULL. */
static char *outage_at(const dw_round *round, int64_t at_ms)
{
    static const char *const causes[] = {
        [DW_OUTAGE_DOWN] = "the server was down",
        [DW_OUTAGE_CLOCK_JUMP] = "the clock jumped, or the machine slept,",
        [DW_OUTAGE_STORE] = "the store could not write",
        [DW_OUTAGE_RESTORE] = "the store, which was restored from a backup, has no record",
    };
    const dw_outage *outage = dw_settings_outage_at(round->settings, at_ms);
    return outage ? g_strdup_printf("%s from %s to %s", causes[outage->cause], AT(outage->from_ms),
                                    AT(outage->to_ms))
                  : NULL;
}

/* Why a due time was missed, or had expired. */
static char *cause_of_delay(const dw_round *round, const dw_job *job, const dw_run *record,
                            int64_t at_ms)
{
    if (at_ms < job->created_at_ms)
        return g_strdup_printf("The job was created later, at %s", AT(job->created_at_ms));
    g_autofree char *outage = outage_at(
        round, at_ms + record->jitter_ms + MAX(0, record->spec->schedule.ping_within_ms - 1));
    if (outage)
        return g_strdup_printf("At that time %s", outage);
    if (record->error)
        return g_strdup_printf("It could not start, as %s", record->error);
    if (record->reason == DW_REASON_MISSED)
        return g_strdup(
            "The server was up, but it was behind, or the job's pool was paused, shut down "
            "or at a limit");
    return g_strdup("The server was up; a pause, a limit or the lack of a worker can hold a run "
                    "back, and an edit can set a time that has passed");
}

static dw_explanation explain_skip(dw_round *round, const dw_job *job, const dw_run *record,
                                   int64_t at_ms)
{
    g_autofree char *why = dw_tell_skip(record);
    const dw_run *overlapped =
        record->overlapped_run_id ? dw_txn_run(round->txn, record->overlapped_run_id) : NULL;
    if (overlapped)
        return say(DW_VERDICT_SKIPPED, record, "It was skipped because %s: %s, due at %s.", why,
                   dw_run_name(overlapped).text, AT(overlapped->due_at_ms));
    if (record->reason != DW_REASON_MISSED && record->reason != DW_REASON_EXPIRED)
        return say(DW_VERDICT_SKIPPED, record, "It was skipped because %s.", why);
    g_autofree char *cause = cause_of_delay(round, job, record, at_ms);
    return say(DW_VERDICT_SKIPPED, record, "It was skipped because %s. %s.", why, cause);
}

static dw_explanation explain_heartbeat(const dw_job *job, const dw_run *run)
{
    if (run->state == DW_RUN_WAITING)
        return say(DW_VERDICT_WAITING, run, "It is waiting for a ping, until %s.",
                   AT(run->wake_at_ms));
    if (run->state == DW_RUN_RUNNING)
        return say(DW_VERDICT_RAN, run,
                   "A ping told of its start at %s, and it has until %s to end.",
                   AT(run->started_at_ms), AT(run->wake_at_ms));
    if (run->state == DW_RUN_SUCCEEDED)
        return say(DW_VERDICT_RAN, run, "A ping told of its success at %s.",
                   AT(run->finished_at_ms));
    g_autofree char *why = dw_tell_failure(run);
    if (job->pinged_at_ms == DW_UNSET_MS)
        return say(DW_VERDICT_RAN, run, "It failed: %s. The job has never been pinged.", why);
    return say(DW_VERDICT_RAN, run, "It failed: %s. The job's latest ping came at %s.", why,
               AT(job->pinged_at_ms));
}

static dw_explanation explain_run(dw_round *round, const dw_run *run)
{
    if (dw_run_is_open(run) && run->state != DW_RUN_RUNNING) {
        g_autofree char *reason = dw_why_run_waits(round, run);
        return say(DW_VERDICT_WAITING, run, "It is waiting: %s.", reason);
    }
    g_autofree char *why = dw_tell_failure(run);
    if (run->attempt == 0 && run->state == DW_RUN_FAILED)
        return say(DW_VERDICT_SKIPPED, run, "It was not started: %s.", why);
    if (run->started_at_ms == DW_UNSET_MS)
        return say(DW_VERDICT_CANCELLED, run, "Its run was cancelled at %s, before it started.",
                   AT(run->finished_at_ms));

    int64_t ready_at_ms = run->due_at_ms + run->jitter_ms;
    g_autofree char *outage = outage_at(round, ready_at_ms);
    g_autofree char *start =
        g_strdup_printf("It started at %s, %s late%s%s%s", AT(run->started_at_ms),
                        dw_duration_format(MAX(0, run->started_at_ms - ready_at_ms)).text,
                        run->trigger == DW_TRIGGER_BACKFILL ? " as a backfill" : "",
                        outage ? " because " : "", outage ?: "");
    if (dw_run_is_silent(run))
        return say(DW_VERDICT_RAN, run,
                   "%s, and may still be running, but its %s %s has been silent since %s. It stays "
                   "open until that is back, a cancel, or %s.",
                   start, run->agent ? "agent" : "node", run->agent ?: run->node,
                   AT(run->silent_since_ms), AT(run->wake_at_ms));
    if (dw_run_is_away(run))
        return say(DW_VERDICT_RAN, run,
                   "%s, and its receiver has taken it on. That has until %s to send a result.",
                   start, AT(run->wake_at_ms));
    if (run->state == DW_RUN_RUNNING)
        return say(DW_VERDICT_RAN, run, "%s, and is running on %s.", start, run->worker);
    if (run->state != DW_RUN_FAILED)
        return say(DW_VERDICT_RAN, run, "%s, and %s.", start,
                   run->state == DW_RUN_SUCCEEDED ? "succeeded" : "was cancelled");
    return say(DW_VERDICT_RAN, run, "%s, and failed after %s: %s.", start,
               dw_tell_count(run->attempt, "attempt").text, why);
}

/* The record's first due time from from_ms on, or DW_NEVER_MS. */
static int64_t first_covered(const dw_job *job, const dw_run *record, int64_t from_ms)
{
    if (from_ms <= record->due_at_ms)
        return record->due_at_ms;
    dw_schedule schedule = record->spec->schedule;
    /* A fixed delay has no grid to say where between its ends the due times lay. */
    if (schedule.kind == DW_SCHEDULE_FIXED_DELAY)
        return from_ms;
    schedule.anchor_ms = record->spec_id == job->spec_id && record->due_at_ms >= job->armed_at_ms &&
                                 job->anchor_ms <= record->due_at_ms
                             ? job->anchor_ms
                             : record->due_at_ms;
    int64_t due_at_ms = dw_schedule_next(&schedule, from_ms - 1);
    return due_at_ms <= record->through_ms ? due_at_ms : DW_NEVER_MS;
}

/* A backfill's run goes before the skip record that it leaves, and that before a manual run. */
static int standing_of(const dw_run *record)
{
    if (record->trigger != DW_TRIGGER_SCHEDULE && record->trigger != DW_TRIGGER_BACKFILL)
        return 1;
    return record->state == DW_RUN_SKIPPED ? 2 : 3;
}

static const dw_run *find_record(dw_round *round, const dw_job *job, int64_t from_ms,
                                 int64_t through_ms, int64_t *due_at_ms)
{
    const dw_run *best = NULL;
    *due_at_ms = through_ms;
    g_autoptr(GArray) ids = dw_txn_records(round->txn, job->id, from_ms, through_ms, false);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run *record = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (!record)
            continue;
        int64_t at_ms = first_covered(job, record, from_ms);
        if (at_ms > *due_at_ms ||
            (best && at_ms == *due_at_ms && standing_of(record) <= standing_of(best)))
            continue;
        best = record;
        *due_at_ms = at_ms;
    }
    return best;
}

/* The due times that the job has yet to handle. */
static dw_schedule schedule_ahead(const dw_job *job)
{
    dw_schedule schedule = dw_job_schedule(job);
    if (job->kind == DW_SCHEDULE_FIXED_DELAY) {
        schedule.kind = job->next_due_ms == DW_NEVER_MS ? DW_SCHEDULE_MANUAL : DW_SCHEDULE_ONCE;
        schedule.anchor_ms = job->next_due_ms;
    }
    return schedule;
}

static dw_explanation explain_not_due(const dw_job *job, int64_t at_ms, const char *why)
{
    dw_schedule schedule = schedule_ahead(job);
    int64_t previous_ms = dw_schedule_previous(&schedule, at_ms);
    int64_t next_ms = dw_schedule_next(&schedule, at_ms);
    if (job->next_due_ms == DW_NEVER_MS && next_ms > job->handled_ms)
        next_ms = DW_NEVER_MS;
    if ((job->next_due_ms == DW_NEVER_MS || previous_ms == DW_UNSET_MS) && job->handled_ms < at_ms)
        previous_ms = job->handled_ms;

    g_autoptr(GString) nearest = g_string_new(NULL);
    if (previous_ms != DW_UNSET_MS)
        g_string_append_printf(nearest, " The due time before it is %s.", AT(previous_ms));
    if (next_ms != DW_NEVER_MS)
        g_string_append_printf(nearest, " The due time after it is %s.", AT(next_ms));
    dw_explanation explanation = say(DW_VERDICT_NOT_DUE, NULL, "%s.%s", why, nearest->str);
    explanation.previous_due_ms = previous_ms;
    explanation.next_due_ms = next_ms;
    return explanation;
}

static dw_explanation explain_upcoming(const dw_job *job, int64_t due_at_ms)
{
    dw_schedule schedule = dw_job_schedule(job);
    g_autofree char *exception =
        dw_tell_exception(dw_schedule_excepting_calendar(&schedule, due_at_ms));
    g_autofree char *but = NULL;
    if (job->state == DW_JOB_PAUSED && due_at_ms + job->jitter_ms < job->resume_at_ms) {
        g_autofree char *pause = dw_tell_pause(job->resume_at_ms);
        but = g_strconcat(", but ", pause, NULL);
    } else if (dw_schedule_is_excepted(&schedule, due_at_ms)) {
        but = g_strconcat(", but will be skipped, as ", exception, NULL);
    }
    return say(DW_VERDICT_UPCOMING, NULL, "It is due at %s, which is still to come%s.",
               AT(due_at_ms), but ?: "");
}

static bool is_past_times(const dw_job *job, int64_t due_at_ms)
{
    dw_schedule schedule = schedule_ahead(job);
    if (job->next_due_ms == DW_NEVER_MS)
        return schedule.times > 0;
    /* What is skipped does not count, so this can only be known where nothing is meant to be. */
    return schedule.times > 0 && !dw_schedule_has_exceptions(&schedule) &&
           job->state == DW_JOB_ACTIVE &&
           job->runs_made + dw_schedule_count(&schedule, job->next_due_ms, due_at_ms) >
               schedule.times;
}

static dw_explanation explain_unhandled(dw_round *round, const dw_job *job, int64_t due_at_ms)
{
    if (job->state == DW_JOB_CANCELLED)
        return say(DW_VERDICT_CANCELLED, NULL, "The job was cancelled at %s.",
                   AT(job->ended_at_ms));
    if (is_past_times(job, due_at_ms)) {
        g_autofree char *why = g_strdup_printf(
            "The series ends after %s", dw_tell_count(job->spec->schedule.times, "run").text);
        return explain_not_due(job, due_at_ms, why);
    }
    if (due_at_ms > round->now_ms)
        return explain_upcoming(job, due_at_ms);
    g_autofree char *reason = dw_why_job_waits(round, job, due_at_ms);
    return say(DW_VERDICT_WAITING, NULL, "It is waiting: %s.", reason);
}

static dw_explanation explain_without_record(dw_round *round, const dw_job *job, int64_t at_ms,
                                             int64_t through_ms)
{
    dw_schedule schedule = schedule_ahead(job);
    int64_t due_at_ms = dw_schedule_next(&schedule, at_ms - 1);
    bool is_ahead = job->kind == DW_SCHEDULE_ONCE
                        ? job->next_due_ms != DW_NEVER_MS || job->handled_ms != due_at_ms
                        : due_at_ms > job->handled_ms &&
                              due_at_ms > dw_job_armed_after_ms(job, job->armed_at_ms);
    if (due_at_ms <= through_ms && is_ahead)
        return explain_unhandled(round, job, due_at_ms);
    if (through_ms < job->created_at_ms)
        return say(DW_VERDICT_NOT_CREATED, NULL, "The job was created later, at %s.",
                   AT(job->created_at_ms));
    if (at_ms <= job->forgotten_ms)
        return say(DW_VERDICT_FORGOTTEN, NULL, "The job's history through %s has been cleaned up.",
                   AT(job->forgotten_ms));
    if (job->state == DW_JOB_CANCELLED && at_ms > job->ended_at_ms)
        return explain_unhandled(round, job, at_ms);

    g_autofree char *why = NULL;
    if (through_ms < job->armed_at_ms)
        why = g_strdup_printf("The job was not due then, or was cancelled; its present schedule "
                              "only began at %s",
                              AT(job->armed_at_ms));
    else if (at_ms > schedule.until_ms)
        why = g_strdup_printf("The series ends at its `until`, %s", AT(schedule.until_ms));
    return explain_not_due(job, at_ms, why ?: "That is not one of the job's due times");
}

static dw_explanation explain(dw_round *round, const dw_job *job, int64_t at_ms, int64_t through_ms)
{
    int64_t due_at_ms = at_ms;
    const dw_run *record = dw_record_of_moved_time(round, job, at_ms)
                               ?: find_record(round, job, at_ms, through_ms, &due_at_ms);
    if (!record && dw_job_lacks_zone(job) && at_ms > job->handled_ms)
        return say(DW_VERDICT_WAITING, NULL, "The job waits for its time zone: %s.",
                   job->spec->fault);
    if (!record)
        return explain_without_record(round, job, at_ms, through_ms);
    if (record->state == DW_RUN_SKIPPED)
        return explain_skip(round, job, record, due_at_ms);
    return record->is_heartbeat && record->state != DW_RUN_CANCELLED
               ? explain_heartbeat(job, record)
               : explain_run(round, record);
}

/* A job knows its latest pause. Earlier ones have only left skips. */
static const char *tell_pause_at(dw_round *round, const dw_job *job, int64_t at_ms)
{
    int64_t end_ms = job->state == DW_JOB_PAUSED ? round->now_ms : job->unpaused_at_ms;
    if (job->paused_at_ms != DW_UNSET_MS && at_ms >= job->paused_at_ms && at_ms <= end_ms)
        return " The job was paused then.";
    g_autoptr(GArray) ids = dw_txn_records(round->txn, job->id, at_ms, at_ms, false);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run *record = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (record && record->reason == DW_REASON_PAUSED)
            return " The job was paused at the due times before and after it.";
    }
    return "";
}

static void add_pause(dw_round *round, const dw_job *job, int64_t at_ms, dw_explanation *said)
{
    g_autofree char *detail = said->detail;
    const dw_run *run = said->run;
    if (said->verdict == DW_VERDICT_NOT_DUE)
        said->detail = g_strconcat(detail, tell_pause_at(round, job, at_ms), NULL);
    else if (run && !run->held && run->held_until_ms > run->due_at_ms + run->jitter_ms)
        said->detail =
            g_strdup_printf("%s The job was paused until %s.", detail, AT(run->held_until_ms));
    else
        said->detail = g_steal_pointer(&detail);
}

dw_explanation dw_explain(dw_api *api, const dw_job *job, int64_t at_ms)
{
    return dw_explain_span(api, job, at_ms, at_ms % DW_SECOND_MS == 0 ? DW_SECOND_MS : 1);
}

dw_explanation dw_explain_span(dw_api *api, const dw_job *job, int64_t at_ms, int64_t span_ms)
{
    dw_explanation said = explain(api->round, job, at_ms, at_ms + span_ms - 1);
    if (said.verdict == DW_VERDICT_NOT_DUE && job->leaders && dw_job_is_live(job)) {
        dw_explanation_clear(&said);
        g_autofree char *why = dw_why_follower_waits(api, job);
        return say(DW_VERDICT_WAITING, NULL, "%s", why);
    }
    add_pause(api->round, job, at_ms, &said);
    bool was_cancelled =
        said.verdict == DW_VERDICT_CANCELLED || (said.run && said.run->state == DW_RUN_CANCELLED);
    if (was_cancelled && job->state == DW_JOB_CANCELLED && job->cancelled_by) {
        g_autofree char *detail = said.detail;
        /* A token's name has no spaces. */
        said.detail =
            g_strdup_printf("%s The job was cancelled by %s%s.", detail,
                            strchr(job->cancelled_by, ' ') ? "" : "the token ", job->cancelled_by);
    }
    return said;
}
