#include "scheduler/model/alert.h"

#include <string.h>

#define JOB_PREFIX "alert~"

const char *const dw_event_words[] = {
    "failed", "recovered", "output", "succeeded", "skipped", "late",
    "paused", "failing",   "slow",   "silent",    NULL,
};

const dw_event dw_delay_events[] = {
    [DW_DELAY_LATE] = DW_EVENT_LATE,
    [DW_DELAY_FAILING] = DW_EVENT_FAILING,
    [DW_DELAY_SLOW] = DW_EVENT_SLOW,
    [DW_DELAY_SILENT] = DW_EVENT_SILENT,
};

void dw_alert_free(dw_alert *alert)
{
    g_free(alert->name);
    g_free(alert->text);
    g_clear_pointer(&alert->job_names, g_hash_table_unref);
    g_free(alert->prefix);
    g_free(alert->set_name);
    g_free(alert->pool);
    dw_spec_unref(alert->spec);
    g_free(alert);
}

/* `names` are joined by commas, and may be NULL. */
static bool is_among(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; at && (at = strstr(at, name)); at++) {
        if ((at == names || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    }
    return false;
}

bool dw_alert_watches(const dw_alert *alert, const dw_job *job)
{
    for (size_t i = 0; i < alert->spec->label_count; i++) {
        if (!dw_spec_has_label(job->spec, &alert->spec->labels[i]))
            return false;
    }
    return !job->is_alert &&
           (!alert->job_names || g_hash_table_contains(alert->job_names, job->name)) &&
           (!alert->prefix || g_str_has_prefix(job->name, alert->prefix)) &&
           (!alert->set_name || g_strcmp0(job->set_name, alert->set_name) == 0) &&
           (!alert->pool || g_str_equal(job->pool, alert->pool) ||
            is_among(job->later_pools, alert->pool));
}

bool dw_alert_has_reported(const dw_alert *alert, const dw_job *job)
{
    return is_among(job->reported_by, alert->name);
}

/* An alert that tells of no trouble still tells of a success after a failure. */
static bool awaits_recovery(const dw_alert *alert, const dw_job *job)
{
    return alert->events & DW_TROUBLE_EVENTS ? dw_alert_has_reported(alert, job) : job->is_failing;
}

dw_event dw_alert_pick_event(const dw_alert *alert, const dw_job *job, unsigned events)
{
    events &= alert->events;
    /* A one-shot has no further runs to wait for. */
    if (job->kind != DW_SCHEDULE_ONCE && job->failures_in_row + 1 < alert->after_failures)
        events &= ~(1U << DW_EVENT_FAILED | 1U << DW_EVENT_FAILING);
    if (events & 1U << DW_EVENT_RECOVERED && !awaits_recovery(alert, job))
        events &= ~(1U << DW_EVENT_RECOVERED);
    return events && dw_alert_watches(alert, job) ? (dw_event)g_bit_nth_lsf(events, -1) : DW_EVENTS;
}

bool dw_job_note_report(dw_job *job, const dw_alert *alert)
{
    if (dw_alert_has_reported(alert, job))
        return false;
    g_autofree char *earlier = job->reported_by;
    job->reported_by = g_strjoin(",", alert->name, earlier, NULL);
    return true;
}

char *dw_alert_job_name(const char *alert_name)
{
    return g_strconcat(JOB_PREFIX, alert_name, NULL);
}

const char *dw_alert_name_in(const char *job_name)
{
    return job_name + strlen(JOB_PREFIX);
}
