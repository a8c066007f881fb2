#pragma once

#include "scheduler/clock.h"

dw_clock *dw_system_clock(void);

/* Stands still until it is set. Its monotonic time is the system's, so timeouts stay real. */
typedef struct {
    dw_clock clock;
    _Atomic int64_t now_ms;
    _Atomic bool is_advancing;
} dw_test_clock;

void dw_test_clock_init(dw_test_clock *clock, int64_t now_ms);
