#include "scheduler/engine/api/calendars.h"

#include "scheduler/engine/calls/calls.h"

const dw_calendars *dw_list_calendars(dw_api *api)
{
    return dw_settings_calendars(api->round->settings);
}

dw_status dw_find_calendar(dw_api *api, const char *name, const dw_calendar **calendar,
                           dw_error *err)
{
    *calendar = dw_calendars_find(dw_list_calendars(api), name);
    return *calendar ? DW_OK
                     : dw_refuse(err, DW_NOT_FOUND, "calendar_not_found",
                                 "there is no calendar \"%s\"", name);
}

dw_status dw_check_calendar_put(dw_api *api, const dw_calendar *calendar, dw_error *err)
{
    if (!dw_calendars_have_room_for(dw_list_calendars(api), calendar->name))
        return dw_fail(err, DW_INVALID, "there may be %d calendars", DW_CALENDARS_MAX);
    return DW_OK;
}

dw_status dw_put_calendar(dw_api *api, const dw_calendar *calendar, bool *created, dw_error *err)
{
    DW_TRY(dw_check_calendar_put(api, calendar, err));
    *created = !dw_calendars_find(dw_list_calendars(api), calendar->name);
    dw_save_calendar(api->round->settings, calendar->name, calendar->text);
    return DW_OK;
}

dw_status dw_delete_calendar(dw_api *api, const char *name, dw_error *err)
{
    const dw_calendar *calendar = NULL;
    DW_TRY(dw_find_calendar(api, name, &calendar, err));
    dw_save_maker(api->round->settings, DW_SECTION_CALENDARS, name, NULL);
    dw_save_calendar(api->round->settings, name, NULL);
    return DW_OK;
}
