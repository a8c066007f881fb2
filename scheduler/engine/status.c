/* The reports on the server and on each pool. */
#include "scheduler/engine/access.h"
#include "scheduler/engine/pools.h"
#include "scheduler/engine/state.h"

#include <string.h>

dw_status_report dw_report_status(dw_engine *engine)
{
    dw_status_report report = {
        .now_ms = engine->now_ms,
        .started_at_ms = engine->started_at_ms,
        .can_write = !engine->store.is_away && !engine->stop.is_stopping,
        .is_stopping = engine->stop.is_stopping,
        .is_disk_nearly_full = engine->reserve.is_low,
        .grant = engine->actor ? engine->actor->grant : NULL,
    };
    for (unsigned i = 0; i < engine->index->pools->entries->len; i++) {
        const dw_pool_entry *pool = dw_pool_index_at(engine->index->pools, i);
        if (!dw_scope_has(dw_engine_scope(engine), pool->name))
            continue;
        for (size_t state = 0; state < G_N_ELEMENTS(report.jobs); state++)
            report.jobs[state] += pool->tally[DW_TALLY_JOBS][state];
        for (size_t state = 0; state < G_N_ELEMENTS(report.runs); state++)
            report.runs[state] += pool->tally[DW_TALLY_RUNS][state];
    }
    dw_lateness_report(&engine->lateness, dw_engine_scope(engine), &report);
    return report;
}

static void clear_busy_worker(void *data)
{
    dw_busy_worker *worker = data;
    g_free(worker->name);
    g_free(worker->job_name);
}

/* Both kinds of key report start with the key. */
static void clear_key(void *key)
{
    g_free(*(char **)key);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_workers(const void *a, const void *b)
{
    return ((const dw_busy_worker *)a)->number - ((const dw_busy_worker *)b)->number;
}

static GArray *report_busy(dw_engine *engine, const dw_pool_entry *pool)
{
    GArray *busy = g_array_new(false, false, sizeof(dw_busy_worker));
    g_array_set_clear_func(busy, clear_busy_worker);
    const GList *link = engine->store.is_away ? NULL : pool->running_runs.head;
    for (; link && busy->len < DW_REPORT_ITEMS_MAX; link = link->next) {
        const dw_run_entry *entry = link->data;
        bool is_on_peer =
            dw_run_entry_is_on_worker(entry) && entry->node != engine->nodes.self.name;
        const dw_run *run = is_on_peer ? NULL : dw_txn_run(engine->txn, entry->id);
        if (!run)
            continue;
        const char *number = run->lease_ttl_ms ? NULL : strrchr(run->worker, '-');
        dw_busy_worker worker = {
            .number = number ? (int)g_ascii_strtoll(number + 1, NULL, 10) : 0,
            .name = g_strdup(run->worker),
            .job_name = g_strdup(run->job_name),
            .run_name = dw_run_name(run),
            .started_at_ms = run->attempt_started_at_ms,
        };
        g_array_append_val(busy, worker);
    }
    g_array_sort(busy, compare_workers);
    return busy;
}

static bool add_held_key(const dw_key_status *status, void *context)
{
    GArray *keys = context;
    dw_key_status copy = *status;
    copy.key = g_strdup(status->key);
    g_array_append_val(keys, copy);
    return keys->len < DW_REPORT_ITEMS_MAX;
}

static GArray *report_held_keys(const dw_pool_entry *pool)
{
    GArray *keys = g_array_new(false, false, sizeof(dw_key_status));
    g_array_set_clear_func(keys, clear_key);
    dw_fair_queue_visit_held(pool->queue, add_held_key, keys);
    g_array_sort(keys, compare_keys);
    return keys;
}

static GArray *report_overrides(const dw_pool_entry *pool)
{
    GArray *overrides = g_array_new(false, false, sizeof(dw_key_override));
    g_array_set_clear_func(overrides, clear_key);
    GHashTableIter each;
    void *key = NULL;
    void *limits = NULL;
    g_hash_table_iter_init(&each, pool->overrides);
    while (overrides->len < DW_REPORT_ITEMS_MAX && g_hash_table_iter_next(&each, &key, &limits)) {
        dw_key_override override = { g_strdup(key), *(dw_key_limits *)limits };
        g_array_append_val(overrides, override);
    }
    g_array_sort(overrides, compare_keys);
    return overrides;
}

dw_pool_report *dw_report_pool_figures(dw_engine *engine, const char *name)
{
    const dw_pool_entry *pool = dw_pool_index_find(engine->index->pools, name);
    const dw_crew *crew = dw_crews_of(engine->crews, name);
    int64_t oldest_due_ms = dw_fair_queue_oldest_due_ms(pool->queue);
    dw_pool_report report = {
        .pool = dw_pool_ref(pool->settings),
        .running = pool->running,
        .queued = pool->queued,
        .retrying = pool->retrying,
        .oldest_queued_ms =
            oldest_due_ms == DW_NEVER_MS ? DW_UNSET_MS : MAX(0, engine->now_ms - oldest_due_ms),
        .succeeded = pool->tally[DW_TALLY_RUNS][DW_RUN_SUCCEEDED],
        .failed = pool->tally[DW_TALLY_RUNS][DW_RUN_FAILED],
        .rejected = crew->rejected,
        .steals = crew->steals,
        .usage = dw_crew_usage(crew, engine->mono_ms),
        .cpus = engine->options.cpus,
    };
    return g_memdup2(&report, sizeof report);
}

dw_pool_report *dw_report_pool(dw_engine *engine, const char *name)
{
    const dw_pool_entry *pool = dw_pool_index_find(engine->index->pools, name);
    dw_pool_report *report = dw_report_pool_figures(engine, name);
    report->busy = report_busy(engine, pool);
    report->held_keys = report_held_keys(pool);
    report->overrides = report_overrides(pool);
    return report;
}
