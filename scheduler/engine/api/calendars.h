/* Operations on calendars. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/calendars.h"

/* Borrowed. A DW_CALL_LOOK may call these two. */
const dw_calendars *dw_list_calendars(dw_api *api);
DW_CHECKED dw_status dw_find_calendar(dw_api *api, const char *name, const dw_calendar **calendar,
                                      dw_error *err);

/* Both bear on the due times that have not been handled yet. Runs that exist go on. */
DW_CHECKED dw_status dw_put_calendar(dw_api *api, const dw_calendar *calendar, bool *created,
                                     dw_error *err);
DW_CHECKED dw_status dw_delete_calendar(dw_api *api, const char *name, dw_error *err);
/* Only says whether a put would be refused. */
DW_CHECKED dw_status dw_check_calendar_put(dw_api *api, const dw_calendar *calendar, dw_error *err);
