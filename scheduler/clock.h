/* Where time comes from: the system, `--test-clock` or the simulator. Any thread may read it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct dw_clock dw_clock;
struct dw_clock {
    int64_t (*now_ms)(dw_clock *clock);  /* Sets due times. It may step either way. */
    int64_t (*mono_ms)(dw_clock *clock); /* Sets timeouts. */
    bool is_test;                        /* It moves only when told to, and no move is a jump. */
};
