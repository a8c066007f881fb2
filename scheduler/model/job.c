#include "scheduler/model/job.h"

dw_job *dw_job_copy(const dw_job *job)
{
    dw_job *copy = g_memdup2(job, sizeof *job);
    copy->name = g_strdup(job->name);
    copy->spec = job->spec ? dw_spec_ref(job->spec) : NULL;
    copy->set_name = g_strdup(job->set_name);
    copy->pool = g_strdup(job->pool);
    copy->later_pools = g_strdup(job->later_pools);
    copy->key = g_strdup(job->key);
    copy->folded_into = g_strdup(job->folded_into);
    copy->zone = g_strdup(job->zone);
    copy->cancelled_by = g_strdup(job->cancelled_by);
    copy->reported_by = g_strdup(job->reported_by);
    copy->ping_key = g_strdup(job->ping_key);
    copy->leaders = g_strdup(job->leaders);
    copy->followers = g_strdup(job->followers);
    copy->calendars = NULL;
    return copy;
}

void dw_job_clear(dw_job *job)
{
    g_free(job->name);
    g_clear_pointer(&job->spec, dw_spec_unref);
    g_free(job->set_name);
    g_free(job->pool);
    g_free(job->later_pools);
    g_free(job->key);
    g_free(job->folded_into);
    g_free(job->zone);
    g_free(job->cancelled_by);
    g_free(job->reported_by);
    g_free(job->ping_key);
    g_free(job->leaders);
    g_free(job->followers);
}

void dw_job_free(dw_job *job)
{
    if (job)
        dw_job_clear(job);
    g_free(job);
}

bool dw_job_is_live(const dw_job *job)
{
    return job->state == DW_JOB_ACTIVE || job->state == DW_JOB_PAUSED;
}

bool dw_job_lacks_zone(const dw_job *job)
{
    return job->zone && job->spec->fault &&
           (job->kind == DW_SCHEDULE_CRON || job->kind == DW_SCHEDULE_FIXED_RATE) &&
           dw_schedule_zone(&job->spec->schedule) == dw_zone_utc();
}

bool dw_job_waits_for_zone(const dw_job *job)
{
    return dw_job_lacks_zone(job) && job->handled_ms == job->next_due_ms;
}

dw_schedule dw_job_schedule(const dw_job *job)
{
    dw_schedule schedule = job->spec->schedule;
    schedule.anchor_ms = job->anchor_ms;
    dw_follow_calendars(&schedule, job->calendars, job->spec->labels, job->spec->label_count);
    return schedule;
}

int64_t dw_job_armed_after_ms(const dw_job *job, int64_t at_ms)
{
    return job->anchor_ms == at_ms ? at_ms - 1 : at_ms;
}

int64_t dw_job_wake_at_ms(const dw_job *job)
{
    /* A paused series still wakes, to record what it skips. */
    bool waits_for_resume = job->state == DW_JOB_PAUSED && job->kind == DW_SCHEDULE_ONCE;
    if (!dw_job_is_live(job) || waits_for_resume || job->next_due_ms == DW_NEVER_MS)
        return DW_NEVER_MS;
    return job->next_due_ms + job->jitter_ms;
}

int64_t dw_job_timer_at_ms(const dw_job *job)
{
    return MIN(dw_job_wake_at_ms(job),
               job->state == DW_JOB_PAUSED ? job->resume_at_ms : DW_NEVER_MS);
}

const char *dw_job_admitting_pool(const dw_job *job)
{
    bool needs_no_room = (job->kind != DW_SCHEDULE_ONCE && job->ping_key) ||
                         (job->state == DW_JOB_PAUSED && job->resume_at_ms != DW_NEVER_MS);
    return needs_no_room ? "alerts" : job->pool;
}

dw_job_metrics dw_job_reason_for_metrics(const dw_job *job)
{
    if (job->state == DW_JOB_CANCELLED)
        return DW_NO_METRICS;
    if (job->spec->states_metrics)
        return job->spec->has_metrics ? DW_METRICS_ASKED_FOR : DW_NO_METRICS;
    return job->set_name && job->kind != DW_SCHEDULE_ONCE ? DW_METRICS_BY_SET : DW_NO_METRICS;
}

int64_t dw_job_next_run_at_ms(const dw_job *job)
{
    if (job->state != DW_JOB_ACTIVE || job->next_due_ms == DW_NEVER_MS)
        return DW_NEVER_MS;
    if (!job->spec)
        return job->told_next_run_at_ms;
    if (dw_job_lacks_zone(job))
        return dw_job_waits_for_zone(job) ? DW_NEVER_MS : dw_job_wake_at_ms(job);
    dw_schedule schedule = dw_job_schedule(job);
    int64_t due_at_ms = job->next_due_ms;
    if (job->kind == DW_SCHEDULE_FIXED_DELAY)
        schedule.anchor_ms = due_at_ms;
    if (dw_schedule_is_excepted(&schedule, due_at_ms))
        due_at_ms = dw_schedule_next_kept(&schedule, due_at_ms);
    return due_at_ms == DW_NEVER_MS ? DW_NEVER_MS : due_at_ms + job->jitter_ms;
}
