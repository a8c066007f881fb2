/* One key in a pool: its own limits, and its hold. */
#include "scheduler/engine/api/pools.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/parse/pool.h"
#include "scheduler/model/view/view.h"
#include "server/routes/conditions.h"
#include "server/routes/handlers.h"

/* The caller frees it. */
static char *limits_text(const dw_request *request, const dw_key_limits *limits)
{
    GString *text = g_string_new(NULL);
    dw_view_key_limits(text, NULL, request->args[1], limits);
    return g_string_free(text, false);
}

static dw_status show_limits(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    g_autofree char *text = limits_text(request, request->state);
    g_string_append(dw_reply_json(&request->reply, 200), text);
    dw_reply_tag(request, text);
    return DW_OK;
}

static dw_status find_limits(dw_api *api, dw_request *request, dw_error *err)
{
    return dw_find_key_limits(api, request->args[0], request->args[1],
                              DW_STATE(request, dw_key_limits, NULL), err);
}

dw_status dw_route_get_key(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, find_limits, show_limits);
}

static dw_status apply_override(dw_api *api, dw_request *request, dw_error *err)
{
    dw_key_limits old;
    DW_TRY(dw_find_key_limits(api, request->args[0], request->args[1], &old, err));
    g_autofree char *stored = limits_text(request, &old);
    g_autofree char *written = limits_text(request, request->state);
    DW_TRY(dw_check_conditions(request, "key", stored, written, err));
    return dw_override_key(api, request->args[0], request->args[1], request->state, err);
}

dw_status dw_route_put_key(dw_request *request, dw_error *err)
{
    if (g_utf8_strlen(request->args[1], -1) > DW_KEY_LENGTH_MAX)
        return dw_fail(err, DW_INVALID, "a key has at most %d characters", DW_KEY_LENGTH_MAX);
    dw_key_limits *limits = DW_STATE(request, dw_key_limits, NULL);
    DW_TRY(dw_parse_key_limits(dw_request_body(request), limits, &request->faults, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_override, show_limits);
}

static dw_status remove_override(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_pool *pool = NULL;
    DW_TRY(dw_find_pool(api, request->args[0], &pool, err));
    *DW_STATE(request, dw_key_limits, NULL) = pool->per_key;
    return dw_override_key(api, request->args[0], request->args[1], NULL, err);
}

dw_status dw_route_delete_key(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WRITE, remove_override, show_limits);
}

static dw_status end_hold(dw_api *api, dw_request *request, dw_error *err)
{
    return dw_end_hold(api, request->args[0], request->args[1], DW_STATE(request, int64_t, NULL),
                       err);
}

static dw_status show_woken(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_string(out, "key", request->args[1]);
    dw_json_int(out, "woken", *(int64_t *)request->state);
    dw_json_close_object(out);
    return DW_OK;
}

dw_status dw_route_lift_hold(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WRITE, end_hold, show_woken);
}
