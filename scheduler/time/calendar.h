/* Gregorian arithmetic. A `day` counts from 1970-01-01. A `wall_ms` is what a local clock reads,
 * counted as if that clock were in UTC. Both may be negative. */
#pragma once

#include "scheduler/base/units.h"

#include <stdbool.h>

enum {
    DW_SUNDAY = 0,
    DW_MONDAY = 1,
    DW_FRIDAY = 5,
    DW_SATURDAY = 6
};

typedef struct {
    int year;
    int month; /* 1 to 12. */
    int day;   /* 1 to 31. */
} dw_date;

typedef struct {
    int hour;
    int minute;
    int second;
    int millisecond;
} dw_time_of_day;

/* "January" first, and "Sunday" first. */
extern const char *const dw_month_names[12];
extern const char *const dw_weekday_names[7];

int dw_month_length(int year, int month);
bool dw_date_exists(dw_date date);
int64_t dw_day_of_date(dw_date date);
dw_date dw_date_of_day(int64_t day);
int dw_weekday_of_day(int64_t day);

int64_t dw_day_of_wall(int64_t wall_ms);
dw_time_of_day dw_time_of_wall(int64_t wall_ms);
int64_t dw_ms_since_midnight(dw_time_of_day time);

/* The greatest multiple of unit_ms that is not after time_ms. */
static inline int64_t dw_round_down(int64_t time_ms, int64_t unit_ms)
{
    int64_t rest_ms = time_ms % unit_ms;
    return time_ms - (rest_ms < 0 ? rest_ms + unit_ms : rest_ms);
}
