#include "scheduler/engine/api/waits.h"

#include "scheduler/engine/calls/waiting.h"
#include "scheduler/engine/work/claim.h"
#include "scheduler/engine/work/fire.h"

static bool run_has_finished(dw_api *api, dw_wait *wait)
{
    return !dw_index_job_of_open_run(api->round->index, wait->run_id);
}

static bool job_has_run(dw_api *api, dw_wait *wait)
{
    if (!dw_txn_has_seen_job(api->round->txn, wait->job_id) &&
        !(api->cluster && dw_news_had_job(api->cluster, wait->job_id)))
        return false;
    const dw_job *job = dw_txn_job(api->round->txn, wait->job_id);
    if (!job || (!dw_job_is_live(job) && dw_index_count_open_runs(api->round->index, job->id) == 0))
        return true;
    if (!job->last_run_id)
        return false;
    wait->is_over = run_has_finished;
    wait->run_id = job->last_run_id;
    return run_has_finished(api, wait);
}

static bool job_is_swept(dw_api *api, dw_wait *wait)
{
    /* The items of a purged job go after the job itself. */
    return dw_sweep_is_empty(dw_settings_sweep(api->round->settings, wait->swept_job_id)) &&
           (!dw_settings_sweep_items(api->round->settings) ||
            dw_txn_job(api->round->txn, wait->swept_job_id));
}

static bool pool_is_idle(dw_api *api, dw_wait *wait)
{
    const dw_pool_entry *pool = dw_index_find_pool(api->round->index, wait->pool);
    if (!pool)
        return true;
    dw_pool_state state = pool->settings->state;
    bool has_nothing_to_start = state == DW_POOL_OPEN
                                    ? pool->queued == 0 && !dw_can_admit(api->round, pool)
                                    : state == DW_POOL_PAUSED || state == DW_POOL_STOPPED;
    return pool->running == 0 && has_nothing_to_start;
}

static bool pool_has_task(dw_api *api, dw_wait *wait)
{
    const dw_pool_entry *pool = dw_index_find_pool(api->round->index, wait->pool);
    return !pool || pool->settings->kind != DW_POOL_EXTERNAL || dw_can_lease(api->round, pool);
}

static bool output_has_come(dw_api *api, dw_wait *wait)
{
    const dw_run_entry *entry = dw_index_run(api->round->index, wait->run_id);
    return !entry || entry->state != DW_RUN_RUNNING ||
           (api->cluster && dw_news_output(api->cluster, wait->name));
}

static void begin_wait(dw_api *api, dw_waiter waiter, dw_wait wait)
{
    wait.then = waiter.then;
    dw_begin_wait(api, waiter.call, waiter.wait_ms, wait);
}

void dw_wait_for_run(dw_api *api, dw_waiter waiter, int64_t run_id)
{
    int64_t job_id = dw_index_job_of_open_run(api->round->index, run_id);
    /* A run's end, or its erasure, also changes its job. */
    begin_wait(api, waiter, (dw_wait){ run_has_finished, MAX(job_id, 0), .run_id = run_id });
}

void dw_wait_for_job(dw_api *api, dw_waiter waiter, int64_t job_id)
{
    begin_wait(api, waiter, (dw_wait){ .is_over = job_has_run, .job_id = job_id });
}

void dw_wait_for_sweep(dw_api *api, dw_waiter waiter, int64_t job_id)
{
    dw_wait wait = { .is_over = job_is_swept, .swept_job_id = job_id };
    if (!job_is_swept(api, &wait))
        begin_wait(api, waiter, wait);
}

void dw_wait_for_idle_pool(dw_api *api, dw_waiter waiter, const char *pool)
{
    begin_wait(api, waiter, (dw_wait){ .is_over = pool_is_idle, .pool = g_strdup(pool) });
}

void dw_wait_for_task(dw_api *api, dw_waiter waiter, const char *pool)
{
    begin_wait(api, waiter,
               (dw_wait){ .is_over = pool_has_task, .pool = g_strdup(pool), .is_in_line = true });
}

void dw_wait_for_output(dw_api *api, dw_waiter waiter, int64_t run_id, const char *name)
{
    begin_wait(api, waiter,
               (dw_wait){ .is_over = output_has_come, .run_id = run_id, .name = g_strdup(name) });
}

void dw_wait_for_quiet(dw_api *api, dw_waiter waiter)
{
    begin_wait(api, waiter, (dw_wait){ 0 });
}
