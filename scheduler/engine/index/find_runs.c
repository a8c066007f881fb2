/* Questions about the open runs. None of them changes the index. */
#include "scheduler/engine/index/private.h"

dw_run_entry *dw_index_run(const dw_index *index, int64_t id)
{
    void *found = g_hash_table_lookup(index->runs, &id);
    return found ? DW_OWNER(found, dw_run_entry, id) : NULL;
}

int64_t dw_index_job_of_open_run(const dw_index *index, int64_t id)
{
    const dw_run_entry *entry = dw_index_run(index, id);
    return entry ? entry->job_runs->job_id : dw_job_of_sleeper(index, id);
}

const dw_job_runs *dw_index_job_runs(const dw_index *index, int64_t job_id)
{
    return g_hash_table_lookup(index->job_runs, &job_id);
}

const GPtrArray *dw_runs_of_agent(const dw_pool_entry *pool, const char *agent)
{
    static const GPtrArray none = { 0 };
    return g_hash_table_lookup(pool->agents_runs, agent) ?: &none;
}

static const dw_run_entry *leading_entry(const dw_job_runs *runs)
{
    const GQueue *parts[] = { &runs->moving, &runs->held };
    for (size_t i = 0; runs->running > 0 && i < G_N_ELEMENTS(parts); i++) {
        for (const GList *link = parts[i]->head; link; link = link->next) {
            if (dw_run_entry_is_under_way(link->data))
                return link->data;
        }
    }
    const GList *first = runs->moving.head ?: runs->held.head;
    g_assert(first); /* The list is freed with its last run. */
    return first->data;
}

int64_t dw_index_leading_run(const dw_index *index, int64_t job_id)
{
    const dw_job_runs *runs = dw_index_job_runs(index, job_id);
    if (runs && (runs->running > 0 || !dw_sleepers_hold_up(index, job_id)))
        return leading_entry(runs)->id;
    g_autoptr(GArray) ids = dw_ids_new();
    dw_index_first_sleepers(index, job_id, false, 1, NULL, NULL, ids);
    dw_index_first_sleepers(index, job_id, true, 1, NULL, NULL, ids);
    return ids->len ? dw_ids_at(ids, 0) : 0;
}

int64_t dw_index_count_open_runs(const dw_index *index, int64_t job_id)
{
    const dw_job_runs *runs = dw_index_job_runs(index, job_id);
    return dw_index_count_sleepers(index, job_id) +
           (runs ? runs->moving.length + runs->held.length : 0);
}

GArray *dw_index_first_runs(const dw_index *index, int64_t job_id, unsigned limit,
                            dw_run_test matches, const void *context)
{
    GArray *ids = dw_ids_new();
    const dw_job_runs *runs = dw_index_job_runs(index, job_id);
    for (int i = 0; runs && i < 2; i++) {
        const GList *link = i == 0 ? runs->held.head : runs->moving.head;
        for (; link && ids->len < limit; link = link->next) {
            if (!matches || matches(link->data, context))
                g_array_append_val(ids, ((dw_run_entry *)link->data)->id);
        }
    }
    dw_index_first_sleepers(index, job_id, true, limit, matches, context, ids);
    dw_index_first_sleepers(index, job_id, false, limit, matches, context, ids);
    return ids;
}

static bool is_no_newer(const dw_run_entry *entry, const void *id)
{
    return entry->id <= *(const int64_t *)id;
}

/* A run that is done moves to the other list, so each share begins at the head. */
GArray *dw_index_runs_to_hold(const dw_index *index, int64_t job_id, bool held, int64_t through_id,
                              unsigned limit)
{
    const dw_job_runs *runs = dw_index_job_runs(index, job_id);
    const GList *link = !runs ? NULL : held ? runs->moving.head : runs->held.head;
    GArray *ids = dw_ids_new();
    for (; link && ids->len < limit; link = link->next) {
        if (is_no_newer(link->data, &through_id))
            g_array_append_val(ids, ((dw_run_entry *)link->data)->id);
    }
    dw_index_first_sleepers(index, job_id, !held, limit, is_no_newer, &through_id, ids);
    return ids;
}

GArray *dw_index_open_runs(const dw_index *index, int64_t job_id)
{
    return dw_index_first_runs(index, job_id, G_MAXUINT, NULL, NULL);
}

GArray *dw_index_find_runs(const dw_index *index, dw_run_test matches, const void *context)
{
    GArray *ids = dw_ids_new();
    GHashTableIter runs;
    void *id = NULL;
    g_hash_table_iter_init(&runs, index->runs);
    while (g_hash_table_iter_next(&runs, &id, NULL)) {
        if (!matches || matches(DW_OWNER(id, dw_run_entry, id), context))
            g_array_append_vals(ids, id, 1);
    }
    g_array_sort(ids, dw_compare_int64);
    return ids;
}

GArray *dw_index_find_running(const dw_index *index, dw_run_test matches, const void *context)
{
    GArray *ids = dw_ids_new();
    for (unsigned i = 0; i < dw_index_pool_count(index); i++) {
        const GList *link = dw_index_pool_at(index, i)->running_runs.head;
        for (; link; link = link->next) {
            if (matches(link->data, context))
                g_array_append_val(ids, ((dw_run_entry *)link->data)->id);
        }
    }
    g_array_sort(ids, dw_compare_int64);
    return ids;
}

GArray *dw_index_overdue_runs(const dw_index *index)
{
    return index->overdue_run_ids;
}

static bool has_step_for(const dw_run_entry *entry, const void *pool)
{
    g_auto(GStrv) pools = entry->step_pools ? g_strsplit(entry->step_pools, ",", -1) : NULL;
    return pools &&
           g_strv_contains((const char *const *)pools + MIN(entry->step, (int)g_strv_length(pools)),
                           pool);
}

bool dw_index_has_steps_for(const dw_index *index, const char *pool)
{
    g_autoptr(GArray) ids = dw_index_find_runs(index, has_step_for, pool);
    dw_index_list_sleepers(index, has_step_for, pool, ids);
    return ids->len > 0;
}

int64_t dw_count_running_on(const dw_pool_entry *pool, const char *node)
{
    int64_t running = 0;
    for (const GList *link = pool->running_runs.head; link; link = link->next) {
        const dw_run_entry *entry = link->data;
        running += entry->node == node && dw_run_entry_is_on_worker(entry);
    }
    return running;
}
