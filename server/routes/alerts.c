#include "scheduler/engine/api/alerts.h"
#include "scheduler/engine/api/waits.h"
#include "server/routes/conditions.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

static dw_status show_alerts(dw_api *api, dw_request *request, dw_error *err)
{
    dw_named_list list;
    DW_TRY(dw_named_list_open(request, &list, err));
    const GPtrArray *alerts = dw_list_alerts(api);
    for (guint i = 0; i < alerts->len; i++) {
        const dw_alert *alert = alerts->pdata[i];
        if (dw_named_list_takes(&list, alert->name))
            dw_view_alert(request->reply.body, NULL, alert, dw_state_of_alert(api, alert));
    }
    dw_named_list_close(&list);
    return DW_OK;
}

dw_status dw_route_list_alerts(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, show_alerts, NULL);
}

static dw_status show_alert(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_alert *alert = NULL;
    DW_TRY(dw_find_alert(api, request->args[0], &alert, err));
    dw_view_alert(dw_reply_json(&request->reply, 200), NULL, alert, dw_state_of_alert(api, alert));
    dw_reply_tag(request, alert->text);
    return DW_OK;
}

dw_status dw_route_get_alert(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, show_alert, NULL);
}

static dw_status apply_put(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_alert *alert = *(dw_alert **)request->state;
    const dw_alert *old = NULL;
    bool is_new = dw_find_alert(api, alert->name, &old, &(dw_error){ 0 }) != DW_OK;
    DW_TRY(dw_check_conditions(request, "alert", is_new ? NULL : old->text, alert->text, err));
    DW_TRY(dw_put_alert(api, alert, &is_new, err));
    dw_view_alert(dw_reply_json(&request->reply, is_new ? 201 : 200), NULL, alert,
                  dw_state_of_alert(api, alert));
    return DW_OK;
}

static void release_alert(void *state)
{
    g_clear_pointer((dw_alert **)state, dw_alert_free);
}

dw_status dw_route_put_alert(dw_request *request, dw_error *err)
{
    DW_TRY(dw_parse_alert(request->args[0], dw_request_body(request),
                          DW_STATE(request, dw_alert *, release_alert), &request->faults, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_put, NULL);
}

static dw_status apply_delete(dw_api *api, dw_request *request, dw_error *err)
{
    DW_TRY(show_alert(api, request, err));
    int64_t job_id = 0;
    DW_TRY(dw_delete_alert(api, request->args[0], &job_id, err));
    dw_wait_for_sweep(api, dw_request_waiter(request, DW_NEVER_MS, NULL), job_id);
    return DW_OK;
}

dw_status dw_route_delete_alert(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WRITE, apply_delete, NULL);
}
