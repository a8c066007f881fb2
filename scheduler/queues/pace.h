/* Spreads starts evenly at a rate. It reads no clock; the times given to it never go backwards. */
#pragma once

#include <stdint.h>

/* Starts are spread evenly over the period. A count of 0 is no limit. */
typedef struct {
    int64_t count, period_ms;
} dw_rate;

/* A caller with work that comes by up to this late may make up the starts that it missed. That is
 * how a rate of several starts in a millisecond is reached; it is also the longest burst. */
enum {
    DW_PACE_CATCH_UP_MS = 10
};

/* It holds the last turn rather than the next, so that a change of rate applies at once. */
typedef struct {
    int64_t last_turn_tick;
    int64_t wanted_since_ms;
} dw_pace;

dw_pace dw_pace_new(int64_t now_ms);
/* There is work again after a rest: turns that passed unused are gone. */
void dw_pace_resume(dw_pace *pace, int64_t now_ms);
/* When the next start may be. */
int64_t dw_pace_next_ms(const dw_pace *pace, dw_rate rate);
/* Starts that came before their turn, such as those found at a restart, run up no debt. */
void dw_pace_count_start(dw_pace *pace, dw_rate rate, int64_t at_ms);
