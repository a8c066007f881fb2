#pragma once

#include "scheduler/model/set.h"

/* Lists the faults of the set's pools, calendars and alerts, and fills in its `pools`. */
void dw_check_set_entries(dw_set *set, dw_faults *faults);
