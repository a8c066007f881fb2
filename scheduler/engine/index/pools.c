#include "scheduler/engine/index/private.h"

#include <string.h>

static void free_entry(void *data)
{
    dw_pool_entry *pool = data;
    g_free(pool->name);
    g_clear_pointer(&pool->settings, dw_pool_unref);
    g_hash_table_unref(pool->overrides);
    g_hash_table_unref(pool->agents_runs);
    dw_heap_clear(&pool->due_jobs);
    dw_heap_clear(&pool->ready);
    dw_fair_queue_free(pool->queue);
    g_free(pool);
}

static bool has_been_ready_longer(const dw_heap_node *a, const dw_heap_node *b)
{
    return DW_OWNER(a, dw_run_entry, ready_node)->item.due_at_ms <
           DW_OWNER(b, dw_run_entry, ready_node)->item.due_at_ms;
}

dw_pool_index *dw_pool_index_new(int64_t now_ms, dw_heap_before is_due_before, bool allow_commands)
{
    dw_pool_index *pools = g_new0(dw_pool_index, 1);
    pools->entries = g_ptr_array_new_with_free_func(free_entry);
    pools->now_ms = now_ms;
    pools->spare = g_ptr_array_new();
    pools->timers = dw_wheel_new(now_ms);
    pools->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    pools->is_due_before = is_due_before;
    pools->allow_commands = allow_commands;
    return pools;
}

void dw_pool_index_free(dw_pool_index *pools)
{
    g_clear_pointer(&pools->catalog, dw_catalog_unref);
    g_hash_table_unref(pools->by_name);
    dw_wheel_free(pools->timers);
    g_ptr_array_unref(pools->spare);
    g_ptr_array_unref(pools->entries);
    g_free(pools);
}

static dw_pool_entry *add_entry(dw_pool_index *pools)
{
    dw_pool_entry *pool = g_new0(dw_pool_entry, 1);
    pool->owner = pools;
    pool->number = pools->entries->len;
    pool->overrides = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    pool->agents_runs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    pool->due_jobs.before = pools->is_due_before;
    pool->ready.before = has_been_ready_longer;
    pool->link.data = pool;
    g_ptr_array_add(pools->entries, pool);
    return pool;
}

dw_pool_entry *dw_pool_index_entry(dw_pool_index *pools, const char *name)
{
    dw_pool_entry *pool = g_hash_table_lookup(pools->by_name, name);
    if (pool)
        return pool;
    pool = pools->spare->len ? g_ptr_array_steal_index(pools->spare, pools->spare->len - 1)
                             : add_entry(pools);
    g_free(pool->name);
    pool->name = g_strdup(name);
    g_clear_pointer(&pool->queue, dw_fair_queue_free);
    pool->queue = dw_fair_queue_new(pools->now_ms);
    g_hash_table_insert(pools->by_name, pool->name, pool);
    return pool;
}

static void move_to_list(dw_pool_entry *pool, GQueue *list)
{
    if (pool->list)
        g_queue_unlink(pool->list, &pool->link);
    if (list)
        g_queue_push_tail_link(list, &pool->link);
    pool->list = list;
}

void dw_pool_entry_activate(dw_pool_entry *pool)
{
    dw_pool_index *pools = pool->owner;
    if (pool->list == &pools->active)
        return;
    move_to_list(pool, &pools->active);
    dw_wheel_cancel(pools->timers, &pool->timer);
    dw_fair_queue_advance(pool->queue, pools->now_ms);
}

static bool is_unused(const dw_pool_entry *pool)
{
    static const int64_t none[DW_TALLY_SUBJECTS][DW_TALLY_STATES];
    return *pool->name && !pool->settings && pool->users == 0 &&
           g_hash_table_size(pool->overrides) == 0 && memcmp(pool->tally, none, sizeof none) == 0;
}

static int64_t next_wake_ms(const dw_pool_entry *pool)
{
    int64_t resume_at_ms = pool->settings ? pool->settings->resume_at_ms : 0;
    return MIN(dw_fair_queue_next_wake_ms(pool->queue), resume_at_ms ?: DW_NEVER_MS);
}

void dw_pool_entry_rest(dw_pool_entry *pool, bool wants_thread)
{
    dw_pool_index *pools = pool->owner;
    move_to_list(pool, wants_thread ? &pools->wanting_thread : NULL);
    int64_t wake_at_ms = next_wake_ms(pool);
    if (wake_at_ms != DW_NEVER_MS)
        dw_wheel_arm(pools->timers, &pool->timer, wake_at_ms);
    if (is_unused(pool)) {
        g_hash_table_remove(pools->by_name, pool->name);
        *pool->name = '\0';
        g_ptr_array_add(pools->spare, pool);
    }
}

void dw_pool_index_advance(dw_pool_index *pools, int64_t now_ms)
{
    /* Each queue has to see a jump back, to take its holds and rates along. */
    for (unsigned i = 0; now_ms < pools->now_ms && i < pools->entries->len; i++)
        dw_pool_entry_activate(dw_pool_index_at(pools, i));
    pools->now_ms = now_ms;
    for (const GList *link = pools->active.head; link; link = link->next)
        dw_fair_queue_advance(((dw_pool_entry *)link->data)->queue, now_ms);
    dw_wheel_advance(pools->timers, now_ms);
    for (dw_timer *timer; (timer = dw_wheel_pop(pools->timers));)
        dw_pool_entry_activate(DW_OWNER(timer, dw_pool_entry, timer));
}

int64_t dw_pool_index_next_wake_ms(const dw_pool_index *pools)
{
    int64_t wake_at_ms = dw_wheel_next_wake_ms(pools->timers);
    for (const GList *link = pools->active.head; link; link = link->next) {
        int64_t pool_ms = next_wake_ms(link->data);
        wake_at_ms = MIN(wake_at_ms, pool_ms);
    }
    return wake_at_ms;
}

dw_pool_entry *dw_pool_index_find(const dw_pool_index *pools, const char *name)
{
    dw_pool_entry *pool = g_hash_table_lookup(pools->by_name, name);
    return pool && pool->settings ? pool : NULL;
}

dw_catalog *dw_pool_index_catalog(dw_pool_index *pools)
{
    if (!pools->catalog) {
        g_autoptr(GPtrArray) existing = g_ptr_array_new();
        for (unsigned i = 0; i < pools->entries->len; i++) {
            if (dw_pool_index_at(pools, i)->settings)
                g_ptr_array_add(existing, dw_pool_index_at(pools, i)->settings);
        }
        pools->catalog = dw_catalog_new(existing, pools->allow_commands);
    }
    return pools->catalog;
}

int dw_pool_core_threads(const dw_pool *pool)
{
    return pool->kind == DW_POOL_IMMEDIATE ? 1 : pool->core;
}

/* An outside worker or an agent holds its result itself, until there is room for it. */
int64_t dw_pool_entry_result_bytes_max(const dw_pool_entry *pool)
{
    if (!pool->settings || dw_pool_is_leased_from(pool->settings))
        return 0;
    return (int64_t)(pool->settings->kind == DW_POOL_IMMEDIATE ? DW_MIB / 16 : DW_MIB);
}

static void count_settings(const dw_pool_entry *pool, int sign)
{
    pool->owner->core_threads += pool->settings ? sign * dw_pool_core_threads(pool->settings) : 0;
    pool->owner->result_bytes_max += sign * pool->running * dw_pool_entry_result_bytes_max(pool);
}

void dw_pool_index_configure(dw_pool_index *pools, dw_pool_entry *pool, dw_pool *settings)
{
    dw_pool_entry_activate(pool);
    g_clear_pointer(&pools->catalog, dw_catalog_unref);
    count_settings(pool, -1);
    g_clear_pointer(&pool->settings, dw_pool_unref);
    pool->settings = settings ? dw_pool_ref(settings) : NULL;
    count_settings(pool, +1);
    if (!settings)
        return;
    dw_fair_limits limits = {
        .rate = settings->rate,
        .per_key = settings->per_key,
        .lanes = settings->kind == DW_POOL_WORK_STEALING ? settings->max : 1,
    };
    dw_fair_queue_configure(pool->queue, &limits);
}

void dw_pool_entry_override(dw_pool_entry *pool, const char *key, const dw_key_limits *limits)
{
    dw_pool_entry_activate(pool);
    dw_fair_queue_override(pool->queue, key, limits);
    if (limits)
        g_hash_table_replace(pool->overrides, g_strdup(key), g_memdup2(limits, sizeof *limits));
    else
        g_hash_table_remove(pool->overrides, key);
}

bool dw_pool_entry_is_ordered(const dw_pool_entry *pool)
{
    return pool->settings && pool->settings->kind == DW_POOL_SINGLE;
}

bool dw_pool_entry_starts_runs(const dw_pool_entry *pool)
{
    return pool->settings &&
           (pool->settings->state == DW_POOL_OPEN || pool->settings->state == DW_POOL_DRAINING);
}

int64_t dw_pool_entry_oldest_due_ms(const dw_pool_entry *pool)
{
    const dw_heap_node *first = dw_heap_first(&pool->ready);
    return first ? DW_OWNER(first, dw_run_entry, ready_node)->item.due_at_ms : DW_NEVER_MS;
}

dw_catalog *dw_index_catalog(dw_index *index)
{
    return dw_pool_index_catalog(index->pools);
}

dw_pool_entry *dw_index_find_pool(const dw_index *index, const char *name)
{
    dw_pool_entry *pool = dw_pool_index_find(index->pools, name);
    if (pool)
        dw_pool_entry_activate(pool);
    return pool;
}

dw_pool_entry *dw_index_pool(dw_index *index, const char *name)
{
    dw_pool_entry *pool = dw_pool_index_entry(index->pools, name);
    dw_pool_entry_activate(pool);
    return pool;
}

const GQueue *dw_index_active_pools(const dw_index *index)
{
    return &index->pools->active;
}

int dw_index_activate_for_threads(dw_index *index, int threads)
{
    GQueue *wanting = &index->pools->wanting_thread;
    int activated = 0;
    for (; activated < threads && wanting->head; activated++)
        dw_pool_entry_activate(wanting->head->data);
    return activated;
}

int dw_index_core_threads(const dw_index *index)
{
    return index->pools->core_threads;
}

int64_t dw_index_result_bytes_max(const dw_index *index)
{
    return index->pools->result_bytes_max;
}

unsigned dw_index_pool_count(const dw_index *index)
{
    return index->pools->entries->len;
}

dw_pool_entry *dw_index_pool_at(const dw_index *index, unsigned number)
{
    return dw_pool_index_at(index->pools, number);
}
