#include "server/feed/meters.h"

#include "scheduler/engine/api/commits.h"

#include <pthread.h>

#define MS INT64_C(1000)
#define SECONDS (1000 * MS)

const int64_t dw_timing_bounds_us[DW_TIMING_BOUNDS] = {
    500,          1 * MS,       2 * MS,        5 * MS,         10 * MS,     25 * MS,
    50 * MS,      100 * MS,     250 * MS,      500 * MS,       1 * SECONDS, 5 * SECONDS,
    15 * SECONDS, 60 * SECONDS, 600 * SECONDS, 3600 * SECONDS,
};

struct dw_meters {
    pthread_mutex_t lock;
    GHashTable *pools; /* dw_pool_meters by name. */
    dw_timings commit_time;
};

dw_meters *dw_meters_new(void)
{
    dw_meters *meters = g_new(dw_meters, 1);
    *meters =
        (dw_meters){ PTHREAD_MUTEX_INITIALIZER,
                     .pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    return meters;
}

void dw_meters_free(dw_meters *meters)
{
    g_hash_table_unref(meters->pools);
    g_free(meters);
}

static void timings_add(dw_timings *timings, int64_t duration_us)
{
    int bin = 0;
    while (bin < DW_TIMING_BOUNDS && duration_us > dw_timing_bounds_us[bin])
        bin++;
    timings->bins[bin]++;
    timings->sum_us += (double)MAX(duration_us, 0);
}

static dw_pool_meters *pool_named(dw_meters *meters, const char *name)
{
    dw_pool_meters *pool = g_hash_table_lookup(meters->pools, name);
    if (!pool) {
        pool = g_new0(dw_pool_meters, 1);
        g_hash_table_insert(meters->pools, g_strdup(name), pool);
    }
    return pool;
}

static void count_progress(dw_meters *meters, dw_run_progress progress)
{
    const dw_run *run = progress.run;
    dw_pool_meters *pool = pool_named(meters, run->pool);
    pool->runs[run->state] += progress.ended;
    if (progress.has_started && dw_run_measures_lateness(run))
        timings_add(&pool->lateness, dw_run_late_ms(run) * MS);
}

static void count_attempt(dw_meters *meters, const dw_attempt *attempt)
{
    /* Its items have been counted. */
    if (attempt->outcome == DW_REASON_ITEMS)
        return;
    dw_pool_meters *pool = pool_named(meters, attempt->pool);
    g_assert(attempt->outcome < G_N_ELEMENTS(pool->attempts));
    pool->attempts[attempt->outcome]++;
    timings_add(&pool->attempt_time, (attempt->finished_at_ms - attempt->started_at_ms) * MS);
}

void dw_meters_observe(dw_meters *meters, const dw_changes *changes)
{
    pthread_mutex_lock(&meters->lock);
    for (guint i = 0; i < changes->progress->len; i++)
        count_progress(meters, g_array_index(changes->progress, dw_run_progress, i));
    for (guint i = 0; i < changes->attempts->len; i++)
        count_attempt(meters, changes->attempts->pdata[i]);
    for (guint i = 0; i < changes->settings->len; i++) {
        const dw_setting *setting = &g_array_index(changes->settings, dw_setting, i);
        if (dw_setting_erases_pool(setting))
            g_hash_table_remove(meters->pools, setting->name);
    }
    pthread_mutex_unlock(&meters->lock);
}

void dw_meters_time_commit(dw_meters *meters, int64_t took_us)
{
    pthread_mutex_lock(&meters->lock);
    if (took_us >= 0)
        timings_add(&meters->commit_time, took_us);
    pthread_mutex_unlock(&meters->lock);
}

dw_pool_meters dw_meters_of_pool(dw_meters *meters, const char *pool)
{
    pthread_mutex_lock(&meters->lock);
    const dw_pool_meters *known = g_hash_table_lookup(meters->pools, pool);
    dw_pool_meters copy = known ? *known : (dw_pool_meters){ 0 };
    pthread_mutex_unlock(&meters->lock);
    return copy;
}

dw_timings dw_meters_commit_time(dw_meters *meters)
{
    pthread_mutex_lock(&meters->lock);
    dw_timings copy = meters->commit_time;
    pthread_mutex_unlock(&meters->lock);
    return copy;
}
