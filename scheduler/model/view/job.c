#include "scheduler/model/view/view.h"

#include "scheduler/model/follows.h"
#include "scheduler/model/hidden.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/policy_words.h"
#include "scheduler/model/words.h"
#include "scheduler/time/describe.h"

static void write_without_credentials(GString *out, const dw_spec *spec)
{
    json_auto_t *shown = dw_copy_hiding_credentials(spec->document);
    g_autoptr(GString) text = g_string_new(NULL);
    dw_json_tree(text, NULL, shown, dw_job_verbatim);
    dw_json_members(out, text->str);
}

static void write_as_sent(GString *out, const dw_job *job, const dw_grant *viewer)
{
    dw_json_string(out, "id", job->name);
    if (job->anchor_is_stated)
        dw_json_instant(out, "at", job->anchor_ms);
    if (dw_grant_sees_credentials(viewer))
        dw_json_members(out, job->spec->text);
    else
        write_without_credentials(out, job->spec);
}

void dw_view_job_definition(GString *out, const char *name, const dw_job *job,
                            const dw_grant *viewer)
{
    dw_json_open_object(out, name);
    write_as_sent(out, job, viewer);
    dw_json_close_object(out);
}

static void write_retry(GString *out, const dw_retry *retry)
{
    dw_json_open_object(out, "retry");
    dw_json_int(out, "attempts", retry->attempts);
    dw_json_duration(out, "backoff", retry->backoff_ms);
    dw_json_real(out, "factor", retry->factor);
    dw_json_duration(out, "max_backoff", retry->max_backoff_ms);
    dw_json_open_array(out, "statuses");
    for (size_t i = 0; i < retry->statuses.count; i++) {
        int item = retry->statuses.items[i];
        if (dw_is_status_class(item))
            dw_json_string(out, NULL, (char[]){ (char)('0' + item), 'x', 'x', '\0' });
        else
            dw_json_int(out, NULL, item);
    }
    dw_json_close_array(out);
    dw_json_close_object(out);
}

static void write_step_settings(GString *out, const dw_step *step, const char *pool)
{
    dw_json_string(out, "pool", pool);
    dw_json_string(out, "key", step->key);
    dw_json_duration(out, "timeout", step->timeout_ms);
    write_retry(out, &step->retry);
    dw_json_string(out, "on_interrupt", dw_interrupt_words[step->retry_on_interrupt]);
}

static void write_steps(GString *out, const dw_job *job)
{
    g_autofree char *joined = g_strjoin(",", job->pool, job->later_pools, NULL);
    g_auto(GStrv) pools = g_strsplit(joined, ",", 0);
    int pool_count = (int)g_strv_length(pools);
    dw_json_open_array(out, "steps");
    for (int i = 0; i < job->spec->step_count; i++) {
        dw_json_open_object(out, NULL);
        dw_json_string(out, "name", job->spec->steps[i].name);
        write_step_settings(out, &job->spec->steps[i], i < pool_count ? pools[i] : NULL);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

/* In a job with steps, the settings of a step are those of the first. */
static void write_effective(GString *out, const dw_job *job, int64_t keep_ms)
{
    const dw_spec *spec = job->spec;
    const dw_schedule *schedule = &spec->schedule;
    const char *mode = dw_mode_words[schedule->kind == DW_SCHEDULE_FIXED_DELAY];
    dw_json_open_object(out, "effective");
    write_step_settings(out, &spec->steps[0], job->pool);
    dw_json_int(out, "priority", spec->priority);
    dw_json_string(out, "mode", schedule->every_ms > 0 ? mode : NULL);
    dw_json_string(out, "timezone", schedule->zone ? dw_zone_name(schedule->zone) : NULL);
    dw_json_instant(out, "grid_at",
                    schedule->kind == DW_SCHEDULE_FIXED_RATE ? job->anchor_ms : DW_UNSET_MS);
    dw_json_int(out, "runs_counted", job->runs_made);
    dw_json_string(out, "missed", dw_missed_words[spec->missed]);
    dw_json_string(out, "overlap", dw_overlap_words[spec->overlap]);
    dw_json_duration(out, "keep", spec->keep_ms == DW_UNSET_MS ? keep_ms : spec->keep_ms);
    if (spec->has_steps)
        write_steps(out, job);
    else
        dw_json_null(out, "steps");
    dw_json_string(out, "fault", spec->fault);
    dw_json_close_object(out);
}

static void write_ping(GString *out, const dw_job *job, const dw_grant *viewer)
{
    g_autofree char *url = g_strconcat("ping/", job->ping_key, NULL);
    if (dw_grant_sees_credentials(viewer))
        dw_json_string(out, "ping", url);
    else
        dw_json_raw(out, "ping", "{\"hidden\":true}");
    dw_json_instant(out, "pinged_at", job->pinged_at_ms);
}

void dw_view_job(GString *out, const char *name, const dw_job_report *report,
                 const dw_grant *viewer, int64_t keep_ms, const dw_calendars *calendars)
{
    dw_job with_calendars = *report->job;
    with_calendars.calendars = calendars;
    const dw_job *job = &with_calendars;
    dw_schedule schedule = dw_job_schedule(job);
    g_autofree char *summary = dw_describe_timing(job->spec, &schedule);
    dw_json_open_object(out, name);
    write_as_sent(out, job, viewer);
    dw_json_string(out, "state", dw_job_state_words[job->state]);
    dw_json_string(out, "cancelled_by", job->state == DW_JOB_CANCELLED ? job->cancelled_by : NULL);
    dw_json_instant(out, "paused_until",
                    job->state == DW_JOB_PAUSED ? job->resume_at_ms : DW_NEVER_MS);
    if (dw_spec_is_heartbeat(job->spec))
        write_ping(out, job, viewer);
    dw_json_string(out, "summary", summary);
    dw_json_instant(out, "next_run_at", dw_job_next_run_at_ms(job));
    dw_view_run(out, "last_run", report->last_run, NULL);
    if (report->recent)
        dw_view_run_outlines(out, "recent", report->recent);
    dw_json_string(out, "set", job->set_name);
    dw_json_int(out, "version", job->version);
    dw_json_instant(out, "created_at", job->created_at_ms);
    dw_json_instant(out, "updated_at", job->updated_at_ms);
    write_effective(out, job, keep_ms);
    dw_json_close_object(out);
}
