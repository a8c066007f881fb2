/* Lengths of time as users write them. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/base/units.h"

/* Reads `500ms`, `1h30m`, `1.5h`, `5 Minutes` or `PT90S`, to the nearest millisecond. A day is 24
 * hours. Refuses, as DW_INVALID, a bare number, `1M`, months, years, a sign, and anything over
 * 1,000 years. */
DW_CHECKED dw_status dw_duration_parse(const char *text, int64_t *duration_ms, dw_error *err);

/* A short form, in days and smaller units, that parses back to the same value: `1h30m`, `0s`. */
dw_short_text dw_duration_format(int64_t duration_ms);

/* Appends `1 hour 30 minutes`, or `2 weeks`. */
void dw_duration_spell(GString *text, int64_t duration_ms);
