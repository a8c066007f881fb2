/* Times are int64_t milliseconds. Instants count from the Unix epoch and are never negative. */
#pragma once

#include <stdint.h>

#define DW_SECOND_MS INT64_C(1000)
#define DW_MINUTE_MS (60 * DW_SECOND_MS)
#define DW_HOUR_MS (60 * DW_MINUTE_MS)
#define DW_DAY_MS (24 * DW_HOUR_MS)
#define DW_WEEK_MS (7 * DW_DAY_MS)

/* Later than every instant: "this will not happen". */
#define DW_NEVER_MS INT64_MAX
/* Earlier than every instant: "this has not happened". */
#define DW_UNSET_MS INT64_C(-1)
/* 3000-01-01T00:00:00Z. Every instant is before it. */
#define DW_END_OF_TIME_MS INT64_C(32503680000000)

#define DW_KIB ((size_t)1024)
#define DW_MIB (1024 * DW_KIB)

/* A short string returned by value, so that `format(x).text` can stand in an argument list. */
typedef struct {
    char text[48];
} dw_short_text;
