/* When a cron expression fires in a zone: the rules for clock changes. Private to this room. */
#pragma once

#include "scheduler/time/cron.h"

/* The first fire time at or after from_ms, or DW_NEVER_MS. */
int64_t dw_cron_first_fire(const dw_cron *cron, const dw_zone *zone, int64_t from_ms);

/* The last fire time before before_ms; negative if there is none. */
int64_t dw_cron_last_fire(const dw_cron *cron, const dw_zone *zone, int64_t before_ms);

int64_t dw_cron_count_fires(const dw_cron *cron, const dw_zone *zone, int64_t from_ms,
                            int64_t before_ms);

/* Whether times in the gap that starts the period, if there is one, fire at its end. */
bool dw_cron_makes_up_for_gap(const dw_cron *cron, dw_zone_period period);
