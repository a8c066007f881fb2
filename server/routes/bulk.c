#include "scheduler/ops/bulk.h"
#include "scheduler/model/json/write.h"
#include "server/http/params.h"
#include "server/routes/filters.h"
#include "server/routes/handlers.h"

/* So that a filter that a script forgot cannot mean "everything". */
static dw_status require_filter(const dw_request *request, int other_params, dw_error *err)
{
    bool all = false;
    DW_TRY(dw_param_bool(request, "all", &all, err));
    int filters = request->target.param_count - other_params - (dw_param(request, "all") != NULL) -
                  (dw_param(request, "dry_run") != NULL);
    if (filters == 0 && !all)
        return dw_refuse(err, DW_INVALID, "no_filter",
                         "put a filter in the query, as in ?label=user=42, or say ?all=true");
    return DW_OK;
}

/* A dry run counts also what its token may not change, and says so. */
static dw_status open_reply(dw_request *request, dw_status status, int64_t matched,
                            const dw_error *err)
{
    bool is_denied = status == DW_FORBIDDEN && request->actor.is_dry_run;
    if (status != DW_OK && !is_denied)
        return status;
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_int(out, "matched", matched);
    if (is_denied)
        dw_json_string(out, "denial", err->message);
    return DW_OK;
}

static dw_status change_jobs(dw_request *request, dw_error *err)
{
    const dw_services *services = request->services;
    const dw_bulk_order *order = request->state;
    dw_label_room labels;
    dw_job_filter filter;
    int64_t matched = 0;
    DW_TRY(require_filter(request, order->until_ms != 0, err));
    DW_TRY(dw_read_job_filter(request, &labels, &filter, err));
    dw_status status = dw_bulk_jobs(services->loop, &request->actor, services->query, *order,
                                    &filter, request->actor.is_dry_run, &matched, err);
    DW_TRY(open_reply(request, status, matched, err));
    dw_json_close_object(request->reply.body);
    return DW_OK;
}

static dw_status start_on_jobs(dw_request *request, dw_bulk_verb verb)
{
    DW_STATE(request, dw_bulk_order, NULL)->verb = verb;
    return dw_then_work(request, change_jobs);
}

dw_status dw_route_bulk_cancel(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return start_on_jobs(request, DW_BULK_CANCEL);
}

dw_status dw_route_bulk_pause(dw_request *request, dw_error *err)
{
    DW_TRY(start_on_jobs(request, DW_BULK_PAUSE));
    return dw_param_end_of_pause(request, NULL, &((dw_bulk_order *)request->state)->until_ms, err);
}

dw_status dw_route_bulk_resume(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return start_on_jobs(request, DW_BULK_RESUME);
}

dw_status dw_route_bulk_purge(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return start_on_jobs(request, DW_BULK_PURGE);
}

static dw_status retry_runs(dw_request *request, dw_error *err)
{
    const dw_services *services = request->services;
    dw_label_room labels;
    dw_run_filter filter;
    dw_retried result = { 0 };
    DW_TRY(require_filter(request, 0, err));
    DW_TRY(dw_read_run_filter(request, &labels, &filter, err));
    dw_status status = dw_bulk_retry(services->loop, &request->actor, services->query, &filter,
                                     request->actor.is_dry_run, &result, err);
    DW_TRY(open_reply(request, status, result.retried, err));
    GString *out = request->reply.body;
    dw_json_int(out, "refused", result.refused);
    dw_json_string(out, "detail", result.refused ? result.refusal.message : NULL);
    dw_json_close_object(out);
    return DW_OK;
}

dw_status dw_route_bulk_retry(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_work(request, retry_runs);
}
