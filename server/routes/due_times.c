/* Due times: those to come, what became of one, those that were left out, and test time. */
#include "scheduler/engine/api/explain.h"
#include "scheduler/engine/api/follows.h"
#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/status.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/model/view/view.h"
#include "scheduler/ops/backfill.h"
#include "scheduler/ops/clock.h"
#include "scheduler/time/instant.h"
#include "server/http/params.h"
#include "server/routes/handlers.h"
#include "server/values.h"

static dw_status show_preview(dw_request *request, dw_error *err)
{
    const dw_services *services = request->services;
    g_autoptr(dw_calendars) calendars = dw_current_calendars_get(services->calendars);
    g_auto(dw_preview) preview = { 0 };
    DW_TRY(dw_parse_preview(dw_request_body(request), services->zone, calendars,
                            services->clock->now_ms(services->clock), &preview, &request->faults,
                            err));
    dw_view_preview(dw_reply_json(&request->reply, 200), NULL, &preview);
    return DW_OK;
}

dw_status dw_route_preview(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_read(request, show_preview);
}

static bool lacks_seconds(const char *time)
{
    const char *colon = strchr(time, ':');
    return colon && strlen(colon) >= 3 && colon[3] != ':';
}

static dw_status explain(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_job *job = NULL;
    int64_t at_ms = dw_engine_now_ms(api);
    DW_TRY(dw_find_job(api, request->args[0], &job, err));
    const char *at = dw_param(request, "at");
    if (at)
        DW_TRY(
            dw_value_named("at", dw_instant_parse(at, job->spec->schedule.zone, &at_ms, err), err));
    g_auto(dw_explanation) explanation = at && lacks_seconds(at)
                                             ? dw_explain_span(api, job, at_ms, DW_MINUTE_MS)
                                             : dw_explain(api, job, at_ms);
    dw_view_explanation(dw_reply_json(&request->reply, 200), NULL, &explanation);
    return DW_OK;
}

dw_status dw_route_explain(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WIND_DOWN, explain, NULL);
}

static dw_status show_neighbours(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, request->args[0], &job, err));
    dw_write_neighbours(api, job, dw_reply_json(&request->reply, 200));
    return DW_OK;
}

dw_status dw_route_get_neighbours(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WIND_DOWN, show_neighbours, NULL);
}

static dw_status backfill(dw_request *request, dw_error *err)
{
    dw_backfill_result result = { 0 };
    DW_TRY(dw_backfill_job(request->services->loop, &request->actor, request->args[0],
                           dw_request_body(request), &result, &request->faults, err));
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_int(out, "created", result.created);
    dw_json_int(out, "retried", result.retried);
    dw_json_int(out, "unchanged", result.unchanged);
    dw_json_close_object(out);
    return DW_OK;
}

dw_status dw_route_backfill(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_work(request, backfill);
}

static bool is_abandoned(void *request)
{
    return dw_request_is_abandoned(request);
}

static dw_status advance_clock(dw_request *request, dw_error *err)
{
    dw_test_clock *clock = (dw_test_clock *)request->services->clock;
    dw_advance advance = { request->services->loop, clock, is_abandoned, request, DW_NEVER_MS };
    const char *wait = dw_param(request, "wait");
    if (wait)
        DW_TRY(dw_value_named("wait",
                              dw_value_duration(wait, DW_WAIT_MAX_MS, &advance.wait_ms, err), err));
    DW_TRY(dw_advance_clock(advance, dw_request_body(request), &request->faults, err));
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_instant(out, "time", clock->now_ms);
    dw_json_close_object(out);
    return DW_OK;
}

dw_status dw_route_advance_clock(dw_request *request, dw_error *err)
{
    if (!request->services->clock->is_test)
        return dw_refuse(err, DW_CONFLICT, "no_test_clock",
                         "this server runs on real time; to move the clock, start one with "
                         "--test-clock TIME and a --data of its own");
    return dw_then_work(request, advance_clock);
}
