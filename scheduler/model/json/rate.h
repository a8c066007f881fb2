/* Rates as users write them: `100/s`, `30/m`, `5/10s`. */
#pragma once

#include "scheduler/model/json/fields.h"
#include "scheduler/queues/pace.h"

/* Its member is a dw_rate. */
dw_reader dw_read_rate;

/* Null for no limit. */
void dw_json_rate(GString *out, const char *name, dw_rate rate);
