#include "scheduler/engine/api/calendars.h"
#include "server/routes/conditions.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

static dw_status show_calendars(dw_api *api, dw_request *request, dw_error *err)
{
    dw_named_list list;
    DW_TRY(dw_named_list_open(request, &list, err));
    const dw_calendars *calendars = dw_list_calendars(api);
    for (int i = 0; calendars && i < calendars->count; i++) {
        if (dw_named_list_takes(&list, calendars->items[i]->name))
            dw_view_calendar(request->reply.body, NULL, calendars->items[i]);
    }
    dw_named_list_close(&list);
    return DW_OK;
}

dw_status dw_route_list_calendars(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, show_calendars, NULL);
}

static dw_status show_calendar(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_calendar *calendar = NULL;
    DW_TRY(dw_find_calendar(api, request->args[0], &calendar, err));
    dw_view_calendar(dw_reply_json(&request->reply, 200), NULL, calendar);
    dw_reply_tag(request, calendar->text);
    return DW_OK;
}

dw_status dw_route_get_calendar(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_LOOK, show_calendar, NULL);
}

static dw_status apply_put(dw_api *api, dw_request *request, dw_error *err)
{
    const dw_calendar *calendar = *(dw_calendar **)request->state;
    const dw_calendar *old = NULL;
    bool is_new = dw_find_calendar(api, calendar->name, &old, &(dw_error){ 0 }) != DW_OK;
    DW_TRY(
        dw_check_conditions(request, "calendar", is_new ? NULL : old->text, calendar->text, err));
    DW_TRY(dw_put_calendar(api, calendar, &is_new, err));
    dw_view_calendar(dw_reply_json(&request->reply, is_new ? 201 : 200), NULL, calendar);
    return DW_OK;
}

static void release_calendar(void *state)
{
    dw_calendar_unref(*(dw_calendar **)state);
}

dw_status dw_route_put_calendar(dw_request *request, dw_error *err)
{
    DW_TRY(dw_parse_calendar(request->args[0], dw_request_body(request), request->services->zone,
                             DW_STATE(request, dw_calendar *, release_calendar), &request->faults,
                             err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_put, NULL);
}

static dw_status apply_delete(dw_api *api, dw_request *request, dw_error *err)
{
    DW_TRY(show_calendar(api, request, err));
    return dw_delete_calendar(api, request->args[0], err);
}

dw_status dw_route_delete_calendar(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_apply(request, DW_CALL_WRITE, apply_delete, NULL);
}
