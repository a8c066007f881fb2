/* Outside workers: taking tasks, and saying what became of them. */
#include "scheduler/engine/api/leases.h"
#include "scheduler/engine/api/status.h"
#include "scheduler/model/names.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/model/view/view.h"
#include "server/http/gate.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

typedef struct {
    dw_lease_body body;
    GPtrArray *leases;
} poll_call;

static void poll_call_clear(void *state)
{
    poll_call *call = state;
    dw_lease_body_clear(&call->body);
    g_ptr_array_unref(call->leases);
}

static dw_status take_tasks(dw_api *api, dw_request *request, dw_error *err)
{
    poll_call *call = request->state;
    dw_lease_request wanted = { .pool = request->args[0],
                                .worker = call->body.worker,
                                .max = call->body.max,
                                .ttl_ms = call->body.ttl_ms };
    return dw_lease_tasks(api, &wanted, call->leases, err);
}

static dw_status take_tasks_or_wait(dw_api *api, dw_request *request, dw_error *err)
{
    const poll_call *call = request->state;
    DW_TRY(take_tasks(api, request, err));
    if (call->leases->len == 0 && call->body.wait_ms > 0)
        dw_wait_for_task(api, dw_request_waiter(request, call->body.wait_ms, take_tasks),
                         request->args[0]);
    return DW_OK;
}

static dw_status show_leases(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const poll_call *call = request->state;
    dw_list_open(request);
    for (guint i = 0; i < call->leases->len; i++)
        dw_view_lease(request->reply.body, NULL, call->leases->pdata[i]);
    dw_list_close(request, &(dw_page){ 0 });
    return DW_OK;
}

dw_status dw_route_lease(dw_request *request, dw_error *err)
{
    poll_call *call = DW_STATE(request, poll_call, poll_call_clear);
    call->leases = g_ptr_array_new_with_free_func((GDestroyNotify)dw_lease_free);
    DW_TRY(dw_parse_lease(dw_request_body(request), &call->body, &request->faults, err));
    if (call->body.wait_ms > 0)
        DW_TRY(dw_gate_take_wait_slot(request, err));
    return dw_then_apply(request, DW_CALL_WRITE, take_tasks_or_wait, show_leases);
}

typedef struct {
    dw_lease_verb verb;
    dw_lease_report report;
    bool is_capped;
    dw_run *run; /* As the report left it. */
} lease_call;

static void lease_call_clear(void *state)
{
    lease_call *call = state;
    dw_lease_report_clear(&call->report);
    g_clear_pointer(&call->run, dw_run_free);
}

static dw_status apply_report(dw_api *api, dw_request *request, dw_error *err)
{
    lease_call *call = request->state;
    const dw_run *run = NULL;
    DW_TRY(dw_find_lease(api, request->args[0], &run, err));
    DW_TRY(dw_report_on_lease(api, run, call->verb, &call->report, err));
    call->is_capped = run->wake_at_ms < dw_engine_now_ms(api) + run->lease_ttl_ms;
    call->run = dw_run_copy(run);
    return DW_OK;
}

static dw_status show_run(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const lease_call *call = request->state;
    dw_view_run(dw_reply_json(&request->reply, 200), NULL, call->run, NULL);
    return DW_OK;
}

static dw_status show_expiry(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const lease_call *call = request->state;
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_string(out, "lease", request->args[0]);
    dw_json_instant(out, "expires_at", call->run->wake_at_ms);
    dw_json_instant(out, "timeout_at", dw_lease_timeout_at_ms(call->run));
    dw_json_bool(out, "capped", call->is_capped);
    dw_json_close_object(out);
    return DW_OK;
}

static dw_status report(dw_request *request, dw_lease_verb verb, dw_error *err)
{
    lease_call *call = DW_STATE(request, lease_call, lease_call_clear);
    call->verb = verb;
    DW_TRY(dw_parse_lease_report(dw_request_body(request), verb, &call->report, &request->faults,
                                 err));
    dw_run_ref ref;
    if (dw_secret_lease_parse(request->args[0], &ref.id) ||
        dw_lease_name_parse(request->args[0], &ref, &(int){ 0 }))
        request->reads[0] = dw_row_of(DW_ROW_RUN, ref.id);
    dw_status status = dw_then_apply(request, DW_CALL_WIND_DOWN, apply_report,
                                     verb == DW_LEASE_EXTEND ? show_expiry : show_run);
    if (dw_route_is_public(request->route, request->args))
        request->call.actor = dw_server_actor();
    return status;
}

dw_status dw_route_complete_lease(dw_request *request, dw_error *err)
{
    return report(request, DW_LEASE_COMPLETE, err);
}

dw_status dw_route_fail_lease(dw_request *request, dw_error *err)
{
    return report(request, DW_LEASE_FAIL, err);
}

dw_status dw_route_release_lease(dw_request *request, dw_error *err)
{
    return report(request, DW_LEASE_RELEASE, err);
}

dw_status dw_route_extend_lease(dw_request *request, dw_error *err)
{
    return report(request, DW_LEASE_EXTEND, err);
}
