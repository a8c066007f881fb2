/* Agents: asking what to do, and saying what became of it. */
#include "scheduler/engine/api/agents.h"
#include "scheduler/keeper/order.h"
#include "scheduler/model/json/write.h"
#include "server/http/gate.h"
#include "server/routes/handlers.h"

typedef struct {
    dw_agent_poll poll;
    dw_agent_orders orders;
} poll_call;

static void poll_call_clear(void *state)
{
    poll_call *call = state;
    dw_agent_orders_clear(&call->orders);
    dw_agent_poll_clear(&call->poll);
}

static dw_status give_orders(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    poll_call *call = request->state;
    dw_give_agent_orders(api, &call->poll, &call->orders);
    return DW_OK;
}

static dw_status take_poll(dw_api *api, dw_request *request, dw_error *err)
{
    poll_call *call = request->state;
    /* What it says may be older than its sender's next poll. */
    if (dw_request_is_abandoned(request))
        return dw_refuse(err, DW_UNAVAILABLE, "client_gone", "the agent has closed its connection");
    return dw_take_agent_poll(api, dw_request_waiter(request, call->poll.wait_ms, give_orders),
                              &call->poll, &call->orders, err);
}

static void write_leases(GString *out, const char *name, const GPtrArray *leases)
{
    dw_json_open_array(out, name);
    for (guint i = 0; i < leases->len; i++)
        dw_json_string(out, NULL, leases->pdata[i]);
    dw_json_close_array(out);
}

static dw_status show_orders(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const dw_agent_orders *orders = &((poll_call *)request->state)->orders;
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_open_array(out, "start");
    for (guint i = 0; i < orders->start->len; i++)
        dw_write_order(out, orders->start->pdata[i]);
    dw_json_close_array(out);
    write_leases(out, "stop", orders->stop);
    write_leases(out, "drop", orders->drop);
    dw_json_int(out, "epoch", orders->epoch);
    dw_json_close_object(out);
    return DW_OK;
}

dw_status dw_route_agent_poll(dw_request *request, dw_error *err)
{
    poll_call *call = DW_STATE(request, poll_call, poll_call_clear);
    DW_TRY(dw_parse_agent_poll(request->args[0], request->args[1], dw_request_body(request),
                               &call->poll, &request->faults, err));
    if (call->poll.wait_ms > 0)
        DW_TRY(dw_gate_take_wait_slot(request, err));
    return dw_then_apply(request, DW_CALL_WRITE, take_poll, show_orders);
}

static void report_clear(void *state)
{
    dw_result_clear(&((dw_agent_report *)state)->result);
}

static dw_status take_report(dw_api *api, dw_request *request, dw_error *err)
{
    int64_t offset = 0;
    DW_TRY(dw_take_agent_report(api, request->args[0], request->args[1], request->state, &offset,
                                err));
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_int(out, "offset", offset);
    dw_json_close_object(out);
    return DW_OK;
}

static dw_status read_report(dw_request *request, dw_error *err)
{
    dw_agent_report *report = DW_STATE(request, dw_agent_report, report_clear);
    DW_TRY(dw_parse_agent_report(dw_request_body(request), report, &request->faults, err));
    request->reads[0] = dw_row_of(DW_ROW_RUN, report->attempt.run.id);
    return dw_then_apply(request, DW_CALL_WIND_DOWN, take_report, NULL);
}

dw_status dw_route_agent_report(dw_request *request, dw_error *err)
{
    return request->batch_bytes > 0 ? dw_then_load(request, read_report)
                                    : read_report(request, err);
}

static dw_status take_leave(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    dw_take_agent_leave(api, request->args[0], request->args[1],
                        ((dw_short_text *)request->state)->text);
    g_string_append(dw_reply_json(&request->reply, 200), "{}");
    return DW_OK;
}

dw_status dw_route_agent_leave(dw_request *request, dw_error *err)
{
    DW_TRY(dw_parse_agent_leave(dw_request_body(request), DW_STATE(request, dw_short_text, NULL),
                                &request->faults, err));
    return dw_then_apply(request, DW_CALL_WIND_DOWN, take_leave, NULL);
}
