#include "scheduler/model/rules/edits.h"

#include "scheduler/model/rules/due_times.h"
#include "scheduler/model/rules/local_time.h"

#include <sodium.h>
#include <string.h>

/* Where the schedule starts if it is armed now. */
static dw_edit fresh_start(const dw_submission *submission, int64_t now_ms)
{
    const dw_schedule *schedule = &submission->spec->schedule;
    dw_edit edit = { .rearms = true,
                     .anchor_ms = DW_UNSET_MS,
                     .anchor_wall_ms = submission->at_wall_ms,
                     .anchor_is_stated = true };
    if (submission->at_ms != DW_UNSET_MS)
        edit.anchor_ms = submission->at_ms;
    else if (submission->in_ms != DW_UNSET_MS)
        edit.anchor_ms = now_ms + submission->in_ms;
    else {
        edit.anchor_is_stated = false;
        if (schedule->kind == DW_SCHEDULE_ONCE || schedule->every_ms > 0)
            edit.anchor_ms = now_ms + schedule->every_ms;
    }
    return edit;
}

/* A local time stays the same time, even if the zone's rules have changed since it was stored. It
 * reads back as an instant, and stays local when that is sent back. */
static bool names_local_anchor(const dw_job *job, const dw_submission *submission)
{
    bool is_same = submission->at_wall_ms == DW_NEVER_MS
                       ? submission->at_ms == job->anchor_ms
                       : submission->at_wall_ms == job->anchor_wall_ms;
    return is_same && job->anchor_is_stated && job->anchor_wall_ms != DW_NEVER_MS &&
           submission->spec->schedule.zone == job->spec->schedule.zone;
}

static dw_edit plan_schedule(const dw_job *job, const dw_submission *submission,
                             dw_edit_terms terms)
{
    dw_edit edit = fresh_start(submission, terms.now_ms);
    bool is_once = submission->spec->schedule.kind == DW_SCHEDULE_ONCE;
    bool has_in = submission->in_ms != DW_UNSET_MS;
    if (names_local_anchor(job, submission)) {
        edit.anchor_ms = job->anchor_ms;
        edit.anchor_wall_ms = job->anchor_wall_ms;
    }
    /* A new delay must not land on a due time that has had its run. */
    if (is_once && submission->at_ms == DW_UNSET_MS && edit.anchor_ms == job->handled_ms)
        edit.anchor_ms++;
    if (job->state == DW_JOB_CANCELLED && !terms.is_patch)
        return edit;
    if (has_in && is_once && !terms.in_bulk)
        return edit;

    bool keeps_anchor = edit.anchor_is_stated == job->anchor_is_stated;
    if (has_in && keeps_anchor && is_once == (job->kind == DW_SCHEDULE_ONCE))
        edit.anchor_ms = job->anchor_ms;
    if (edit.anchor_is_stated && edit.anchor_ms != job->anchor_ms)
        keeps_anchor = false;
    edit.rearms = !keeps_anchor || !dw_spec_same_timing(job->spec, submission->spec);
    return edit;
}

dw_edit dw_plan_edit(const dw_job *job, const dw_submission *submission, dw_edit_terms terms)
{
    dw_edit edit =
        job ? plan_schedule(job, submission, terms) : fresh_start(submission, terms.now_ms);
    bool is_paused = job && job->state == DW_JOB_PAUSED;
    bool will_be_live = edit.rearms || dw_job_is_live(job);
    edit.changes_spec = !job || !dw_spec_equal(job->spec, submission->spec);
    edit.changes_pause =
        will_be_live && submission->paused == (is_paused ? DW_PAUSED_NO : DW_PAUSED_YES);
    return edit;
}

dw_job dw_job_new(int64_t id, char *name, int64_t now_ms)
{
    return (dw_job){
        .id = id,
        .name = name,
        .state = DW_JOB_ACTIVE,
        .next_due_ms = DW_NEVER_MS,
        .anchor_wall_ms = DW_NEVER_MS,
        .due_wall_ms = DW_NEVER_MS,
        .handled_ms = DW_UNSET_MS,
        .high_water_ms = DW_UNSET_MS,
        .high_water_wall_ms = DW_UNSET_MS,
        .forgotten_ms = DW_UNSET_MS,
        .last_failure_ms = DW_UNSET_MS,
        .resume_at_ms = DW_NEVER_MS,
        .paused_at_ms = DW_UNSET_MS,
        .unpaused_at_ms = DW_UNSET_MS,
        .pinged_at_ms = DW_UNSET_MS,
        .last_success_ms = DW_UNSET_MS,
        .last_duration_ms = DW_UNSET_MS,
        .created_at_ms = now_ms,
        .ended_at_ms = DW_UNSET_MS,
    };
}

/* The same in every release and on every machine, so that a job's start never moves. */
static int64_t share_of_jitter(const char *name, int64_t jitter_ms)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES] = { 0 };
    guint64 hash = 0;
    if (jitter_ms == 0)
        return 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name), key);
    return (int64_t)(GUINT64_FROM_LE(hash) % (guint64)(jitter_ms + 1));
}

static char *join_later_pools(const dw_spec *spec, const dw_catalog *catalog)
{
    const char *names[DW_STEPS_MAX] = { 0 };
    for (int i = 1; i < spec->step_count; i++)
        names[i - 1] = dw_catalog_place(catalog, &spec->steps[i])->name;
    return names[0] ? g_strjoinv(",", (char **)names) : NULL;
}

static void place(dw_job *job, const dw_catalog *catalog)
{
    g_free(job->pool);
    job->pool = g_strdup(dw_catalog_place(catalog, &job->spec->steps[0])->name);
    g_free(job->later_pools);
    job->later_pools = join_later_pools(job->spec, catalog);
}

/* To learn whether a spec is still in use, the store reads all of its job's runs. An index spares
 * it that but slows each run, so only a job that is edited again and again gets one. */
#define VERSIONS_WITHOUT_INDEX 8

void dw_job_renew_ping_key(dw_job *job)
{
    unsigned char secret[DW_PING_KEY_LENGTH / 2];
    randombytes_buf(secret, sizeof secret);
    g_free(job->ping_key);
    job->ping_key = sodium_bin2hex(g_malloc(DW_PING_KEY_LENGTH + 1), DW_PING_KEY_LENGTH + 1, secret,
                                   sizeof secret);
}

void dw_job_take_spec(dw_job *job, dw_spec *spec, const dw_catalog *catalog)
{
    g_autoptr(dw_spec) earlier = job->spec;
    job->spec = dw_spec_ref(spec);
    if (!job->indexed_spec_id && spec->id != job->spec_id && job->version >= VERSIONS_WITHOUT_INDEX)
        job->indexed_spec_id = spec->id;
    job->spec_id = spec->id;
    job->kind = spec->schedule.kind;
    job->keep_ms = spec->keep_ms;
    job->jitter_ms = share_of_jitter(job->name, spec->jitter_ms);
    /* Its local times were those of another zone. */
    if (earlier && earlier->schedule.zone != spec->schedule.zone) {
        job->anchor_wall_ms = DW_NEVER_MS;
        job->high_water_wall_ms = DW_UNSET_MS;
        g_clear_pointer(&job->zone, g_free);
    }
    place(job, catalog);
    g_free(job->key);
    job->key = g_strdup(spec->steps[0].key);
    if (!dw_spec_is_heartbeat(spec))
        g_clear_pointer(&job->ping_key, g_free);
    else if (!job->ping_key)
        dw_job_renew_ping_key(job);
}

void dw_job_revive(dw_job *job, const dw_catalog *catalog)
{
    if (dw_job_is_live(job))
        return;
    job->state = DW_JOB_ACTIVE;
    job->ended_at_ms = DW_UNSET_MS;
    g_clear_pointer(&job->cancelled_by, g_free);
    /* It has not kept its pools from changing their kind meanwhile. */
    place(job, catalog);
}

void dw_job_rearm(dw_job *job, const dw_edit *edit, int64_t now_ms)
{
    const dw_schedule *schedule = &job->spec->schedule;
    job->anchor_ms = edit->anchor_ms;
    job->anchor_wall_ms = edit->anchor_wall_ms;
    if (job->anchor_wall_ms == DW_NEVER_MS && dw_schedule_keeps_local_time(schedule))
        job->anchor_wall_ms = dw_zone_wall(schedule->zone, job->anchor_ms);
    job->anchor_is_stated = edit->anchor_is_stated;
    job->armed_at_ms = now_ms;
    /* An early ping has handled a due time that lies ahead, and the new ones before it are owed. */
    if (job->pinged_at_ms != DW_UNSET_MS && job->pinged_at_ms < job->handled_ms)
        job->handled_ms = MIN(job->handled_ms, now_ms);
    job->runs_made = job->failures_in_row = 0;
    job->next_due_ms = job->kind == DW_SCHEDULE_ONCE ? job->anchor_ms : DW_NEVER_MS;
    if (dw_schedule_kind_is_series(job->kind))
        dw_job_go_on_from_now(job, now_ms);
    else
        dw_job_note_local_due(job);
    dw_job_follow_zone(job, now_ms);
}

void dw_job_follow_limits(dw_job *job, bool has_open_runs, int64_t now_ms)
{
    const dw_schedule *schedule = &job->spec->schedule;
    if (!dw_schedule_kind_is_series(job->kind))
        return;
    if (job->next_due_ms != DW_NEVER_MS) {
        bool is_spent = schedule->times > 0 && job->runs_made >= schedule->times;
        if (is_spent || job->next_due_ms > schedule->until_ms)
            job->next_due_ms = DW_NEVER_MS;
    } else if (job->kind != DW_SCHEDULE_FIXED_DELAY || !has_open_runs) {
        dw_job_go_on_from_now(job, now_ms);
        if (job->next_due_ms != DW_NEVER_MS)
            job->armed_at_ms = now_ms;
    }
}
