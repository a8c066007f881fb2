/* The index as a whole, and its jobs' timers. Its runs are in runs.c. */
#include "scheduler/engine/index/private.h"

static bool is_due_before(const dw_heap_node *a, const dw_heap_node *b)
{
    const dw_job_entry *first = DW_OWNER(a, dw_job_entry, due);
    const dw_job_entry *second = DW_OWNER(b, dw_job_entry, due);
    if (first->timer.due_at_ms != second->timer.due_at_ms)
        return first->timer.due_at_ms < second->timer.due_at_ms;
    return first->item.id < second->item.id;
}

static void free_run_entry(void *id)
{
    dw_run_entry *entry = DW_OWNER(id, dw_run_entry, id);
    g_free(entry->key);
    g_free(entry);
}

dw_index *dw_index_new(int64_t now_ms, int cpus, bool allow_commands)
{
    dw_index *index = g_new0(dw_index, 1);
    index->now_ms = now_ms;
    index->pools = dw_pool_index_new(now_ms, is_due_before, allow_commands);
    index->jobs = dw_id_table_new(sizeof(dw_job_entry));
    index->runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_run_entry, NULL);
    index->job_runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    index->start_jobs = g_hash_table_new(NULL, NULL);
    index->job_timers = dw_wheel_new(now_ms);
    index->run_timers = dw_wheel_new(now_ms);
    dw_sleepers_init(index);
    index->untended_links = g_hash_table_new(NULL, NULL);
    index->gates = dw_gates_new(now_ms);
    index->large_runs = dw_large_runs_new();
    for (dw_delay_kind kind = 0; kind < DW_NO_DELAY; kind++)
        index->notice_after_ms[kind] = dw_ids_new();
    index->overdue_run_ids = dw_ids_new();

    g_autoptr(GPtrArray) built_in = dw_pools_built_in(cpus);
    for (unsigned i = 0; i < built_in->len; i++) {
        dw_pool *pool = g_ptr_array_index(built_in, i);
        dw_index_apply_pool(index, pool->name, pool);
    }
    return index;
}

void dw_index_free(dw_index *index)
{
    dw_pool_index_free(index->pools);
    dw_wheel_free(index->job_timers);
    dw_wheel_free(index->run_timers);
    dw_wheel_free(index->sleeper_timers);
    dw_id_table_free(index->sleepers);
    dw_id_table_free(index->job_sleepers);
    g_queue_clear(&index->untended);
    g_hash_table_unref(index->untended_links);
    dw_gates_free(index->gates);
    g_hash_table_unref(index->large_runs);
    dw_id_table_free(index->jobs);
    g_hash_table_unref(index->start_jobs);
    g_hash_table_unref(index->runs);
    g_hash_table_unref(index->job_runs);
    for (dw_delay_kind kind = 0; kind < DW_NO_DELAY; kind++)
        g_array_unref(index->notice_after_ms[kind]);
    g_array_unref(index->overdue_run_ids);
    g_clear_pointer(&index->last_starts, g_hash_table_unref);
    g_free(index);
}

void dw_index_add_tally(dw_index *index, const dw_tally *tally)
{
    dw_pool_entry *pool = dw_index_pool(index, tally->pool);
    if ((unsigned)tally->subject < DW_TALLY_SUBJECTS && (unsigned)tally->state < DW_TALLY_STATES)
        pool->tally[tally->subject][tally->state] += tally->count;
}

static dw_heap *due_jobs_of(const dw_index *index, const dw_job_entry *entry)
{
    dw_pool_entry *pool = dw_pool_index_at(index->pools, entry->pool_number);
    dw_pool_entry_activate(pool);
    return &pool->due_jobs;
}

static void disarm(dw_index *index, dw_job_entry *entry)
{
    dw_wheel_cancel(index->job_timers, &entry->timer);
    if (dw_heap_node_is_queued(&entry->due))
        dw_heap_remove(due_jobs_of(index, entry), &entry->due);
}

static void arm(dw_index *index, dw_job_entry *entry, int64_t wake_at_ms)
{
    if (wake_at_ms > index->now_ms) {
        dw_wheel_arm(index->job_timers, &entry->timer, wake_at_ms);
        return;
    }
    entry->timer.due_at_ms = wake_at_ms;
    dw_heap_add(due_jobs_of(index, entry), &entry->due);
}

static void erase_timer(dw_index *index, int64_t id)
{
    dw_job_entry *entry = dw_id_table_find(index->jobs, id);
    if (entry) {
        disarm(index, entry);
        dw_pool_index_at(index->pools, entry->pool_number)->users--;
        dw_id_table_remove(index->jobs, entry);
    }
}

void dw_index_erase_job(dw_index *index, int64_t id)
{
    erase_timer(index, id);
    g_hash_table_remove(index->start_jobs, GSIZE_TO_POINTER(id));
}

GArray *dw_index_start_jobs(const dw_index *index, const char *pool)
{
    GArray *ids = dw_ids_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, index->start_jobs);
    for (void *id = NULL, *own = NULL; g_hash_table_iter_next(&each, &id, &own);) {
        if (!pool || g_str_equal(own, pool))
            g_array_append_vals(ids, &(int64_t){ (int64_t)GPOINTER_TO_SIZE(id) }, 1);
    }
    g_array_sort(ids, dw_compare_int64);
    return ids;
}

void dw_index_apply_job(dw_index *index, const dw_job *job)
{
    if (job->kind == DW_SCHEDULE_ON_START && dw_job_is_live(job))
        g_hash_table_insert(index->start_jobs, GSIZE_TO_POINTER(job->id),
                            (void *)g_intern_string(job->pool));
    else if (g_hash_table_size(index->start_jobs) > 0)
        g_hash_table_remove(index->start_jobs, GSIZE_TO_POINTER(job->id));
    int64_t wake_at_ms = dw_job_timer_at_ms(job);
    if (wake_at_ms == DW_NEVER_MS) {
        erase_timer(index, job->id);
        return;
    }
    dw_job_entry *entry = dw_id_table_find(index->jobs, job->id);
    if (entry) {
        disarm(index, entry);
        dw_pool_index_at(index->pools, entry->pool_number)->users--;
    } else {
        entry = dw_id_table_add(index->jobs, job->id);
    }
    dw_pool_entry *pool = dw_index_pool(index, dw_job_admitting_pool(job));
    pool->users++;
    entry->pool_number = pool->number;
    entry->is_series = dw_schedule_kind_is_series(job->kind);
    arm(index, entry, wake_at_ms);
}

void dw_index_defer_job(dw_index *index, int64_t id, int64_t until_ms)
{
    dw_job_entry *entry = dw_id_table_find(index->jobs, id);
    if (!entry)
        return;
    disarm(index, entry);
    arm(index, entry, until_ms);
}

const dw_job_entry *dw_index_first_due(const dw_pool_entry *pool)
{
    dw_heap_node *first = dw_heap_first(&pool->due_jobs);
    return first ? DW_OWNER(first, dw_job_entry, due) : NULL;
}

void dw_index_peek_jobs(const dw_index *index, int64_t until_ms, unsigned looks, GArray *ids)
{
    g_autoptr(GPtrArray) timers = g_ptr_array_new();
    dw_wheel_peek(index->job_timers, until_ms, looks, timers);
    for (unsigned i = 0; i < timers->len; i++)
        g_array_append_vals(ids, &DW_OWNER(timers->pdata[i], dw_job_entry, timer)->item.id, 1);
}

void dw_index_list_series(const dw_index *index, GArray *ids)
{
    for (const dw_job_entry *entry = NULL; (entry = dw_id_table_next(index->jobs, entry));) {
        if (entry->is_series)
            g_array_append_vals(ids, &entry->item.id, 1);
    }
}

static void wake_run(dw_index *index, dw_run_entry *entry)
{
    bool is_overdue = entry->state == DW_RUN_RUNNING || entry->is_heartbeat ||
                      index->now_ms > entry->deadline_ms ||
                      index->now_ms >= dw_index_notice_at_ms(index, entry);
    dw_index_place_run(index, entry);
    /* It gets its next timer once dw_settle_overdue() has handled it. */
    if (is_overdue) {
        dw_wheel_cancel(index->run_timers, &entry->timer);
        g_array_append_val(index->overdue_run_ids, entry->id);
    }
}

void dw_index_advance(dw_index *index, int64_t now_ms)
{
    index->now_ms = now_ms;
    dw_pool_index_advance(index->pools, now_ms);

    dw_gates_advance(index->gates, now_ms);
    dw_large_runs_let_one_go(index);

    dw_wheel_advance(index->job_timers, now_ms);
    for (dw_timer *timer; (timer = dw_wheel_pop(index->job_timers));)
        arm(index, DW_OWNER(timer, dw_job_entry, timer), timer->due_at_ms);

    dw_wheel_advance(index->run_timers, now_ms);
    for (dw_timer *timer; (timer = dw_wheel_pop(index->run_timers));)
        wake_run(index, DW_OWNER(timer, dw_run_entry, timer));
    dw_sleepers_advance(index);
}

int64_t dw_index_next_wake_ms(const dw_index *index)
{
    if (dw_large_runs_can_go(index))
        return index->now_ms;
    int64_t jobs_ms = dw_wheel_next_wake_ms(index->job_timers);
    int64_t runs_ms =
        MIN(dw_wheel_next_wake_ms(index->run_timers), dw_wheel_next_wake_ms(index->sleeper_timers));
    int64_t gates_ms = dw_gates_next_wake_ms(index->gates);
    int64_t pools_ms = dw_pool_index_next_wake_ms(index->pools);
    return MIN(MIN(jobs_ms, runs_ms), MIN(gates_ms, pools_ms));
}
