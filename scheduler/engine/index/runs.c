/* The index's open runs: which of a job's runs goes next, and which belong in a pool's queue. */
#include "scheduler/engine/index/private.h"
#include "scheduler/model/item_counts.h"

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
    return entry->state != DW_RUN_RUNNING && entry->state != DW_RUN_WAITING && !entry->agent &&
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
    if (entry->waits_for_items)
        dw_index_tend_again(index, entry->id);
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
    return a->order_ms != b->order_ms ? a->order_ms > b->order_ms : a->id > b->id;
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
    dw_run_entry *first = g_queue_peek_head(&runs->moving);
    /* One that began while a sleeper was paused is not left half done until that wakes. */
    bool has_begun = first && first->attempt > 0 && !first->is_owed;
    bool is_clear = runs->running == 0 && (has_begun || !dw_sleepers_hold_up(index, runs->job_id));
    runs->next_in_order = is_clear ? first : NULL;
    if (earlier && earlier != runs->next_in_order)
        dw_index_place_run(index, earlier);
    if (runs->next_in_order && earlier != runs->next_in_order)
        dw_index_place_run(index, runs->next_in_order);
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
    entry->job_runs->running += dw_run_entry_is_under_way(entry) ? change : 0;
    entry->job_runs->queued += entry->state == DW_RUN_QUEUED ? change : 0;
    entry->job_runs->failing += entry->is_failing ? change : 0;
    if (entry->agent)
        count_for_agent(entry, change);
    if (dw_run_entry_takes_room(entry)) {
        pool->owner->result_bytes_max += change * dw_pool_entry_result_bytes_max(pool);
        pool->running += change;
    } else if (!entry->held && (entry->state == DW_RUN_QUEUED || entry->state == DW_RUN_RETRYING)) {
        *(entry->state == DW_RUN_QUEUED ? &pool->queued : &pool->retrying) += change;
        pool->unstarted += entry->attempt == 0 ? change : 0;
    }
}

/* Undoes all that the entry counts for, but for its place among its job's runs and an ongoing
 * attempt. */
static void withdraw(dw_index *index, dw_run_entry *entry, bool attempt_goes_on)
{
    count(entry, -1);
    if (entry->waits_for_items || entry->job_runs->job_id < 0)
        dw_index_tend_again(index, entry->waits_for_items ? entry->id : -entry->job_runs->job_id);
    leave_queue(index, entry);
    if (dw_run_entry_takes_room(entry) && !attempt_goes_on) {
        dw_fair_queue_finished(entry->pool->queue, entry->key);
        dw_gates_count_attempt(entry, -1);
        dw_large_runs_end_attempt(index, entry);
        g_queue_unlink(&entry->pool->running_runs, &entry->running_link);
    }
}

static void choose_next_of_job(dw_index *index, int64_t job_id)
{
    dw_job_runs *runs = job_id ? g_hash_table_lookup(index->job_runs, &job_id) : NULL;
    if (runs)
        choose_next(index, runs);
}

static void erase_entry(dw_index *index, int64_t id)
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

void dw_index_erase_run(dw_index *index, int64_t id)
{
    erase_entry(index, id);
    choose_next_of_job(index, dw_sleepers_remove(index, id));
}

static dw_run_entry *add_entry(dw_index *index, const dw_run *run)
{
    dw_run_entry *entry = g_new0(dw_run_entry, 1);
    entry->id = run->id;
    entry->job_runs =
        job_runs_for(index, run->parent_id ? dw_items_of(run->parent_id) : run->job_id);
    entry->running_link.data = entry;
    entry->held = run->held;
    entry->order_ms = run->due_at_ms + run->jitter_ms;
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
    entry->is_away = dw_run_is_away(run);
    entry->waits_for_items = dw_run_waits_for_items(run);
    entry->has_items = entry->waits_for_items && dw_item_counts_at(run, run->step).step;
    entry->is_failing = run->failing_since_ms != DW_UNSET_MS;
    entry->item.due_at_ms = dw_run_ready_at_ms(run);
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
    dw_sleepers_remove(index, run->id);
    if (dw_run_is_asleep(run)) {
        dw_sleepers_add(index, run);
        erase_entry(index, run->id);
        choose_next_of_job(index, run->job_id);
        return;
    }
    dw_run_entry *entry = dw_index_run(index, run->id);
    bool attempt_goes_on = entry && dw_run_entry_takes_room(entry) && !dw_run_is_away(run) &&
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
    if (dw_run_entry_takes_room(entry) && !attempt_goes_on) {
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

static void place_again(dw_index *index, dw_run_test matches)
{
    g_autoptr(GArray) ids = dw_index_find_runs(index, matches, NULL);
    for (unsigned i = 0; i < ids->len; i++)
        dw_index_place_run(index, dw_index_run(index, dw_ids_at(ids, i)));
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
