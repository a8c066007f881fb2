/* Reading jobs, and changing their state. */
#include "server/routes/jobs.h"

#include "scheduler/model/view/view.h"
#include "server/http/params.h"
#include "server/routes/conditions.h"
#include "server/routes/filters.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

#include <inttypes.h>

#define RECENT_MAX 20
#define SEARCH_BYTES_MAX 500
/* So that all but the largest jobs' runs read as cancelled or paused once the reply has come. */
#define SWEEP_PATIENCE_MS DW_SECOND_MS

static void write_job(GString *out, const dw_request *request, const dw_job_report *report)
{
    g_autoptr(dw_calendars) calendars = dw_current_calendars_get(request->services->calendars);
    dw_view_job(out, NULL, report, request->actor.grant, request->services->keep_ms, calendars);
}

void dw_reply_job(dw_request *request, unsigned status, const dw_job_report *report)
{
    write_job(dw_reply_json(&request->reply, status), request, report);
    dw_reply_header(&request->reply, "ETag",
                    g_strdup_printf("\"%" PRId64 "\"", report->job->version));
}

dw_status dw_read_if_match(const dw_request *request, int64_t *version, dw_error *err)
{
    g_autofree char *tag = dw_read_wanted_tag(request);
    if (!tag)
        return DW_OK;
    *version = DW_ANY_VERSION;
    if (g_str_equal(tag, "*") || g_ascii_string_to_signed(tag, 10, 1, G_MAXINT64, version, NULL))
        return DW_OK;
    return dw_fail(err, DW_STALE, "If-Match takes the job's ETag, as in \"3\", or *; %s is neither",
                   dw_request_header(request, "If-Match"));
}

static bool add_job(const dw_job_report *report, void *context)
{
    dw_request *request = context;
    write_job(request->reply.body, request, report);
    return dw_list_has_room(request);
}

static dw_status read_jobs(dw_request *request, dw_error *err)
{
    static const char *const sort_words[] = { "created", "id", "next_run_at", NULL };
    static const dw_job_order orders[] = { DW_OLDEST_FIRST, DW_BY_NAME, DW_BY_NEXT_RUN };
    dw_label_room labels;
    dw_job_filter filter;
    dw_page page;
    int sort = -1;
    DW_TRY(dw_read_job_filter(request, &labels, &filter, err));
    DW_TRY(dw_param_int(request, "recent", 0, RECENT_MAX, &filter.recent, err));
    DW_TRY(dw_param_word(request, "sort", sort_words, &sort, err));
    DW_TRY(dw_list_read_page(request, &page, err));

    dw_list_open(request);
    dw_job_order order = sort < 0 ? DW_NEWEST_FIRST : orders[sort];
    DW_TRY(dw_query_jobs(request->services->query, request->actor.grant, &filter, order, &page,
                         add_job, request, err));
    dw_list_close(request, &page);
    return DW_OK;
}

dw_status dw_route_list_jobs(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_jobs);
}

static dw_status find_jobs(dw_request *request, dw_error *err)
{
    dw_job_wish wish = { .text = dw_param(request, "q"), .secret = dw_param_id(request, "secret") };
    if (!wish.text == !wish.secret)
        return dw_fail(err, DW_INVALID, "give either q or secret, as in ?q=backup");
    if (strlen(wish.text ?: wish.secret) > SEARCH_BYTES_MAX)
        return dw_fail(err, DW_INVALID, "a search has at most %d bytes", SEARCH_BYTES_MAX);
    dw_page page;
    DW_TRY(dw_list_read_page(request, &page, err));
    dw_list_open(request);
    DW_TRY(dw_query_found_jobs(request->services->query, request->actor.grant, wish, &page, add_job,
                               request, err));
    dw_list_close(request, &page);
    return DW_OK;
}

dw_status dw_route_search(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, find_jobs);
}

static dw_status read_job(dw_request *request, dw_error *err)
{
    g_auto(dw_job_report) report = { 0 };
    DW_TRY(dw_query_job(request->services->query, request->actor.grant, request->args[0], &report,
                        err));
    dw_reply_job(request, 200, &report);
    return DW_OK;
}

dw_status dw_route_get_job(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_read(request, read_job);
}

typedef dw_status (*job_operation)(dw_api *api, const dw_request *request, const dw_job *job,
                                   dw_error *err);

typedef struct {
    job_operation operate;
    int64_t if_version;
    bool interrupts, purges;
    dw_job_report report;
} change;

static void change_clear(void *state)
{
    dw_job_report_clear(&((change *)state)->report);
}

static dw_status check_purged(dw_api *api, dw_request *request, dw_error *err)
{
    return dw_check_purged(api, ((change *)request->state)->report.job->id, err);
}

static dw_status apply_change(dw_api *api, dw_request *request, dw_error *err)
{
    change *state = request->state;
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, request->args[0], &job, err));
    if (state->if_version > 0 && state->if_version != job->version)
        return dw_fail(err, DW_STALE, "the job is at version %" PRId64 " now; read it again",
                       job->version);
    DW_TRY(state->operate(api, request, job, err));
    state->report = dw_report_job(api, job);
    dw_wait_for_sweep(api,
                      state->purges ? dw_request_waiter(request, DW_NEVER_MS, check_purged)
                                    : dw_request_waiter(request, SWEEP_PATIENCE_MS, NULL),
                      job->id);
    return DW_OK;
}

static dw_status show_change(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    dw_reply_job(request, 200, &((change *)request->state)->report);
    return DW_OK;
}

static dw_status change_job(dw_request *request, dw_call_kind kind, job_operation operate,
                            dw_error *err)
{
    change *state = DW_STATE(request, change, change_clear);
    state->operate = operate;
    DW_TRY(dw_read_if_match(request, &state->if_version, err));
    return dw_then_apply(request, kind, apply_change, show_change);
}

static dw_status cancel_or_purge(dw_api *api, const dw_request *request, const dw_job *job,
                                 dw_error *err)
{
    const change *state = request->state;
    return state->purges ? dw_purge_job(api, job, err)
                         : dw_cancel_job(api, job, state->interrupts, err);
}

dw_status dw_route_delete_job(dw_request *request, dw_error *err)
{
    DW_TRY(change_job(request, DW_CALL_WIND_DOWN, cancel_or_purge, err));
    change *state = request->state;
    DW_TRY(dw_param_bool(request, "interrupt", &state->interrupts, err));
    return dw_param_bool(request, "purge", &state->purges, err);
}

static dw_status pause_job(dw_api *api, const dw_request *request, const dw_job *job, dw_error *err)
{
    int64_t until_ms = DW_NEVER_MS;
    DW_TRY(dw_param_end_of_pause(request, job->spec->schedule.zone, &until_ms, err));
    return dw_pause_job(api, job, until_ms, err);
}

dw_status dw_route_pause_job(dw_request *request, dw_error *err)
{
    return change_job(request, DW_CALL_WRITE, pause_job, err);
}

static dw_status resume_job(dw_api *api, const dw_request *request G_GNUC_UNUSED, const dw_job *job,
                            dw_error *err)
{
    return dw_resume_job(api, job, err);
}

dw_status dw_route_resume_job(dw_request *request, dw_error *err)
{
    return change_job(request, DW_CALL_WRITE, resume_job, err);
}

static dw_status renew_ping(dw_api *api, const dw_request *request G_GNUC_UNUSED, const dw_job *job,
                            dw_error *err)
{
    return dw_renew_ping_url(api, job, err);
}

dw_status dw_route_renew_ping(dw_request *request, dw_error *err)
{
    return change_job(request, DW_CALL_WRITE, renew_ping, err);
}
