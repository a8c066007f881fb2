/* Attempts start when they may, and only then. */
#include "scheduler/model/rules/attempts.h"
#include "tests/sim/checks.h"

#include <inttypes.h>

static bool copy_run(const dw_run *run, const GPtrArray *attempts G_GNUC_UNUSED, void *copy)
{
    *(dw_run **)copy = dw_run_copy(run);
    return false;
}

static dw_run *stored_run(dw_sim *sim, const char *name)
{
    dw_run_ref ref;
    dw_run *run = NULL;
    dw_error err;
    dw_sim_expect(sim,
                  dw_run_name_parse(name, &ref) &&
                      dw_query_run(sim->database->query, ref, copy_run, &run, &err) == DW_OK,
                  "%s was launched before it was stored", name);
    return run;
}

static void check_claim(dw_sim *sim, const dw_launch *launch, const dw_run *run)
{
    const char *name = launch->run_name;
    dw_sim_expect(sim, run->state == DW_RUN_RUNNING && run->attempt == launch->attempt,
                  "%s was launched before its claim was stored", name);
    bool may_be_early =
        sim->ledger->has_stepped_back && (run->attempt > 1 || run->trigger != DW_TRIGGER_SCHEDULE);
    dw_sim_expect(sim, may_be_early || sim->now_ms >= run->due_at_ms + run->jitter_ms,
                  "%s starts early", name);
    dw_sim_expect(sim, sim->now_ms <= run->expires_at_ms || run->step > 1, "%s has expired", name);

    g_autoptr(dw_job) job = dw_sim_stored_job(sim, launch->job_name);
    dw_sim_expect(sim, dw_job_is_live(job), "%s starts after its job has ended", name);
    dw_sim_expect(sim, job->state != DW_JOB_PAUSED || run->trigger == DW_TRIGGER_MANUAL,
                  "%s starts in a pause", name);
}

static void check_company(dw_sim *sim, const dw_sim_flight *flight, const dw_pool *pool)
{
    const dw_launch *launch = flight->launch;
    int in_pool = 0;
    int in_key = 0;
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *other = g_ptr_array_index(sim->flights, i);
        if (other->is_abandoned)
            continue;
        bool shares_pool = g_str_equal(other->launch->pool, launch->pool);
        /* A purged run no longer counts against its key. */
        bool is_stored = dw_index_run(sim->engine->index, other->launch->run_id);
        in_pool += shares_pool;
        in_key +=
            shares_pool && is_stored && flight->key && g_strcmp0(other->key, flight->key) == 0;
        dw_sim_expect(sim, other->job_id != flight->job_id || !flight->in_turn || !other->in_turn,
                      "%s overlaps %s", launch->run_name, other->launch->run_name);
        dw_sim_expect(sim,
                      !shares_pool || !flight->has_own_worker || !other->has_own_worker ||
                          other->launch->worker != launch->worker,
                      "%s is given to a busy worker", launch->run_name);
    }
    dw_sim_expect(sim, in_pool < pool->max && launch->worker <= pool->max,
                  "pool %s is over its size", pool->name);
    dw_sim_expect(sim, !pool->per_key.concurrency || in_key < pool->per_key.concurrency,
                  "key %s is over its concurrency", flight->key);
}

static void remember(GHashTable *instants, const char *name, int64_t at_ms)
{
    g_hash_table_replace(instants, g_strdup(name), g_memdup2(&at_ms, sizeof at_ms));
}

static void check_pace(dw_sim *sim, const dw_sim_flight *flight, const dw_pool_entry *entry)
{
    /* A start that came late lets the next one make up this much. */
    const int64_t slack_ms = 20;
    const dw_pool *pool = entry->settings;
    const int64_t *last_ms = g_hash_table_lookup(sim->ledger->starts, pool->name);
    if (pool->rate.count && last_ms)
        dw_sim_expect(sim,
                      sim->now_ms - *last_ms >= pool->rate.period_ms / pool->rate.count - slack_ms,
                      "pool %s is over its rate", pool->name);
    remember(sim->ledger->starts, pool->name, sim->now_ms);

    if (!flight->key || pool->kind == DW_POOL_SINGLE)
        return;
    const dw_key_limits *limits = g_hash_table_lookup(entry->overrides, flight->key);
    dw_sim_expect(sim, !limits || !limits->paused, "key %s is paused", flight->key);
    /* A hold lasts its length, so after a step back it ends before the instant in the row. */
    if (sim->ledger->has_stepped_back)
        return;
    dw_sim_expect(sim,
                  !dw_sim_ask(sim,
                              "SELECT other.id FROM run, run AS other WHERE run.id = ?1 AND "
                              "other.state = 2 AND other.holds_key AND other.wake_at_ms > ?2 AND "
                              "other.pool = run.pool AND other.key = run.key",
                              flight->launch->run_id, sim->now_ms),
                  "key %s is held", flight->key);
}

/* Runs that wait for nothing but their pool and key, and for their wake_at_ms. */
#define IS_IN_QUEUE(run)                                                                           \
    run ".state IN (0, 2) AND NOT " run ".held AND (NOT " run ".in_turn OR NOT EXISTS ("           \
        "SELECT 1 FROM run AS kin WHERE kin.job_id = " run ".job_id AND kin.id <> " run ".id AND " \
        "(kin.state = 1 OR kin.state IN (0, 2) AND NOT kin.held AND "                              \
        "(kin.due_at_ms + kin.jitter_ms, kin.id) < "                                               \
        "(" run ".due_at_ms + " run ".jitter_ms, " run ".id))))"

static void check_order(dw_sim *sim, const dw_launch *launch)
{
    int64_t passed_id = dw_sim_ask(
        sim,
        "SELECT other.id FROM run, run AS other WHERE run.id = ?1 AND other.pool = run.pool AND "
        "(other.state = 2 OR other.wake_at_ms <= ?2) AND coalesce(other.expires_at_ms, ?2) >= ?2 "
        "AND "
        "(other.due_at_ms + other.jitter_ms, other.job_id, other.id) < "
        "(run.due_at_ms + run.jitter_ms, run.job_id, run.id) AND " IS_IN_QUEUE("other"),
        launch->run_id, sim->now_ms);
    dw_sim_expect(sim, passed_id == 0, "%s passes run %" PRId64 " in a single pool",
                  launch->run_name, passed_id);
}

void dw_check_launch(dw_sim *sim, dw_sim_flight *flight)
{
    const dw_launch *launch = flight->launch;
    g_autoptr(dw_run) run = stored_run(sim, launch->run_name);
    flight->job_id = run->job_id;
    flight->key = g_strdup(run->key);
    flight->in_turn = run->in_turn;
    check_claim(sim, launch, run);

    const dw_pool_entry *pool = dw_pool_index_find(sim->engine->index->pools, launch->pool);
    dw_sim_expect(
        sim, pool->settings->state == DW_POOL_OPEN || pool->settings->state == DW_POOL_DRAINING,
        "pool %s is paused or shut down", pool->name);
    dw_sim_expect(sim, dw_pool_can_run(pool->settings, launch->action->kind),
                  "pool %s cannot run the action", pool->name);
    flight->has_own_worker = dw_pool_has_threads(pool->settings);
    check_company(sim, flight, pool->settings);
    check_pace(sim, flight, pool);
    if (pool->settings->kind == DW_POOL_SINGLE)
        check_order(sim, launch);
    if (launch->at_most_once && !flight->result.postponed)
        dw_sim_expect(sim, g_hash_table_add(sim->ledger->launched, g_strdup(launch->webhook_id)),
                      "%s is at most once, and is sent again", launch->webhook_id);
}

static void check_no_job_waits(dw_sim *sim)
{
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(sim->ledger->jobs, NULL);
    for (char **name = names; *name; name++) {
        const dw_job *job = g_hash_table_lookup(sim->ledger->jobs, *name);
        const dw_pool_entry *pool = dw_pool_index_find(sim->engine->index->pools, job->pool);
        bool is_in_doubt = sim->engine->clock_watch.doubt_until_mono_ms &&
                           job->spec->schedule.until_ms < sim->now_ms;
        if (dw_job_wake_at_ms(job) <= sim->now_ms && !is_in_doubt)
            dw_sim_expect(sim,
                          !dw_pool_takes_work(pool->settings) ||
                              pool->unstarted >= pool->settings->queue_capacity,
                          "job %s is due beside room in its queue", job->name);
    }
}

static bool has_free_worker(dw_sim *sim, const dw_run_entry *entry)
{
    const dw_pool *pool = entry->pool->settings;
    const dw_crew *crew = dw_crews_of(sim->engine->crews, pool->name);
    int reserve = pool->kind == DW_POOL_IMMEDIATE ? pool->max / 4 : 0;
    bool is_held_back = pool->kind == DW_POOL_SINGLE
                            ? entry->pool->retrying > 0
                            : dw_fair_queue_key_status(entry->pool->queue, entry->key).block;
    return dw_pool_entry_starts_runs(entry->pool) && pool->kind != DW_POOL_EXTERNAL &&
           crew->busy < pool->max - reserve && crew->stalled_until_mono_ms <= sim->mono_ms &&
           !dw_fair_queue_is_at_rate(entry->pool->queue) && !is_held_back;
}

void dw_check_nothing_overslept(dw_sim *sim)
{
    if (sim->engine->store.is_away || sim->engine->stop.is_stopping)
        return;
    check_no_job_waits(sim);
    int64_t id = 0;
    while ((id = dw_sim_ask(sim,
                            "SELECT id FROM run WHERE run.state <= 2 AND id > ?1 AND "
                            "wake_at_ms <= ?2 AND " IS_IN_QUEUE("run") " ORDER BY id LIMIT 1",
                            id, sim->now_ms)))
        dw_sim_expect(sim, !has_free_worker(sim, dw_index_run(sim->engine->index, id)),
                      "run %" PRId64 " waits beside a free worker", id);
    id =
        dw_sim_ask(sim,
                   "SELECT id FROM run WHERE run.state <= 2 AND (state = 1 AND wake_at_ms <= ?1 OR "
                   "(state = 2 OR state = 0 AND step = 1) AND expires_at_ms < ?1)",
                   sim->now_ms);
    dw_sim_expect(sim, id == 0, "run %" PRId64 " or its lease has expired unnoticed", id);
}
