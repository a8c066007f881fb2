/* The reports of pools.h. */
#include "scheduler/engine/api/pools.h"
#include "scheduler/engine/calls/calls.h"
#include "scheduler/engine/index/gates.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/agents.h"

#include <string.h>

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

static bool is_on_peer(const dw_api *api, const dw_run_entry *entry)
{
    return dw_run_entry_is_on_worker(entry) && entry->node != api->round->node;
}

void dw_prefetch_pool_report(dw_api *api, const char *name)
{
    dw_round *round = api->round;
    if (dw_round_lacks_store(round) || !dw_txn_prefetches(round->txn))
        return;
    const GList *link = dw_index_find_pool(round->index, name)->running_runs.head;
    for (int count = 0; link && count < DW_REPORT_ITEMS_MAX; link = link->next) {
        const dw_run_entry *entry = link->data;
        if (is_on_peer(api, entry))
            continue;
        dw_prefetch_alone(round->txn, dw_row_of(DW_ROW_RUN, entry->id));
        count++;
    }
}

static GArray *report_busy(dw_api *api, const dw_pool_entry *pool)
{
    dw_prefetch_pool_report(api, pool->name);
    GArray *busy = g_array_new(false, false, sizeof(dw_busy_worker));
    g_array_set_clear_func(busy, clear_busy_worker);
    const GList *link = dw_round_lacks_store(api->round) ? NULL : pool->running_runs.head;
    for (; link && busy->len < DW_REPORT_ITEMS_MAX; link = link->next) {
        const dw_run_entry *entry = link->data;
        const dw_run *run =
            is_on_peer(api, entry) ? NULL : dw_txn_bare_run(api->round->txn, entry->id);
        if (!run)
            continue;

        dw_busy_worker worker = {
            .number = dw_run_worker_number(run),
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

static void clear_held_key(void *item)
{
    dw_held_key *held = item;
    g_free((char *)held->status.key);
    g_free((char *)held->path);
}

static int compare_held_keys(const void *a, const void *b)
{
    return compare_keys(a, b)
               ?: g_strcmp0(((const dw_held_key *)a)->path, ((const dw_held_key *)b)->path);
}

typedef struct {
    GArray *keys;
    bool shows_paths;
} listing;

static bool add_held(const dw_held_key *held, void *context)
{
    const listing *list = context;
    if (list->keys->len == DW_REPORT_ITEMS_MAX)
        return false;
    dw_held_key copy = *held;
    copy.status.key = g_strdup(held->status.key);
    copy.path = held->path ? g_strdup(list->shows_paths ? held->path : "") : NULL;
    g_array_append_val(list->keys, copy);
    return true;
}

static bool add_held_key(const dw_key_status *status, void *context)
{
    return add_held(&(dw_held_key){ .status = *status }, context);
}

static GArray *report_held_keys(dw_api *api, const dw_pool_entry *pool)
{
    /* A path may hold a credential, or be that of a job that a confined token does not see. */
    listing list = { g_array_new(false, false, sizeof(dw_held_key)),
                     dw_grant_sees_credentials(api->actor->grant) &&
                         !dw_grant_is_confined(api->actor->grant) };
    g_array_set_clear_func(list.keys, clear_held_key);
    dw_gates_visit_held(api->round->index, pool, add_held, &list);
    dw_fair_queue_visit_held(pool->queue, add_held_key, &list);
    g_array_sort(list.keys, compare_held_keys);
    return list.keys;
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

static GArray *report_agents(const dw_api *api, const dw_pool_entry *pool)
{
    GArray *states = g_array_new(false, false, sizeof(dw_agent_state));
    g_autoptr(GPtrArray) agents = dw_settings_agents_of(api->round->settings, pool->name);
    for (unsigned i = 0; i < agents->len; i++) {
        const dw_agent *agent = agents->pdata[i];
        dw_agent_state state = { *agent, dw_count_running_on_agent(pool, agent) };
        g_array_append_val(states, state);
    }
    return states;
}

dw_pool_report *dw_report_pool_figures(dw_api *api, const char *name)
{
    const dw_pool_entry *pool = dw_index_find_pool(api->round->index, name);
    const dw_pool_workers *workers = dw_workers_of(api->round->workers, name);
    int64_t oldest_due_ms = dw_pool_entry_oldest_due_ms(pool);
    dw_pool_report report = {
        .pool = dw_pool_ref(pool->settings),
        .running = pool->running,
        .queued = pool->queued,
        .retrying = pool->retrying,
        .oldest_queued_ms =
            oldest_due_ms == DW_NEVER_MS ? DW_UNSET_MS : MAX(0, api->round->now_ms - oldest_due_ms),
        .succeeded = pool->tally[DW_TALLY_RUNS][DW_RUN_SUCCEEDED],
        .failed = pool->tally[DW_TALLY_RUNS][DW_RUN_FAILED],
        .rejected = workers->rejected,
        .steals = workers->steals,
        .usage = dw_usage_read(&workers->usage, api->round->mono_ms),
        .cpus = api->round->options->cpus,
    };
    return g_memdup2(&report, sizeof report);
}

dw_pool_report *dw_report_pool(dw_api *api, const char *name)
{
    const dw_pool_entry *pool = dw_index_find_pool(api->round->index, name);
    dw_pool_report *report = dw_report_pool_figures(api, name);
    report->busy = report_busy(api, pool);
    report->held_keys = report_held_keys(api, pool);
    report->overrides = report_overrides(pool);
    report->agents = report_agents(api, pool);
    return report;
}
