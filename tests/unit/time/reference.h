/* A slow and plain model of cron, sharing nothing with the product: it makes up an expression
 * together with its meaning, and reads the clock through libc, in the zone that TZ names. */
#pragma once

#include "scheduler/time/cron.h"

#include <time.h>

enum {
    SECOND,
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    YEAR,
    FIELD_COUNT
};

typedef struct {
    char text[512];
    dw_dialect dialect;
    bool allows[FIELD_COUNT][2200]; /* By value; Sunday is 0. */
    bool days_before_last[31];
    bool days_nearest[32];
    bool last_workday;
    bool nth_weekday[7][6];
    bool last_weekday[7];
    bool needs_both_days;
    bool is_wildcard;
} model_cron;

/* Its values often lie at or beside `near`, so that it has something to do around that time. */
void model_invent(model_cron *model, GRand *random, const struct tm *near);

/* What the clock reads at each minute from start_s on. The caller frees the list of struct tm. */
GArray *model_read_clock(time_t start_s, int minutes);

/* The fire times, in Unix seconds, over those minutes. The caller frees the list of time_t. */
GArray *model_fire_times(const model_cron *model, time_t start_s, const GArray *readings);

/* Whether any date from 1970 to 2199 matches. */
bool model_ever_fires(const model_cron *model);
