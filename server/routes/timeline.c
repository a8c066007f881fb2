/* The runs of the last day and the starts of the next, for each repeating job. */
#include "scheduler/model/follows.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/words.h"
#include "server/routes/filters.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

/* Each way. It is enough for a job that runs every five minutes. */
#define TIMES_MAX 300

typedef struct {
    dw_request *request;
    const dw_calendars *calendars;
    int64_t now_ms;
} timeline;

static void write_run(GString *out, const dw_run *run)
{
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", dw_run_name(run).text);
    dw_json_string(out, "state", dw_run_state_words[run->state]);
    dw_json_instant(out, "due_at", run->due_at_ms);
    dw_json_instant(out, "started_at", run->started_at_ms);
    dw_json_instant(out, "finished_at", run->finished_at_ms);
    dw_json_close_object(out);
}

static void write_past(GString *out, const GPtrArray *runs, int64_t from_ms)
{
    guint written = 0;
    dw_json_open_array(out, "runs");
    for (guint i = 0; i < runs->len; i++) {
        const dw_run *run = runs->pdata[i];
        /* The newest is there in any case, as it tells how long a rare job takes. */
        if (i == 0 || dw_run_is_open(run) || run->finished_at_ms >= from_ms) {
            write_run(out, run);
            written++;
        }
    }
    dw_json_close_array(out);
    dw_json_bool(out, "has_earlier", written == TIMES_MAX);
}

static void write_future(GString *out, const dw_job *job, int64_t until_ms)
{
    dw_schedule schedule = dw_job_schedule(job);
    int64_t left = schedule.times > 0 ? schedule.times - job->runs_made : INT64_MAX;
    int64_t at_ms = dw_job_next_run_at_ms(job);
    /* A fixed delay counts from each run's end, so it is taken to last as long as the latest. */
    if (job->kind == DW_SCHEDULE_FIXED_DELAY) {
        schedule.kind = DW_SCHEDULE_FIXED_RATE;
        schedule.anchor_ms = job->next_due_ms;
        schedule.every_ms += MAX(0, job->last_duration_ms);
    }
    int written = 0;
    dw_json_open_array(out, "next");
    for (; at_ms <= until_ms && written < MIN(left, TIMES_MAX); written++) {
        dw_json_instant(out, NULL, at_ms);
        int64_t due_at_ms = dw_job_lacks_zone(job)
                                ? DW_NEVER_MS
                                : dw_schedule_next_kept(&schedule, at_ms - job->jitter_ms);
        at_ms = due_at_ms == DW_NEVER_MS ? DW_NEVER_MS : due_at_ms + job->jitter_ms;
    }
    dw_json_close_array(out);
    dw_json_bool(out, "has_later", at_ms <= until_ms && written < left);
}

static bool add_job(const dw_job_report *report, void *context)
{
    const timeline *it = context;
    dw_job job = *report->job;
    job.calendars = it->calendars;
    dw_schedule schedule = dw_job_schedule(&job);
    g_autofree char *summary = dw_describe_timing(job.spec, &schedule);
    GString *out = it->request->reply.body;
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", job.name);
    dw_json_string(out, "state", dw_job_state_words[job.state]);
    dw_json_string(out, "summary", summary);
    dw_json_instant(out, "created_at", job.created_at_ms);
    write_past(out, report->recent, it->now_ms - DW_DAY_MS);
    write_future(out, &job, it->now_ms + DW_DAY_MS);
    dw_json_close_object(out);
    return dw_list_has_room(it->request);
}

static dw_status read_timeline(dw_request *request, dw_error *err)
{
    const dw_services *services = request->services;
    dw_label_room labels;
    dw_job_filter filter;
    dw_page page;
    DW_TRY(dw_read_job_filter(request, &labels, &filter, err));
    DW_TRY(dw_list_read_page(request, &page, err));
    filter.kind = DW_REPEATING_KIND;
    filter.states = 1U << DW_JOB_ACTIVE | 1U << DW_JOB_PAUSED;
    filter.recent = TIMES_MAX;

    g_autoptr(dw_calendars) calendars = dw_current_calendars_get(services->calendars);
    timeline it = { request, calendars, services->clock->now_ms(services->clock) };
    dw_list_open(request);
    DW_TRY(dw_query_jobs(services->query, request->actor.grant, &filter, DW_OLDEST_FIRST, &page,
                         add_job, &it, err));
    dw_list_close(request, &page);
    return DW_OK;
}

dw_status dw_route_timeline(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_timeline);
}
