/* Within one period of a zone, wall time is UTC plus a constant, so each search goes period by
 * period. Only a period's start needs care, and only for a fixed expression. */
#include "scheduler/time/cron_search.h"

#include "scheduler/time/cron_match.h"

/* A gap this long is a change of date line, not of season. */
#define SKIPPED_DAY_MS (3 * DW_HOUR_MS)

/* No zone's clocks read a year that cron knows from here on. */
#define CRON_END_MS (DW_CRON_END_DAY * DW_DAY_MS + DW_OFFSET_BOUND_MS)

bool dw_cron_makes_up_for_gap(const dw_cron *cron, dw_zone_period period)
{
    return !cron->is_wildcard && period.shift_ms > 0 && period.shift_ms < SKIPPED_DAY_MS;
}

/* Whether it fires at the period's start only for the sake of times in the gap before it. */
static bool fires_for_gap(const dw_cron *cron, dw_zone_period period)
{
    int64_t start_wall_ms = period.start_ms + period.offset_ms;
    return dw_cron_makes_up_for_gap(cron, period) &&
           dw_cron_first_match(cron, start_wall_ms - period.shift_ms) < start_wall_ms &&
           dw_cron_first_match(cron, start_wall_ms) != start_wall_ms;
}

/* The wall time from which matches fire: a fixed expression sits out the second pass of a fold. */
static int64_t live_from_wall_ms(const dw_cron *cron, dw_zone_period period, int64_t from_ms)
{
    int64_t repeated_ms = cron->is_wildcard ? 0 : MAX(-period.shift_ms, 0);
    return MAX(from_ms, period.start_ms + repeated_ms) + period.offset_ms;
}

int64_t dw_cron_first_fire(const dw_cron *cron, const dw_zone *zone, int64_t from_ms)
{
    while (from_ms < CRON_END_MS) {
        dw_zone_period period = dw_zone_period_at(zone, from_ms);
        if (from_ms == period.start_ms && fires_for_gap(cron, period))
            return from_ms;
        int64_t wall_ms = dw_cron_first_match(cron, live_from_wall_ms(cron, period, from_ms));
        if (wall_ms < period.end_ms + period.offset_ms)
            return wall_ms - period.offset_ms;
        /* Leaps over the periods that hold no match, whatever their offsets. */
        wall_ms = dw_cron_first_match(cron, period.end_ms - DW_OFFSET_BOUND_MS);
        from_ms = MAX(period.end_ms, wall_ms - DW_OFFSET_BOUND_MS);
    }
    return DW_NEVER_MS;
}

int64_t dw_cron_last_fire(const dw_cron *cron, const dw_zone *zone, int64_t before_ms)
{
    while (before_ms > 0) {
        dw_zone_period period = dw_zone_period_at(zone, before_ms - 1);
        int64_t wall_ms = dw_cron_last_match(cron, before_ms + period.offset_ms);
        if (wall_ms != DW_UNSET_MS && wall_ms >= live_from_wall_ms(cron, period, period.start_ms))
            return wall_ms - period.offset_ms;
        if (fires_for_gap(cron, period))
            return period.start_ms;
        wall_ms = dw_cron_last_match(cron, MAX(period.start_ms, 0) + DW_OFFSET_BOUND_MS);
        before_ms = MIN(period.start_ms, wall_ms + DW_OFFSET_BOUND_MS);
    }
    return DW_UNSET_MS;
}

int64_t dw_cron_count_fires(const dw_cron *cron, const dw_zone *zone, int64_t from_ms,
                            int64_t before_ms)
{
    int64_t count = 0;
    while (from_ms < MIN(before_ms, CRON_END_MS)) {
        dw_zone_period period = dw_zone_period_at(zone, from_ms);
        count += from_ms == period.start_ms && fires_for_gap(cron, period);
        count += dw_cron_count_matches(cron, live_from_wall_ms(cron, period, from_ms),
                                       MIN(before_ms, period.end_ms) + period.offset_ms);
        from_ms = period.end_ms;
    }
    return count;
}
