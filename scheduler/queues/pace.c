#include "scheduler/queues/pace.h"

#include <glib.h>

/* Fine enough to be within 0.1% at 10,000 starts a second, and good for 29,000 years. */
enum {
    TICKS_PER_MS = 10000
};

static int64_t divide_rounding_up(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

static int64_t next_turn_tick(const dw_pace *pace, dw_rate rate)
{
    int64_t interval = divide_rounding_up(rate.period_ms * TICKS_PER_MS, rate.count);
    return MAX(pace->last_turn_tick + interval, pace->wanted_since_ms * TICKS_PER_MS);
}

dw_pace dw_pace_new(int64_t now_ms)
{
    return (dw_pace){ .last_turn_tick = INT64_MIN, .wanted_since_ms = now_ms };
}

void dw_pace_resume(dw_pace *pace, int64_t now_ms)
{
    pace->wanted_since_ms = now_ms;
}

int64_t dw_pace_next_ms(const dw_pace *pace, dw_rate rate)
{
    if (rate.count == 0)
        return pace->wanted_since_ms;
    return divide_rounding_up(next_turn_tick(pace, rate), TICKS_PER_MS);
}

void dw_pace_count_start(dw_pace *pace, dw_rate rate, int64_t at_ms)
{
    if (rate.count == 0)
        return;
    int64_t next = next_turn_tick(pace, rate);
    int64_t turn = CLAMP(next, (at_ms - DW_PACE_CATCH_UP_MS) * TICKS_PER_MS, at_ms * TICKS_PER_MS);
    pace->last_turn_tick = MAX(pace->last_turn_tick, turn);
}
