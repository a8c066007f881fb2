/* Which readings of a wall clock a cron expression matches; zones play no part. Private to this
 * room. No search needs a budget: it goes by the month, and the years 1970 to 2199 have 2,760. */
#pragma once

#include "scheduler/time/cron_fields.h"

/* The first match at or after from_wall_ms, or DW_NEVER_MS. */
int64_t dw_cron_first_match(const dw_cron *cron, int64_t from_wall_ms);

/* The last match before before_wall_ms, or DW_UNSET_MS. */
int64_t dw_cron_last_match(const dw_cron *cron, int64_t before_wall_ms);

int64_t dw_cron_count_matches(const dw_cron *cron, int64_t from_wall_ms, int64_t before_wall_ms);

bool dw_cron_matches_day(const dw_cron *cron, int64_t day);

/* How many times match on a day that does, and each of them in order, from 0. */
int dw_cron_times_per_day(const dw_cron *cron);
dw_time_of_day dw_cron_nth_time(const dw_cron *cron, int nth);
