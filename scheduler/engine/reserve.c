#include "scheduler/engine/reserve.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/state.h"

#include <inttypes.h>

#define MIB ((int64_t)DW_MIB)
#define ROOM_FOR_STARTS (32 * MIB)
#define ROOM_FOR_A_STEP (2 * MIB)
/* New work is taken again only this far above the mark, so that the answer does not flicker. */
#define RECOVERY_MARGIN (4 * MIB)
/* With more room than this, no step but one in each interval measures it. */
#define AMPLE_ROOM (1024 * MIB)
#define AMPLE_INTERVAL_MS 250

/* An outside worker holds its result itself, until there is room for it. */
static int64_t result_bytes_max(const dw_pool_entry *pool)
{
    if (!pool->settings || pool->settings->kind == DW_POOL_EXTERNAL)
        return 0;
    return pool->settings->kind == DW_POOL_IMMEDIATE ? MIB / 16 : MIB;
}

static void measure(dw_engine *engine)
{
    dw_reserve *reserve = &engine->reserve;
    reserve->room_bytes = dw_store_room_bytes(engine->options.store);
    bool is_ample = reserve->room_bytes >= AMPLE_ROOM;
    reserve->measure_at_mono_ms = engine->mono_ms + (is_ample ? AMPLE_INTERVAL_MS : 0);

    bool was_low = reserve->is_low;
    reserve->is_low = reserve->room_bytes < DW_ROOM_FOR_NEW_WORK + (was_low ? RECOVERY_MARGIN : 0);
    if (reserve->is_low && !was_low)
        dw_log(DW_LOG_WARNING,
               "the store's disk has %" PRId64 " MiB left, so new work is refused; under %" PRId64
               " MiB nothing starts. Free some space, or purge jobs",
               reserve->room_bytes / MIB, ROOM_FOR_STARTS / MIB);
    else if (was_low && !reserve->is_low)
        dw_log(DW_LOG_INFO, "the store's disk has room again");
}

void dw_reserve_update(dw_engine *engine)
{
    if (engine->mono_ms >= engine->reserve.measure_at_mono_ms)
        measure(engine);
    engine->reserve.promised_bytes = 0;
    for (unsigned i = 0; i < engine->index->pools->entries->len; i++) {
        const dw_pool_entry *pool = dw_pool_index_at(engine->index->pools, i);
        engine->reserve.promised_bytes += pool->running * result_bytes_max(pool);
    }
}

dw_status dw_reserve_check(const dw_engine *engine, dw_error *err)
{
    if (!engine->reserve.is_low)
        return DW_OK;
    return dw_refuse(err, DW_UNAVAILABLE, "disk_nearly_full",
                     "the store's disk has only %" PRId64
                     " MiB left, so new work is refused; free some space, or purge jobs",
                     engine->reserve.room_bytes / MIB);
}

bool dw_reserve_covers(const dw_engine *engine, const dw_pool_entry *pool)
{
    const dw_reserve *reserve = &engine->reserve;
    return reserve->room_bytes - reserve->promised_bytes >=
           ROOM_FOR_STARTS + result_bytes_max(pool);
}

void dw_reserve_promise(dw_engine *engine, const dw_pool_entry *pool)
{
    engine->reserve.promised_bytes += result_bytes_max(pool);
}

bool dw_reserve_covers_held_results(const dw_engine *engine)
{
    const GArray *returns = dw_crews_returns(engine->crews);
    int64_t bytes = ROOM_FOR_A_STEP;
    for (unsigned i = 0; i < returns->len; i++) {
        GBytes *output = g_array_index(returns, dw_return, i).result.output;
        /* Once in the log, and once in the file. */
        bytes += output ? 2 * (int64_t)g_bytes_get_size(output) : 0;
    }
    return engine->reserve.room_bytes >= bytes;
}
