#include "scheduler/engine/overload.h"

#include "scheduler/engine/pools.h"
#include "scheduler/engine/state.h"

#include <inttypes.h>

dw_status dw_check_queue_room(dw_engine *engine, const dw_step *step, dw_error *err)
{
    const dw_pool *settings = dw_catalog_place(dw_engine_catalog(engine), step);
    const dw_pool_entry *pool = dw_pool_index_find(engine->index->pools, settings->name);
    /* Due jobs are about to enter the queue, but those that find a free worker pass right on. */
    bool passes_on = dw_pool_entry_starts_runs(pool) && settings->kind != DW_POOL_EXTERNAL;
    int64_t free_workers = passes_on ? settings->max - pool->running : 0;
    int64_t waiting = pool->unstarted + MAX(0, pool->due_jobs.length - MAX(0, free_workers));
    if (waiting < settings->queue_capacity)
        return DW_OK;
    dw_crews_of(engine->crews, pool->name)->rejected++;
    return dw_refuse(err, DW_OVERLOADED, "queue_full",
                     "pool \"%s\" is full: %" PRId64 " running of %d, %" PRId64
                     " queued of a queue_capacity of %" PRId64
                     "; try again soon, give the job an `at` or `in`, or enlarge the pool",
                     pool->name, pool->running, settings->max, waiting, settings->queue_capacity);
}
