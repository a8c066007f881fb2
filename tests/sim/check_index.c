/* Compares the index with one that is loaded afresh. Each struct is compared whole, byte by byte,
 * after the members that may differ have been checked in their own way and made equal. So a new
 * member is compared unless it is named here, with the reason. */
#include "db/rows.h"
#include "scheduler/engine/index/private.h"
#include "scheduler/engine/txn/private.h"
#include "scheduler/engine/work/clock_watch.h"
#include "tests/sim/checks.h"

#include <inttypes.h>

/* `copy` is the kept struct, and `fresh` points to the loaded one. */
#define SET_ASIDE(member) memcpy(&copy.member, &fresh->member, sizeof copy.member)

static void compare_bytes(dw_sim *sim, const char *what, int64_t id, const void *kept,
                          const void *fresh, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        int is = ((const uint8_t *)kept)[i], loads_as = ((const uint8_t *)fresh)[i];
        dw_sim_expect(sim, is == loads_as, "%s %" PRId64 ": byte %zu is %d, but loads as %d", what,
                      id, i, is, loads_as);
    }
}

#define EXPECT_SAME(what, id) compare_bytes(sim, what, id, &copy, fresh, sizeof copy)

static void compare_job(dw_sim *sim, const dw_index *index, const dw_index *loaded,
                        const dw_job_entry *fresh)
{
    int64_t id = fresh->item.id;
    const dw_job_entry *kept = dw_id_table_find(index->jobs, id);
    dw_sim_expect(sim, kept, "job %" PRId64 " has no timer", id);
    dw_sim_expect(sim, dw_timer_is_armed(&kept->timer) != dw_heap_node_is_queued(&kept->due),
                  "job %" PRId64 " is not in exactly one place", id);
    dw_sim_expect(sim,
                  g_str_equal(dw_index_pool_at(index, kept->pool_number)->name,
                              dw_index_pool_at(loaded, fresh->pool_number)->name),
                  "job %" PRId64 " is in the wrong pool", id);
    dw_job_entry copy;
    memcpy(&copy, kept, sizeof copy);
    copy.pool_number = fresh->pool_number;
    /* Links of the table, the wheel and the heap. */
    SET_ASIDE(item);
    SET_ASIDE(timer.next);
    SET_ASIDE(timer.previous);
    SET_ASIDE(due);
    /* While the clock is in doubt, a series past its `until` is put off. */
    if (sim->node->has_doubted_clock)
        SET_ASIDE(timer.due_at_ms);
    EXPECT_SAME("job", id);
}

static int64_t id_of(const dw_run_entry *entry)
{
    return entry ? entry->id : 0;
}

static bool have_same_runs(const GQueue *a, const GQueue *b)
{
    const GList *one = a->head, *other = b->head;
    for (; one && other && id_of(one->data) == id_of(other->data); one = one->next)
        other = other->next;
    return !one && !other;
}

static void compare_job_runs(dw_sim *sim, const dw_job_runs *kept, const dw_job_runs *fresh)
{
    dw_sim_expect(sim,
                  have_same_runs(&kept->moving, &fresh->moving) &&
                      have_same_runs(&kept->held, &fresh->held) &&
                      id_of(kept->next_in_order) == id_of(fresh->next_in_order),
                  "the runs of job %" PRId64 " are in the wrong order", kept->job_id);
    dw_job_runs copy;
    memcpy(&copy, kept, sizeof copy);
    SET_ASIDE(moving);
    SET_ASIDE(held);
    SET_ASIDE(next_in_order);
    SET_ASIDE(finger);
    EXPECT_SAME("the runs of job", kept->job_id);
}

static void compare_places(dw_sim *sim, const dw_run_entry *kept, const dw_run_entry *fresh)
{
    /* A run that a jump back has made early leaves its queue only when it is next. So does one that
     * lacks a secret. */
    bool is_early = sim->ledger->has_stepped_back && kept->wake_at_ms > sim->engine->round.now_ms;
    if (is_early || kept->lacks_secret)
        return;
    bool is_queued = dw_fair_item_is_queued(&kept->item) || kept->gate;
    dw_sim_expect(sim,
                  is_queued == dw_fair_item_is_queued(&fresh->item) &&
                      is_queued == dw_heap_node_is_queued(&kept->ready_node),
                  "run %" PRId64 " is wrongly in or out of its queue", kept->id);
    dw_sim_expect(sim, !is_queued || kept->item.priority == fresh->item.priority,
                  "run %" PRId64 " is queued at the wrong priority", kept->id);
}

static void compare_timers(dw_sim *sim, const dw_run_entry *kept, const dw_run_entry *fresh)
{
    const dw_round *round = &sim->engine->round;
    if (sim->ledger->has_stepped_back || fresh->timer.due_at_ms <= round->now_ms ||
        !dw_timer_is_armed(&fresh->timer))
        return;
    dw_sim_expect(
        sim, dw_timer_is_armed(&kept->timer) && kept->timer.due_at_ms == fresh->timer.due_at_ms,
        "run %" PRId64 " has the wrong timer", kept->id);
}

static void compare_run(dw_sim *sim, const dw_run_entry *kept, const dw_run_entry *fresh)
{
    dw_sim_expect(sim, kept, "run %" PRId64 " is not in the index", fresh->id);
    dw_sim_expect(sim,
                  g_str_equal(kept->pool->name, fresh->pool->name) &&
                      g_strcmp0(kept->key, fresh->key) == 0 && !kept->route == !fresh->route,
                  "run %" PRId64 " has the wrong pool, key or route", kept->id);
    dw_sim_expect(sim,
                  !kept->key || dw_fair_queue_key_status(kept->pool->queue, kept->key).running ==
                                    dw_fair_queue_key_status(fresh->pool->queue, kept->key).running,
                  "the key of run %" PRId64 " has the wrong number running", kept->id);
    compare_places(sim, kept, fresh);
    compare_timers(sim, kept, fresh);
    if (kept == (kept->job_runs->moving.head ?: kept->job_runs->held.head)->data)
        compare_job_runs(sim, kept->job_runs, fresh->job_runs);

    dw_run_entry copy;
    memcpy(&copy, kept, sizeof copy);
    SET_ASIDE(pool);
    SET_ASIDE(key);
    SET_ASIDE(job_runs);
    SET_ASIDE(route);
    SET_ASIDE(gate);
    SET_ASIDE(gate_node);
    SET_ASIDE(ready_node);
    SET_ASIDE(item.priority);
    SET_ASIDE(item.node);
    SET_ASIDE(item.key);
    SET_ASIDE(timer);
    SET_ASIDE(link);
    SET_ASIDE(running_link);
    /* These are not stored, and are found out again when the run is next looked at. */
    copy.lacks_secret = copy.needs_commands = copy.is_probe = copy.is_untried_probe = false;
    EXPECT_SAME("run", kept->id);
}

static void compare_limits(dw_sim *sim, const dw_key_limits *kept, const dw_key_limits *fresh)
{
    g_autofree char *is = kept ? dw_key_limits_save(kept) : NULL;
    g_autofree char *loads_as = dw_key_limits_save(fresh);
    dw_sim_expect(sim, g_strcmp0(is, loads_as) == 0, "a key has the wrong limits");
}

static bool have_same_settings(const dw_pool *a, const dw_pool *b)
{
    return a && b ? a->state == b->state && a->shut_at_ms == b->shut_at_ms &&
                        json_equal(a->document, b->document)
                  : a == b;
}

static void compare_pool(dw_sim *sim, const dw_pool_entry *kept, const dw_pool_entry *fresh)
{
    dw_sim_expect(sim,
                  have_same_settings(kept->settings, fresh->settings) &&
                      g_hash_table_size(kept->overrides) == g_hash_table_size(fresh->overrides),
                  "pool %s has the wrong settings", kept->name);
    g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(fresh->overrides, NULL);
    for (char **key = keys; *key; key++)
        compare_limits(sim, g_hash_table_lookup(kept->overrides, *key),
                       g_hash_table_lookup(fresh->overrides, *key));

    dw_pool_entry copy;
    memcpy(&copy, kept, sizeof copy);
    SET_ASIDE(owner);
    SET_ASIDE(name);
    SET_ASIDE(number);
    SET_ASIDE(settings);
    SET_ASIDE(overrides);
    dw_sim_expect(sim,
                  g_hash_table_size(kept->agents_runs) == g_hash_table_size(fresh->agents_runs),
                  "pool %s has runs for the wrong agents", kept->name);
    SET_ASIDE(agents_runs);
    /* What these hold is compared with each job and run. */
    SET_ASIDE(due_jobs);
    SET_ASIDE(queue);
    SET_ASIDE(ready);
    SET_ASIDE(running_runs.head);
    SET_ASIDE(running_runs.tail);
    /* A load does not know which receivers time out. */
    SET_ASIDE(held_routes);
    SET_ASIDE(failing_origins);
    dw_sim_expect(sim, kept->users >= fresh->users, "pool %s has too few users", kept->name);
    SET_ASIDE(users);
    /* Whether it is active: that it is when it must be shows in what starts. */
    SET_ASIDE(list);
    SET_ASIDE(link);
    SET_ASIDE(timer);
    EXPECT_SAME("pool", kept->number);
}

static bool is_held(const dw_run_entry *entry, const void *held)
{
    return entry->held == *(const bool *)held;
}

static void compare_sleepers(dw_sim *sim, const dw_index *kept, const dw_index *fresh, bool held)
{
    g_autoptr(GArray) are = dw_ids_new(), load_as = dw_ids_new();
    dw_index_list_sleepers(kept, is_held, &held, are);
    dw_index_list_sleepers(fresh, is_held, &held, load_as);
    g_array_sort(are, dw_compare_int64);
    g_array_sort(load_as, dw_compare_int64);
    dw_sim_expect(sim, dw_ids_equal(are, load_as), "the index has the wrong runs asleep");
}

static void compare_index(dw_sim *sim, const dw_index *kept, dw_index *fresh)
{
    for (const dw_job_entry *job = NULL; (job = dw_id_table_next(kept->jobs, job));)
        dw_sim_expect(sim, dw_id_table_find(fresh->jobs, job->item.id),
                      "job %" PRId64 " has a timer too many", job->item.id);
    for (const dw_job_entry *job = NULL; (job = dw_id_table_next(fresh->jobs, job));)
        compare_job(sim, kept, fresh, job);

    dw_sim_expect(sim,
                  g_hash_table_size(kept->runs) == g_hash_table_size(fresh->runs) &&
                      g_hash_table_size(kept->job_runs) == g_hash_table_size(fresh->job_runs),
                  "the index has the wrong number of runs");
    compare_sleepers(sim, kept, fresh, false);
    compare_sleepers(sim, kept, fresh, true);
    g_autoptr(GArray) ids = dw_index_find_runs(fresh, NULL, NULL);
    for (unsigned i = 0; i < ids->len; i++)
        compare_run(sim, dw_index_run(kept, dw_ids_at(ids, i)),
                    dw_index_run(fresh, dw_ids_at(ids, i)));

    for (unsigned i = 0; i < dw_index_pool_count(kept); i++) {
        const dw_pool_entry *pool = dw_index_pool_at(kept, i);
        if (*pool->name)
            compare_pool(sim, pool, dw_index_pool(fresh, pool->name));
    }
    for (unsigned i = 0; i < dw_index_pool_count(fresh); i++) {
        const dw_pool_entry *pool = dw_index_pool_at(fresh, i);
        const dw_pool_entry none = { 0 };
        /* The last start of a removed pool makes an entry that holds nothing. */
        bool is_empty = !pool->settings && !pool->users &&
                        memcmp(pool->tally, none.tally, sizeof none.tally) == 0;
        dw_sim_expect(sim, is_empty || g_hash_table_contains(kept->pools->by_name, pool->name),
                      "the index lacks pool %s", pool->name);
    }
    dw_sim_expect(sim,
                  dw_index_core_threads(kept) == dw_index_core_threads(fresh) &&
                      dw_index_result_bytes_max(kept) == dw_index_result_bytes_max(fresh),
                  "the sums over the pools are wrong");
    for (dw_delay_kind kind = 0; kind < DW_NO_DELAY; kind++)
        dw_sim_expect(sim, dw_ids_equal(kept->notice_after_ms[kind], fresh->notice_after_ms[kind]),
                      "the index watches for the wrong delays");

    g_autoptr(GArray) starts = dw_index_start_jobs(kept, NULL),
                      loaded = dw_index_start_jobs(fresh, NULL);
    dw_sim_expect(sim, dw_ids_equal(starts, loaded), "the index has the wrong on_start jobs");

    dw_index copy;
    memcpy(&copy, kept, sizeof copy);
    SET_ASIDE(pools);
    SET_ASIDE(jobs);
    SET_ASIDE(runs);
    SET_ASIDE(job_runs);
    SET_ASIDE(job_timers);
    SET_ASIDE(start_jobs);
    SET_ASIDE(run_timers);
    SET_ASIDE(sleepers);
    SET_ASIDE(job_sleepers);
    SET_ASIDE(sleeper_timers);
    SET_ASIDE(gates);
    SET_ASIDE(large_runs);
    SET_ASIDE(notice_after_ms);
    /* Work that is under way, and what is known of peers and of secrets. */
    SET_ASIDE(overdue_run_ids);
    SET_ASIDE(untended);
    SET_ASIDE(untended_links);
    SET_ASIDE(has_commands_elsewhere);
    SET_ASIDE(has_lacked_secrets);
    SET_ASIDE(last_starts);
    SET_ASIDE(last_starts_until_ms);
    EXPECT_SAME("index", 0);
}

static void compare_settings(dw_sim *sim, const dw_settings *kept, const dw_settings *fresh)
{
    dw_sim_expect(sim,
                  dw_settings_alerts(kept)->len == dw_settings_alerts(fresh)->len &&
                      dw_settings_outages(kept)->len == dw_settings_outages(fresh)->len &&
                      g_tree_nnodes(dw_settings_secrets(kept)) ==
                          g_tree_nnodes(dw_settings_secrets(fresh)),
                  "memory has the wrong number of alerts, outages or secrets");
    dw_sim_expect(sim,
                  dw_are_same_calendars(dw_settings_calendars(kept), dw_settings_calendars(fresh)),
                  "memory has the wrong calendars");
}

static void compare_columns(dw_sim *sim, const dw_table *table, const void *kept,
                            const void *stored)
{
    dw_sim_expect(sim, stored, "a kept %s is not in the store", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        dw_value is = dw_column_value(&table->columns[i], kept);
        dw_value stored_as = dw_column_value(&table->columns[i], stored);
        dw_sim_expect(sim,
                      is.type == stored_as.type &&
                          (is.type == DW_SQL_TEXT ? g_str_equal(is.data, stored_as.data)
                                                  : is.integer == stored_as.integer),
                      "the %s of a kept %s is not as stored", table->columns[i].name, table->name);
    }
}

static void compare_kept_rows(dw_sim *sim, const dw_txn *kept, dw_txn *fresh)
{
    GHashTableIter rows;
    void *id = NULL, *row = NULL;
    g_hash_table_iter_init(&rows, kept->kept_jobs);
    while (g_hash_table_iter_next(&rows, &id, &row)) {
        compare_columns(sim, &dw_tables()->job, row, dw_txn_job(fresh, *(int64_t *)id));
        const dw_job_runs *runs = dw_index_job_runs(kept->index, *(int64_t *)id);
        dw_sim_expect(sim, runs && runs->running > 0, "a job is kept with no running run");
    }
    g_hash_table_iter_init(&rows, kept->kept_runs);
    while (g_hash_table_iter_next(&rows, &id, &row))
        compare_columns(sim, &dw_tables()->run, row, dw_txn_run(fresh, *(int64_t *)id));
}

void dw_check_index(dw_sim *sim)
{
    const dw_round *kept = &sim->engine->round;
    dw_engine_options options = sim->engine->options;
    options.store = sim->database->store;
    dw_round fresh = { &options, .now_ms = kept->index->now_ms,
                       .clock_watch = dw_clock_watch_new() };
    dw_error err;
    dw_sim_expect(sim, dw_load(&fresh, NULL, &err) == DW_OK, "%s", err.message);
    compare_index(sim, kept->index, fresh.index);
    compare_settings(sim, kept->settings, fresh.settings);
    compare_kept_rows(sim, kept->txn, fresh.txn);
    dw_unload(&fresh);
    dw_clock_watch_free(fresh.clock_watch);
}
