/* The last of the disk is kept for finishing what has begun. As it fills, first new work is
 * refused, and then nothing more starts; results, cancels and clean-up get the rest. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/engine/pool_index.h"

typedef struct {
    int64_t room_bytes;
    int64_t promised_bytes; /* To the results of attempts in flight. */
    int64_t measure_at_mono_ms;
    bool is_low;
} dw_reserve;

/* Between two steps. */
void dw_reserve_update(dw_engine *engine);

/* DW_UNAVAILABLE if there is no room for a new job or an extra run. */
DW_CHECKED dw_status dw_reserve_check(const dw_engine *engine, dw_error *err);

/* Whether there is room for one more run in the pool, with the largest result that it can have. */
bool dw_reserve_covers(const dw_engine *engine, const dw_pool_entry *pool);
void dw_reserve_promise(dw_engine *engine, const dw_pool_entry *pool);

/* Whether a commit of the results that are being held would fit. */
bool dw_reserve_covers_held_results(const dw_engine *engine);
