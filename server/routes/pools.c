#include "scheduler/engine/api/pools.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/model/parse/pool.h"
#include "scheduler/model/view/view.h"
#include "server/http/params.h"
#include "server/routes/conditions.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

static void write_pool(dw_request *request, const dw_pool_report *report)
{
    g_autoptr(GArray) threads =
        dw_executor_list_workers(request->services->executor, report->pool->name);
    dw_view_pool(request->reply.body, NULL, report, threads);
}

static dw_status report_pools(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    GPtrArray *reports = *(GPtrArray **)request->state;
    g_autoptr(GList) names = dw_visible_pool_names(api);
    for (GList *name = names; name; name = name->next)
        dw_prefetch_pool_report(api, name->data);
    for (GList *name = names; name; name = name->next)
        g_ptr_array_add(reports, dw_report_pool(api, name->data));
    return DW_OK;
}

static dw_status show_pools(dw_request *request, dw_error *err)
{
    const GPtrArray *reports = *(GPtrArray **)request->state;
    dw_named_list list;
    DW_TRY(dw_named_list_open(request, &list, err));
    for (guint i = 0; i < reports->len; i++) {
        const dw_pool_report *report = reports->pdata[i];
        if (dw_named_list_takes(&list, report->pool->name))
            write_pool(request, report);
    }
    dw_named_list_close(&list);
    return DW_OK;
}

static void reports_clear(void *state)
{
    g_ptr_array_unref(*(GPtrArray **)state);
}

dw_status dw_route_list_pools(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    *DW_STATE(request, GPtrArray *, reports_clear) =
        g_ptr_array_new_with_free_func((GDestroyNotify)dw_pool_report_free);
    return dw_then_apply(request, DW_CALL_LOOK, report_pools, show_pools);
}

typedef struct {
    dw_pool *settings;
    dw_pool_state next_state;
    int64_t until_ms, wait_ms;
    bool is_new;
    dw_pool_report *report;
} pool_call;

static void pool_call_clear(void *state)
{
    pool_call *call = state;
    g_clear_pointer(&call->settings, dw_pool_unref);
    g_clear_pointer(&call->report, dw_pool_report_free);
}

static dw_status report_pool(dw_api *api, dw_request *request, dw_error *err)
{
    pool_call *call = request->state;
    const dw_pool *pool = NULL;
    DW_TRY(dw_find_pool(api, request->args[0], &pool, err));
    g_clear_pointer(&call->report, dw_pool_report_free);
    call->report = dw_report_pool(api, request->args[0]);
    return DW_OK;
}

/* The caller frees it. */
static char *settings_text(const dw_pool *pool)
{
    GString *text = g_string_new(NULL);
    dw_json_tree(text, NULL, pool->document, NULL);
    return g_string_free(text, false);
}

static dw_status show_pool(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const pool_call *call = request->state;
    dw_reply_json(&request->reply, call->is_new ? 201 : 200);
    write_pool(request, call->report);
    g_autofree char *settings = settings_text(call->report->pool);
    dw_reply_tag(request, settings);
    if (call->is_new)
        dw_reply_header(&request->reply, "Location",
                        dw_target_link(&request->target, "pools", request->args[0]));
    return DW_OK;
}

static pool_call *start_call(dw_request *request)
{
    return DW_STATE(request, pool_call, pool_call_clear);
}

dw_status dw_route_get_pool(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    start_call(request);
    return dw_then_apply(request, DW_CALL_LOOK, report_pool, show_pool);
}

static dw_status apply_put(dw_api *api, dw_request *request, dw_error *err)
{
    pool_call *call = request->state;
    const dw_pool *old = NULL;
    bool exists = dw_find_pool(api, request->args[0], &old, &(dw_error){ 0 }) == DW_OK;
    g_autofree char *stored = exists ? settings_text(old) : NULL;
    g_autofree char *written = settings_text(call->settings);
    DW_TRY(dw_check_conditions(request, "pool", stored, written, err));
    DW_TRY(dw_put_pool(api, call->settings, &call->is_new, err));
    return report_pool(api, request, err);
}

dw_status dw_route_put_pool(dw_request *request, dw_error *err)
{
    DW_TRY(dw_parse_pool(request->args[0], dw_request_body(request), request->services->cpus,
                         &start_call(request)->settings, &request->faults, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_put, show_pool);
}

static dw_status apply_patch(dw_api *api, dw_request *request, dw_error *err)
{
    pool_call *call = request->state;
    const dw_pool *old = NULL;
    DW_TRY(dw_find_pool(api, request->args[0], &old, err));
    DW_TRY(dw_parse_pool_patch(old, dw_request_body(request), request->services->cpus,
                               &call->settings, &request->faults, err));
    return apply_put(api, request, err);
}

dw_status dw_route_patch_pool(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    start_call(request);
    return dw_then_apply(request, DW_CALL_WRITE, apply_patch, show_pool);
}

static dw_status apply_delete(dw_api *api, dw_request *request, dw_error *err)
{
    DW_TRY(report_pool(api, request, err));
    return dw_delete_pool(api, request->args[0], err);
}

dw_status dw_route_delete_pool(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    start_call(request);
    return dw_then_apply(request, DW_CALL_WRITE, apply_delete, show_pool);
}

/* A pool that was deleted meanwhile is shown as it was before the wait. */
static dw_status report_after_wait(dw_api *api, dw_request *request, dw_error *err)
{
    dw_status status = report_pool(api, request, err);
    return status == DW_NOT_FOUND ? DW_OK : status;
}

static dw_status apply_state(dw_api *api, dw_request *request, dw_error *err)
{
    const pool_call *call = request->state;
    DW_TRY(dw_set_pool_state(api, request->args[0], call->next_state, call->until_ms, err));
    DW_TRY(report_pool(api, request, err));
    if (call->wait_ms > 0)
        dw_wait_for_idle_pool(api, dw_request_waiter(request, call->wait_ms, report_after_wait),
                              request->args[0]);
    return DW_OK;
}

dw_status dw_route_pause_pool(dw_request *request, dw_error *err)
{
    pool_call *call = start_call(request);
    call->next_state = DW_POOL_PAUSED;
    DW_TRY(dw_param_end_of_pause(request, NULL, &call->until_ms, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_state, show_pool);
}

dw_status dw_route_resume_pool(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    start_call(request)->next_state = DW_POOL_OPEN;
    return dw_then_apply(request, DW_CALL_WRITE, apply_state, show_pool);
}

dw_status dw_route_shut_pool(dw_request *request, dw_error *err)
{
    pool_call *call = start_call(request);
    DW_TRY(dw_param_wait(request, &call->wait_ms, err));
    DW_TRY(dw_parse_shutdown(dw_request_body(request), &call->next_state, &request->faults, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_state, show_pool);
}

static void add_backlog_key(const char *key, int64_t queued, void *out)
{
    dw_json_open_object(out, NULL);
    dw_json_string(out, "key", key);
    dw_json_int(out, "queued", queued);
    dw_json_close_object(out);
}

static dw_status read_backlog(dw_request *request, dw_error *err)
{
    int64_t counted = 0;
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_open_array(out, "keys");
    DW_TRY(dw_query_backlog(request->services->query, request->actor.grant, request->args[0],
                            add_backlog_key, out, &counted, err));
    dw_json_close_array(out);
    dw_json_int(out, "counted", counted);
    dw_json_close_object(out);
    return DW_OK;
}

static dw_status require_pool(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_pool *pool = NULL;
    return dw_find_pool(api, request->args[0], &pool, err);
}

static dw_status show_backlog(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_backlog);
}

dw_status dw_route_get_backlog(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, require_pool, show_backlog);
}
