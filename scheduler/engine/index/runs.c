/* The index's open runs: which of a job's runs goes next, and which belong in a pool's queue. */
#include "scheduler/engine/index/private.h"

dw_run_entry *dw_index_run(const dw_index *index, int64_t id)
{
    void *found = g_hash_table_lookup(index->runs, &id);
    return found ? DW_OWNER(found, dw_run_entry, id) : NULL;
}

/* The key as the pool's queue knows it. */
static const char *queue_key(const dw_run_entry *entry)
{
    return dw_pool_entry_is_ordered(entry->pool) ? NULL : entry->key;
}

static bool belongs_in_queue(const dw_index *index, const dw_run_entry *entry)
{
    int64_t now_ms = index->now_ms;
    bool is_ordered = dw_pool_entry_is_ordered(entry->pool);
    bool cannot_start_here =
        (entry->needs_commands && !(index->has_commands_elsewhere && is_ordered)) ||
        entry->lacks_secret;
    bool is_next = !entry->in_order || entry->job_runs->next_in_order == entry;
    bool keeps_place = entry->state == DW_RUN_RETRYING && is_ordered;
    return entry->state != DW_RUN_RUNNING && !entry->is_heartbeat && !entry->agent &&
           !entry->held && !cannot_start_here && is_next && now_ms <= entry->deadline_ms &&
           (entry->wake_at_ms <= now_ms || keeps_place);
}

int64_t dw_index_notice_at_ms(const dw_index *index, const dw_run_entry *entry)
{
    const GArray *after_ms =
        entry->delay_kind == DW_NO_DELAY ? NULL : index->notice_after_ms[entry->delay_kind];
    for (unsigned i = 0; after_ms && i < after_ms->len; i++) {
        if (dw_ids_at(after_ms, i) > entry->delay_noticed_ms)
            return entry->delay_since_ms + dw_ids_at(after_ms, i);
    }
    return DW_NEVER_MS;
}

static int64_t timer_due_ms(const dw_index *index, const dw_run_entry *entry)
{
    int64_t notice_at_ms = dw_index_notice_at_ms(index, entry);
    if (entry->state == DW_RUN_RUNNING || entry->is_heartbeat)
        return MIN(entry->wake_at_ms, notice_at_ms);
    int64_t expired_at_ms = entry->deadline_ms + (entry->deadline_ms != DW_NEVER_MS);
    int64_t ready_at_ms = entry->wake_at_ms > index->now_ms ? entry->wake_at_ms : DW_NEVER_MS;
    return MIN(expired_at_ms, MIN(ready_at_ms, notice_at_ms));
}

static void leave_queue(dw_index *index, dw_run_entry *entry)
{
    if (!dw_heap_node_is_queued(&entry->ready_node))
        return;
    dw_heap_remove(&entry->pool->ready, &entry->ready_node);
    dw_fair_queue_remove(entry->pool->queue, &entry->item);
    dw_gates_unpark(entry);
    dw_large_runs_unpark(index, entry);
}

void dw_index_place_run(dw_index *index, dw_run_entry *entry)
{
    dw_pool_entry_activate(entry->pool);
    index->has_lacked_secrets |= entry->lacks_secret;
    index->has_needed_commands |= entry->needs_commands;
    bool is_ready = dw_heap_node_is_queued(&entry->ready_node);
    bool belongs = belongs_in_queue(index, entry);
    if (is_ready && !belongs) {
        leave_queue(index, entry);
        dw_gates_review(index->gates, entry->route);
    } else if (belongs && !is_ready) {
        entry->item.priority = dw_pool_entry_is_ordered(entry->pool) ? 0 : entry->priority;
        dw_heap_add(&entry->pool->ready, &entry->ready_node);
        dw_fair_queue_add(entry->pool->queue, &entry->item, queue_key(entry));
    }

    int64_t due_at_ms = timer_due_ms(index, entry);
    if (due_at_ms == DW_NEVER_MS)
        dw_wheel_cancel(index->run_timers, &entry->timer);
    else
        dw_wheel_arm(index->run_timers, &entry->timer, due_at_ms);
}

const dw_job_runs *dw_index_job_runs(const dw_index *index, int64_t job_id)
{
    return g_hash_table_lookup(index->job_runs, &job_id);
}

static dw_job_runs *job_runs_for(dw_index *index, int64_t job_id)
{
    dw_job_runs *runs = g_hash_table_lookup(index->job_runs, &job_id);
    if (!runs) {
        runs = g_new0(dw_job_runs, 1);
        runs->job_id = job_id;
        g_hash_table_add(index->job_runs, runs);
    }
    return runs;
}

static GQueue *list_of(const dw_run_entry *entry)
{
    return entry->held ? &entry->job_runs->held : &entry->job_runs->moving;
}

static bool goes_after(const dw_run_entry *a, const dw_run_entry *b)
{
    return a->item.due_at_ms != b->item.due_at_ms ? a->item.due_at_ms > b->item.due_at_ms
                                                  : a->id > b->id;
}

/* Most runs go at the end. Those that do not, such as retried ones, tend to come in order, so the
 * search starts where the last one ended. */
static void join_job_runs(dw_run_entry *entry)
{
    GQueue *part = list_of(entry);
    GList *earlier = part->tail;
    dw_run_entry *finger = entry->job_runs->finger;
    if (earlier && goes_after(earlier->data, entry)) {
        earlier = finger && finger->held == entry->held ? &finger->link : earlier;
        while (earlier->next && goes_after(entry, earlier->next->data))
            earlier = earlier->next;
        while (earlier && goes_after(earlier->data, entry))
            earlier = earlier->prev;
        entry->job_runs->finger = entry;
    }
    entry->link = (GList){ .data = entry };
    g_queue_insert_after_link(part, earlier, &entry->link);
}

static void leave_job_runs(dw_run_entry *entry)
{
    const GList *neighbour = entry->link.prev ?: entry->link.next;
    if (entry->job_runs->finger == entry)
        entry->job_runs->finger = neighbour ? neighbour->data : NULL;
    g_queue_unlink(list_of(entry), &entry->link);
}

static void choose_next(dw_index *index, dw_job_runs *runs)
{
    dw_run_entry *earlier = runs->next_in_order;
    runs->next_in_order = runs->running == 0 ? g_queue_peek_head(&runs->moving) : NULL;
    if (earlier && earlier != runs->next_in_order)
        dw_index_place_run(index, earlier);
    if (runs->next_in_order && earlier != runs->next_in_order)
        dw_index_place_run(index, runs->next_in_order);
}

static bool takes_room(const dw_run_entry *entry)
{
    return entry->state == DW_RUN_RUNNING && !entry->is_heartbeat;
}

const GPtrArray *dw_runs_of_agent(const dw_pool_entry *pool, const char *agent)
{
    static const GPtrArray none = { 0 };
    return g_hash_table_lookup(pool->agents_runs, agent) ?: &none;
}

static void count_for_agent(const dw_run_entry *entry, int change)
{
    GHashTable *lists = entry->pool->agents_runs;
    if (!g_hash_table_contains(lists, entry->agent))
        g_hash_table_insert(lists, (void *)entry->agent, g_ptr_array_new());
    GPtrArray *list = g_hash_table_lookup(lists, entry->agent);
    if (change > 0)
        g_ptr_array_add(list, (void *)entry);
    else
        g_ptr_array_remove(list, (void *)entry);
    if (list->len == 0)
        g_hash_table_remove(lists, entry->agent);
}

static void count(const dw_run_entry *entry, int change)
{
    dw_pool_entry *pool = entry->pool;
    dw_pool_entry_activate(pool);
    pool->users += change;
    if (entry->agent)
        count_for_agent(entry, change);
    if (takes_room(entry)) {
        pool->owner->result_bytes_max += change * dw_pool_entry_result_bytes_max(pool);
        pool->running += change;
        entry->job_runs->running += change;
    } else if (!entry->held && !entry->is_heartbeat) {
        *(entry->state == DW_RUN_QUEUED ? &pool->queued : &pool->retrying) += change;
        pool->unstarted += entry->attempt == 0 ? change : 0;
    }
}

/* Undoes all that the entry counts for, but for its place among its job's runs and an ongoing
 * attempt. */
static void withdraw(dw_index *index, dw_run_entry *entry, bool attempt_goes_on)
{
    count(entry, -1);
    leave_queue(index, entry);
    if (takes_room(entry) && !attempt_goes_on) {
        dw_fair_queue_finished(entry->pool->queue, entry->key);
        dw_gates_count_attempt(entry, -1);
        dw_large_runs_end_attempt(index, entry);
        g_queue_unlink(&entry->pool->running_runs, &entry->running_link);
    }
}

void dw_index_erase_run(dw_index *index, int64_t id)
{
    dw_run_entry *entry = dw_index_run(index, id);
    if (!entry)
        return;
    dw_job_runs *runs = entry->job_runs;
    withdraw(index, entry, false);
    dw_gates_leave(index->gates, entry->route);
    dw_wheel_cancel(index->run_timers, &entry->timer);
    leave_job_runs(entry);
    if (runs->next_in_order == entry)
        runs->next_in_order = NULL;
    g_hash_table_remove(index->runs, &id);

    choose_next(index, runs);
    if (g_queue_is_empty(&runs->moving) && g_queue_is_empty(&runs->held))
        g_hash_table_remove(index->job_runs, runs);
}

static dw_run_entry *add_entry(dw_index *index, const dw_run *run)
{
    dw_run_entry *entry = g_new0(dw_run_entry, 1);
    entry->id = run->id;
    entry->job_runs = job_runs_for(index, run->job_id);
    entry->running_link.data = entry;
    entry->held = run->held;
    entry->item.due_at_ms = run->due_at_ms + run->jitter_ms;
    entry->item.order[0] = run->job_id;
    entry->item.order[1] = run->id;
    join_job_runs(entry);
    g_hash_table_add(index->runs, &entry->id);
    return entry;
}

static void copy_row(dw_index *index, dw_run_entry *entry, const dw_run *run)
{
    if (entry->held != run->held) {
        leave_job_runs(entry);
        entry->held = run->held;
        join_job_runs(entry);
    }
    if (g_strcmp0(entry->key, run->key) != 0) {
        g_free(entry->key);
        entry->key = g_strdup(run->key);
    }
    entry->pool = dw_index_pool(index, run->pool);
    entry->node = g_intern_string(run->node);
    entry->agent = g_intern_string(run->agent);
    entry->agent_id = g_intern_string(run->agent_id);
    entry->outlives_node = run->outlives_node;
    entry->spec_id = run->spec_id;
    entry->state = run->state;
    entry->attempt = run->attempt;
    entry->priority = (int8_t)run->priority;
    entry->step = (int8_t)run->step;
    entry->step_pools = g_intern_string(run->step_pools);
    entry->is_plain_due_time = run->trigger == DW_TRIGGER_SCHEDULE && !run->is_owed;
    entry->is_owed = run->is_owed;
    entry->is_heartbeat = run->is_heartbeat;
    dw_delay delay = dw_run_delay(run);
    entry->delay_kind = delay.kind;
    entry->delay_since_ms = delay.since_ms;
    entry->delay_noticed_ms = delay.noticed_ms;
    entry->is_backfill = run->trigger == DW_TRIGGER_BACKFILL;
    entry->wake_at_ms = run->wake_at_ms;
    entry->deadline_ms = dw_run_deadline_ms(run);
    entry->holds_key = run->holds_key;
    entry->in_order = run->in_order;
    entry->stop = run->stop;
    entry->needs_commands = entry->lacks_secret = false;
}

void dw_index_apply_run(dw_index *index, const dw_run *run)
{
    if (!dw_run_is_open(run)) {
        dw_index_erase_run(index, run->id);
        return;
    }
    dw_run_entry *entry = dw_index_run(index, run->id);
    bool attempt_goes_on = entry && entry->state == DW_RUN_RUNNING &&
                           run->state == DW_RUN_RUNNING && entry->attempt == run->attempt;
    if (entry)
        withdraw(index, entry, attempt_goes_on);
    else
        entry = add_entry(index, run);

    copy_row(index, entry, run);
    dw_route *earlier = entry->route;
    entry->route =
        run->target ? dw_gates_join(index->gates, entry->pool, run->target, run->key) : NULL;
    count(entry, +1);
    dw_index_recall_last_start(index, entry->pool, entry->key);
    dw_fair_queue *queue = entry->pool->queue;
    if (takes_room(entry) && !attempt_goes_on) {
        dw_fair_queue_started(queue, entry->key, MIN(run->attempt_started_at_ms, index->now_ms));
        dw_gates_count_attempt(entry, +1);
        g_queue_push_tail_link(&entry->pool->running_runs, &entry->running_link);
    }
    if (run->holds_key && run->key)
        dw_gates_hold(index->gates, entry, run->wake_at_ms);
    if (entry->route != earlier)
        dw_gates_review(index->gates, entry->route);
    dw_gates_leave(index->gates, earlier);
    choose_next(index, entry->job_runs);
    dw_index_place_run(index, entry);
}

const dw_run_entry *dw_job_runs_leader(const dw_job_runs *runs)
{
    const GQueue *parts[] = { &runs->moving, &runs->held };
    for (size_t i = 0; runs->running > 0 && i < G_N_ELEMENTS(parts); i++) {
        for (const GList *link = parts[i]->head; link; link = link->next) {
            if (((const dw_run_entry *)link->data)->state == DW_RUN_RUNNING)
                return link->data;
        }
    }
    const GList *first = runs->moving.head ?: runs->held.head;
    g_assert(first); /* The list is freed with its last run. */
    return first->data;
}

int64_t dw_index_count_open_runs(const dw_index *index, int64_t job_id)
{
    const dw_job_runs *runs = dw_index_job_runs(index, job_id);
    return runs ? runs->moving.length + runs->held.length : 0;
}

GArray *dw_index_first_runs(const dw_index *index, int64_t job_id, unsigned limit,
                            bool (*matches)(const dw_run_entry *entry, const void *context),
                            const void *context)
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
    return ids;
}

GArray *dw_index_open_runs(const dw_index *index, int64_t job_id)
{
    return dw_index_first_runs(index, job_id, G_MAXUINT, NULL, NULL);
}

GArray *dw_index_find_runs(const dw_index *index,
                           bool (*matches)(const dw_run_entry *entry, const void *context),
                           const void *context)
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

GArray *dw_index_find_running(const dw_index *index,
                              bool (*matches)(const dw_run_entry *entry, const void *context),
                              const void *context)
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

static void place_again(dw_index *index,
                        bool (*matches)(const dw_run_entry *entry, const void *context))
{
    g_autoptr(GArray) ids = dw_index_find_runs(index, matches, NULL);
    for (unsigned i = 0; i < ids->len; i++)
        dw_index_place_run(index, dw_index_run(index, dw_ids_at(ids, i)));
}

GArray *dw_index_overdue_runs(const dw_index *index)
{
    return index->overdue_run_ids;
}

static bool has_delay(const dw_run_entry *entry, const void *context G_GNUC_UNUSED)
{
    return entry->delay_kind != DW_NO_DELAY;
}

void dw_index_watch_delays(dw_index *index, dw_delay_kind kind, GArray *after_ms)
{
    g_autoptr(GArray) earlier = index->notice_after_ms[kind];
    index->notice_after_ms[kind] = after_ms;
    if (!dw_ids_equal(earlier, after_ms))
        place_again(index, has_delay);
}

static bool needs_commands(const dw_run_entry *entry, const void *context G_GNUC_UNUSED)
{
    return entry->needs_commands;
}

void dw_index_expect_commands_elsewhere(dw_index *index, bool are_expected)
{
    if (index->has_commands_elsewhere == are_expected)
        return;
    index->has_commands_elsewhere = are_expected;
    if (index->has_needed_commands)
        place_again(index, needs_commands);
}

bool dw_index_has_commands_elsewhere(const dw_index *index)
{
    return index->has_commands_elsewhere;
}

static bool lacks_secret(const dw_run_entry *entry, const void *context G_GNUC_UNUSED)
{
    return entry->lacks_secret;
}

void dw_index_retry_secrets(dw_index *index)
{
    if (!index->has_lacked_secrets)
        return;
    index->has_lacked_secrets = false;
    g_autoptr(GArray) ids = dw_index_find_runs(index, lacks_secret, NULL);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run_entry *entry = dw_index_run(index, dw_ids_at(ids, i));
        entry->lacks_secret = false;
        dw_index_place_run(index, entry);
    }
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

static bool is_in_pool(const dw_run_entry *entry, const void *pool)
{
    return entry->pool == pool;
}

void dw_index_apply_pool(dw_index *index, const char *name, dw_pool *settings)
{
    dw_pool_entry *pool = dw_index_pool(index, name);
    bool was_ordered = dw_pool_entry_is_ordered(pool);
    bool becomes_remote = settings && settings->kind == DW_POOL_REMOTE && pool->settings &&
                          pool->settings->kind != DW_POOL_REMOTE;
    dw_pool_index_configure(index->pools, pool, settings);
    if (was_ordered == dw_pool_entry_is_ordered(pool) && !becomes_remote)
        return;

    g_autoptr(GArray) ids = dw_index_find_runs(index, is_in_pool, pool);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run_entry *entry = dw_index_run(index, dw_ids_at(ids, i));
        leave_queue(index, entry);
        entry->needs_commands &= !becomes_remote;
    }
    for (unsigned i = 0; i < ids->len; i++)
        dw_index_place_run(index, dw_index_run(index, dw_ids_at(ids, i)));
}
