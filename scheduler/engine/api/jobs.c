#include "scheduler/engine/api/jobs.h"

#include "scheduler/engine/api/follows.h"
#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/calls/audit.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/followers.h"
#include "scheduler/engine/work/heartbeats.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/sweeps.h"
#include "scheduler/model/hidden.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/edits.h"
#include "scheduler/model/view/difference.h"
#include "scheduler/model/words.h"

dw_status dw_find_job(dw_api *api, const char *name, const dw_job **job, dw_error *err)
{
    const dw_job *found = dw_txn_job_named(api->round->txn, name);
    dw_visibility visibility = dw_job_visibility(api->actor->grant, found);
    if (visibility == DW_HIDDEN)
        return dw_refuse(err, DW_NOT_FOUND, "job_not_found", "there is no job \"%s\"", name);
    if (visibility == DW_FOR_OWNER)
        return dw_refuse_alert(err);
    if (found->is_alert)
        return dw_refuse(err, DW_CONFLICT, "job_is_alert",
                         "job \"%s\" carries an alert's runs; change it under /v1/alerts", name);
    *job = found;
    return DW_OK;
}

dw_status dw_find_job_by_id(dw_api *api, int64_t id, const dw_job **job, dw_error *err)
{
    const dw_job *found = dw_txn_job(api->round->txn, id);
    dw_visibility visibility = dw_job_visibility(api->actor->grant, found);
    if (visibility == DW_HIDDEN)
        return dw_refuse(err, DW_NOT_FOUND, "job_not_found", "the job has been erased");
    if (visibility == DW_FOR_OWNER)
        return dw_refuse_alert(err);
    *job = found;
    return DW_OK;
}

static dw_status try_verb(dw_api *api, const dw_job *seen, dw_verb verb, dw_error *err)
{
    dw_job *job = NULL;
    return seen ? dw_open_job(api, seen, verb, &job, err) : DW_OK;
}

dw_status dw_try_verb(dw_api *api, int64_t id, dw_verb verb, dw_error *err)
{
    return try_verb(api, dw_txn_job(api->round->txn, id), verb, err);
}

dw_status dw_try_verb_on_name(dw_api *api, const char *name, dw_error *err)
{
    DW_TRY(dw_grant_check_name(api->actor->grant, "ids", name, err));
    return try_verb(api, dw_txn_job_named(api->round->txn, name), DW_VERB_CHANGE, err);
}

dw_job_report dw_report_job(dw_api *api, const dw_job *job)
{
    /* A cancel's reply shows the attempt that goes on, though newer records may follow its run. */
    int64_t open_id =
        job->state == DW_JOB_CANCELLED ? dw_index_leading_run(api->round->index, job->id) : 0;
    int64_t run_id = open_id ?: job->last_run_id;
    const dw_run *last_run = run_id ? dw_txn_run(api->round->txn, run_id) : NULL;
    return (dw_job_report){ dw_job_copy(job), .last_run = last_run ? dw_run_copy(last_run) : NULL };
}

static void count_write(dw_api *api, dw_job *job)
{
    job->metrics = dw_job_reason_for_metrics(job);
    job->version++;
    job->updated_at_ms = api->round->now_ms;
    dw_txn_put_job(api->round->txn, job);
}

static dw_status check_conditions(const dw_job *job, const dw_put_options *options, dw_error *err)
{
    if (job && options->create_only)
        return dw_refuse(err, DW_CONFLICT, "id_taken",
                         "a job \"%s\" exists; pick another id, or replace it with PUT /v1/jobs/%s",
                         job->name, job->name);
    if (job && options->if_absent)
        return dw_fail(err, DW_STALE, "a job \"%s\" exists, and If-None-Match is *", job->name);
    if (!job && options->if_version)
        return dw_fail(err, DW_STALE, "there is no such job for If-Match to match");
    if (job && options->if_version > 0 && options->if_version != job->version)
        return dw_fail(err, DW_STALE, "job \"%s\" has changed: it is at version %" G_GINT64_FORMAT,
                       job->name, job->version);
    bool is_held_outside = job && options->set_name &&
                           g_strcmp0(job->set_name, options->set_name) &&
                           (job->set_name || dw_job_is_live(job));
    if (is_held_outside)
        return dw_refuse(err, DW_CONFLICT, "id_taken",
                         "the id \"%s\" is held by a job outside this set; pick another, or purge "
                         "that job",
                         job->name);
    return DW_OK;
}

static bool would_run_now(const dw_api *api, const dw_job *job, const dw_submission *submission,
                          const dw_edit *edit)
{
    bool is_paused = (job && job->state == DW_JOB_PAUSED) != edit->changes_pause;
    return edit->rearms && submission->spec->schedule.kind == DW_SCHEDULE_ONCE && !is_paused &&
           edit->anchor_ms <= api->round->now_ms;
}

static char *generate_name(dw_api *api, int64_t id)
{
    const char *prefix = api->actor->grant->prefix;
    return g_strconcat(prefix ?: "", dw_generated_job_name(id, dw_round_nonce(api->round)).text,
                       NULL);
}

static dw_job *create(dw_api *api, const char *name)
{
    int64_t id = dw_txn_head(api->round->txn)->next_job_id++;
    char *own_name = name ? g_strdup(name) : generate_name(api, id);
    return dw_txn_add_job(api->round->txn, dw_job_new(id, own_name, api->round->now_ms));
}

static void stop_scheduled_runs(dw_api *api, const dw_job *job)
{
    g_autoptr(GArray) ids = dw_index_open_runs(api->round->index, job->id);
    dw_prefetch_runs(api->round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(api->round->txn, dw_ids_at(ids, i));
        if (run && run->trigger == DW_TRIGGER_SCHEDULE)
            dw_stop_run(api->round, run, DW_STOP_AFTER_ATTEMPT);
    }
}

/* One due time makes one run, so a one-shot that is armed again for a time whose run was cancelled
 * gets that run back. */
static void restore_cancelled_run(dw_api *api, dw_job *job)
{
    if (job->kind != DW_SCHEDULE_ONCE || job->next_due_ms > job->high_water_ms)
        return;
    dw_run *run = dw_run_of_due_time(api->round, job, job->next_due_ms);
    if (run && run->stop == DW_STOP_AFTER_ATTEMPT)
        run->stop = DW_STOP_NONE;
    else if (!run || run->state != DW_RUN_CANCELLED ||
             !dw_run_restore(run, job, api->round->now_ms))
        return;
    job->next_due_ms = DW_NEVER_MS;
    job->last_run_id = run->id;
    run->held = job->state == DW_JOB_PAUSED;
    dw_txn_put_run(api->round->txn, run);
}

static void rearm(dw_api *api, dw_job *job, const dw_edit *edit, bool was_once)
{
    dw_job_revive(job, dw_index_catalog(api->round->index));
    /* With a due time, the job does not end along with the run that is cancelled here. */
    job->next_due_ms = DW_END_OF_TIME_MS;
    if (was_once)
        stop_scheduled_runs(api, job);
    dw_job_rearm(job, edit, api->round->now_ms);
    restore_cancelled_run(api, job);
}

/* A tenant's actions remain the tenant's when someone else edits the rest of the job. */
static void take_spec(dw_api *api, dw_job *job, dw_spec *spec)
{
    bool keeps_tenants_actions =
        job->spec && job->tenant_spec_id == job->spec_id && dw_spec_same_actions(job->spec, spec);
    dw_txn_add_spec(api->round->txn, spec);
    dw_job_take_spec(job, spec, dw_index_catalog(api->round->index));
    if (api->actor->grant->pools || keeps_tenants_actions)
        job->tenant_spec_id = spec->id;
}

static void apply_edit(dw_api *api, dw_job *job, const dw_submission *submission,
                       const dw_edit *edit, bool keeps_cancelled)
{
    bool was_once = job->spec && job->kind == DW_SCHEDULE_ONCE;
    bool was_heartbeat = job->ping_key != NULL;
    bool is_paused = submission->paused == DW_PAUSED_UNSTATED ? job->state == DW_JOB_PAUSED
                                                              : submission->paused == DW_PAUSED_YES;
    if (job->spec)
        dw_bring_up_to_date(api->round, job);
    if (job->spec && edit->rearms)
        dw_fire_despite_jitter(api->round, job);
    if (edit->changes_spec)
        take_spec(api, job, submission->spec);
    if (keeps_cancelled && edit->rearms) {
        dw_job_rearm(job, edit, api->round->now_ms);
        job->next_due_ms = DW_NEVER_MS;
    } else if (edit->rearms) {
        rearm(api, job, edit, was_once);
    } else if (job->state != DW_JOB_CANCELLED) {
        dw_job_follow_limits(job, dw_index_count_open_runs(api->round->index, job->id) > 0,
                             api->round->now_ms);
        if (job->next_due_ms != DW_NEVER_MS)
            dw_job_revive(job, dw_index_catalog(api->round->index));
    }
    if (was_heartbeat && !job->ping_key)
        dw_cancel_windows(api->round, job);
    if (dw_job_is_live(job) && is_paused != (job->state == DW_JOB_PAUSED))
        dw_set_job_paused(api->round, job, is_paused);
    dw_end_job_if_done(api->round, job, NULL);
}

static dw_status put(dw_api *api, const dw_job *seen, const dw_submission *submission,
                     const dw_put_options *options, dw_put_result *result, dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job_for_put(api, seen, submission, &job, err));
    DW_TRY(check_conditions(job, options, err));
    if (job)
        DW_TRY(dw_check_not_swept(api->round, job, job->kind == DW_SCHEDULE_ONCE, err));
    DW_TRY(dw_catalog_check(options->catalog ?: dw_index_catalog(api->round->index),
                            submission->spec, err));
    dw_edit_terms terms = { options->in_bulk, options->is_patch, api->round->now_ms };
    dw_edit edit = dw_plan_edit(job, submission, terms);
    if (edit.rearms && edit.anchor_ms >= DW_END_OF_TIME_MS)
        return dw_fail_at(err, submission->in_ms == DW_UNSET_MS ? "/every" : "/in",
                          "the first run would be past the year 2999");
    if (!options->in_bulk && would_run_now(api, job, submission, &edit))
        DW_TRY(dw_check_queue_room(api->round, &submission->spec->steps[0], err));

    dw_leaders leaders;
    bool follows = submission->spec->follows.count > 0 || (job && job->leaders);
    if (follows)
        DW_TRY(dw_find_leaders(api, job, &submission->spec->follows, options, &leaders, err));
    bool joins_set = options->set_name && !(job && job->set_name);
    bool changes = (follows && job && !dw_has_leaders(job, &leaders)) || edit.rearms ||
                   edit.changes_spec || edit.changes_pause || joins_set;
    *result = (dw_put_result){ changes ? DW_PUT_REPLACED : DW_PUT_UNCHANGED, job };
    if (!job)
        result->outcome = DW_PUT_CREATED;
    /* A full disk must not make a file of jobs stop the start, since clean-up needs it. */
    if (api->round->service != DW_SERVICE_CLOSED && (edit.rearms || edit.changes_spec))
        DW_TRY(dw_disk_check_room(api->round->disk, err));
    if (job && changes && options->dry_run && options->difference)
        dw_view_difference(options->difference, NULL, job, submission, terms, api->actor->grant);
    if (!changes || options->dry_run)
        return DW_OK;

    dw_schedule_kind kind =
        job && job->kind != DW_SCHEDULE_ONCE ? job->kind : submission->spec->schedule.kind;
    result->job = job = job ?: create(api, submission->name);
    dw_audit_job(api, result->outcome == DW_PUT_CREATED ? "job.create" : "job.change", job->name,
                 kind);
    if (joins_set)
        job->set_name = g_strdup(options->set_name);
    dw_leave_leaders(api->round, job);
    apply_edit(api, job, submission, &edit, options->is_patch && job->state == DW_JOB_CANCELLED);
    if (follows)
        dw_join_leaders(api, job, &leaders);
    count_write(api, job);
    return DW_OK;
}

/* A file of jobs cannot be told to try again at start-up, so a sweep in its way is finished. */
static const dw_job *job_to_put(dw_round *round, const char *name)
{
    dw_job *job = dw_txn_job_named(round->txn, name);
    if (!job || round->service != DW_SERVICE_CLOSED)
        return job;
    dw_finish_sweep(round, job);
    return dw_txn_job_named(round->txn, name);
}

dw_status dw_put_job(dw_api *api, const dw_submission *submission, const dw_put_options *options,
                     dw_put_result *result, dw_error *err)
{
    const dw_job *job = submission->name ? job_to_put(api->round, submission->name) : NULL;
    bool is_blind = !dw_grant_sees_credentials(api->actor->grant);
    if (!submission->has_hidden && !is_blind)
        return put(api, job, submission, options, result, err);

    /* First, so that no refusal tells of a job that is not the actor's. */
    DW_TRY(try_verb(api, job, DW_VERB_CHANGE, err));
    g_autoptr(dw_spec) spec = NULL;
    DW_TRY(dw_keep_hidden(submission->spec, job ? job->spec : NULL, is_blind, &spec, err));
    if (!is_blind)
        DW_TRY(dw_check_spec_size(spec, err));
    dw_submission whole = *submission;
    whole.spec = spec;
    return put(api, job, &whole, options, result, err);
}

static dw_status refuse_ended(const dw_job *job, dw_error *err)
{
    return dw_refuse(err, DW_CONFLICT, "job_ended", "job \"%s\" has already ended as %s", job->name,
                     dw_job_state_words[job->state]);
}

/* `cause` stands for the canceller if the server itself acts. */
static dw_status cancel(dw_api *api, dw_job *job, bool interrupt, const char *cause, dw_error *err)
{
    if (dw_job_is_live(job)) {
        dw_audit_job(api, "job.cancel", job->name, job->kind);
        g_free(job->cancelled_by);
        job->cancelled_by =
            g_strdup(dw_actor_is_server(api->actor) ? cause : api->actor->grant->name);
        dw_skip_arrears(api->round, job);
        if (job->state == DW_JOB_PAUSED)
            job->unpaused_at_ms = api->round->now_ms;
        job->state = DW_JOB_CANCELLED;
        job->next_due_ms = DW_NEVER_MS;
        job->ended_at_ms = api->round->now_ms;
        count_write(api, job);
    }
    if (job->state != DW_JOB_CANCELLED)
        return refuse_ended(job, err);
    dw_stop_runs(api->round, job, interrupt ? DW_STOP_NOW : DW_STOP_AFTER_ATTEMPT);
    return DW_OK;
}

dw_status dw_cancel_job(dw_api *api, const dw_job *seen, bool interrupt, dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job(api, seen, DW_VERB_CHANGE, &job, err));
    return cancel(api, job, interrupt, NULL, err);
}

static dw_status pause_or_resume(dw_api *api, const dw_job *seen, bool paused, int64_t until_ms,
                                 dw_error *err)
{
    dw_job *job = NULL;
    bool resumes = (!paused || until_ms != DW_NEVER_MS) && seen->state == DW_JOB_PAUSED;
    DW_TRY(dw_open_job(api, seen, resumes ? DW_VERB_RESUME : DW_VERB_CHANGE, &job, err));
    if (!dw_job_is_live(job))
        return refuse_ended(job, err);
    if (paused == (job->state == DW_JOB_PAUSED) && (!paused || until_ms == job->resume_at_ms))
        return DW_OK;
    dw_audit_job(api, paused ? "job.pause" : "job.resume", job->name, job->kind);
    dw_bring_up_to_date(api->round, job);
    if (dw_job_is_live(job) && paused != (job->state == DW_JOB_PAUSED))
        dw_set_job_paused(api->round, job, paused);
    job->resume_at_ms = until_ms;
    count_write(api, job);
    return DW_OK;
}

dw_status dw_pause_job(dw_api *api, const dw_job *seen, int64_t until_ms, dw_error *err)
{
    return pause_or_resume(api, seen, true, until_ms, err);
}

dw_status dw_resume_job(dw_api *api, const dw_job *seen, dw_error *err)
{
    return pause_or_resume(api, seen, false, DW_NEVER_MS, err);
}

dw_status dw_renew_ping_url(dw_api *api, const dw_job *seen, dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job(api, seen, DW_VERB_CHANGE, &job, err));
    if (!dw_spec_is_heartbeat(job->spec))
        return dw_refuse(err, DW_CONFLICT, "job_not_heartbeat",
                         "job \"%s\" is no heartbeat, and has no ping URL", job->name);
    dw_audit_job(api, "job.renew_ping", job->name, job->kind);
    dw_job_renew_ping_key(job);
    count_write(api, job);
    return DW_OK;
}

dw_status dw_drop_from_set(dw_api *api, const dw_job *seen, dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job(api, seen, DW_VERB_CHANGE, &job, err));
    g_autofree char *cause = g_strdup_printf("the file of the set %s", job->set_name);
    g_clear_pointer(&job->set_name, g_free);
    if (dw_job_is_live(job))
        return cancel(api, job, false, cause, err);
    count_write(api, job);
    return DW_OK;
}

dw_status dw_purge_job(dw_api *api, const dw_job *seen, dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job(api, seen, DW_VERB_CHANGE, &job, err));
    dw_audit_job(api, "job.purge", job->name, job->kind);
    dw_purge(api->round, job);
    return DW_OK;
}

dw_status dw_check_purged(dw_api *api, int64_t id, dw_error *err)
{
    if (!dw_settings_sweep(api->round->settings, id).erases &&
        !dw_settings_sweep_items(api->round->settings))
        return DW_OK;
    return dw_refuse(err, DW_UNAVAILABLE, "shutting_down",
                     "the server is shutting down; the purge goes on when one runs again");
}
