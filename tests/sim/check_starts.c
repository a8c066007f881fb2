/* Attempts start when they may, and only then. */
#include "scheduler/engine/cluster/private.h"
#include "scheduler/engine/index/gates.h"
#include "scheduler/engine/work/pace.h"
#include "scheduler/model/rules/attempts.h"
#include "tests/sim/checks.h"

#include <inttypes.h>
#include <math.h>

/* Under this, nothing starts. */
#define ROOM_FOR_STARTS ((int64_t)(32 * DW_MIB))

#define SECRET_EXISTS                                                                              \
    "EXISTS (SELECT 1 FROM setting WHERE kind = 'secret' AND name = '" DW_SIM_SECRET "')"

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
                      dw_query_run(sim->database->query, dw_server_grant(), ref, copy_run, &run,
                                   &err) == DW_OK,
                  "%s was launched before it was stored", name);
    return run;
}

static void check_retry(dw_sim *sim, const dw_run *run, const char *name)
{
    const dw_retry *retry = &dw_run_step(run)->retry;
    dw_sim_expect(sim, run->tries < retry->attempts, "%s has too many attempts", name);
    if (run->tries == 0 || sim->ledger->has_stepped_back)
        return;
    /* After an interruption or a Retry-After, the backoff may not apply. */
    int64_t failed_at_ms =
        dw_sim_ask(sim,
                   "SELECT finished_at_ms FROM attempt WHERE run_id = ?1 AND "
                   "number = ?2 AND outcome <> ?3 AND coalesce(code, 0) NOT IN (429, 503)",
                   run->id, run->attempt - 1, DW_REASON_INTERRUPTED);
    double wait_ms = fmin((double)retry->backoff_ms * pow(retry->factor, run->tries - 1),
                          (double)retry->max_backoff_ms);
    dw_sim_expect(sim, sim->now_ms >= failed_at_ms + (int64_t)wait_ms, "%s is retried early", name);
}

static void check_handover(dw_sim *sim, const dw_launch *launch, const dw_run *run)
{
    if (run->step == 1)
        return;
    int64_t length =
        dw_sim_ask(sim,
                   "SELECT 1 + coalesce(length(output), 0) FROM attempt WHERE run_id = ?1 "
                   "AND step = ?2 AND outcome = ?3 ORDER BY number DESC",
                   run->id, run->step - 1, DW_REASON_SUCCEEDED) -
        1;
    dw_sim_expect(sim, length == (launch->input ? (int64_t)g_bytes_get_size(launch->input) : 0),
                  "%s starts without the result of the step before", launch->run_name);
}

static void check_time(dw_sim *sim, const dw_run *run, const char *name)
{
    bool may_be_early =
        sim->ledger->has_stepped_back && (run->attempt > 1 || run->trigger != DW_TRIGGER_SCHEDULE);
    dw_sim_expect(sim, may_be_early || sim->now_ms >= run->due_at_ms + run->jitter_ms,
                  "%s starts early", name);
    dw_sim_expect(sim, sim->now_ms <= run->expires_at_ms || run->step > 1, "%s has expired", name);
    dw_sim_expect(sim, sim->disk.room_bytes >= ROOM_FOR_STARTS, "%s starts on a full disk", name);
    dw_sim_expect(sim, !run->held, "%s starts while it is held", name);
    check_retry(sim, run, name);
}

static void check_claim(dw_sim *sim, const dw_launch *launch, const dw_run *run)
{
    const char *name = launch->run_name;
    dw_sim_expect(sim, run->state == DW_RUN_RUNNING && run->attempt == launch->attempt,
                  "%s was launched before its claim was stored", name);
    dw_sim_expect(sim, !run->is_heartbeat, "the heartbeat %s is launched", name);
    check_time(sim, run, name);
    check_handover(sim, launch, run);
    dw_sim_expect(sim,
                  launch->action->secrets.count == 0 ||
                      dw_sim_ask(sim, "SELECT ?1 AND " SECRET_EXISTS, 1),
                  "%s starts without its secret", name);

    int64_t state = dw_sim_ask(sim, "SELECT state FROM job WHERE id = ?1", run->job_id);
    dw_sim_expect(sim, state <= DW_JOB_PAUSED, "%s starts after its job has ended", name);
    dw_sim_expect(sim, state != DW_JOB_PAUSED || run->trigger == DW_TRIGGER_MANUAL,
                  "%s starts in a pause", name);
}

static dw_key_limits limits_of(const dw_pool_entry *pool, const char *key)
{
    if (!key || pool->settings->kind == DW_POOL_SINGLE)
        return (dw_key_limits){ 0 };
    dw_key_limits limits = pool->settings->per_key;
    const dw_key_limits *own = g_hash_table_lookup(pool->overrides, key);
    return own ? (dw_key_limits){ .concurrency = own->concurrency ?: limits.concurrency,
                                  .rate = own->rate.count ? own->rate : limits.rate,
                                  .paused = own->paused }
               : limits;
}

static void check_company(dw_sim *sim, const dw_sim_flight *flight, const dw_pool *pool)
{
    const dw_launch *launch = flight->launch;
    int in_pool = 0;
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *other = g_ptr_array_index(sim->flights, i);
        if (other->is_abandoned)
            continue;
        dw_sim_expect(sim, other->launch->run_id != launch->run_id,
                      "%s starts while an attempt of it goes on", launch->run_name);
        bool shares_pool =
            other->node == flight->node && g_str_equal(other->launch->pool, launch->pool);
        in_pool += shares_pool;
        dw_sim_expect(sim, other->job_id != flight->job_id || !flight->in_order || !other->in_order,
                      "%s overlaps %s", launch->run_name, other->launch->run_name);
        dw_sim_expect(sim,
                      !shares_pool || !flight->has_own_worker || !other->has_own_worker ||
                          other->launch->worker != launch->worker,
                      "%s is given to a busy worker", launch->run_name);
    }
    dw_sim_expect(sim, in_pool < pool->max && launch->worker <= pool->max,
                  "pool %s is over its size", pool->name);
}

static void check_rate(dw_sim *sim, const char *name, dw_rate rate)
{
    /* A start that came late lets the next one make up this much. */
    const int64_t slack_ms = 20;
    const int64_t *last_ms = g_hash_table_lookup(sim->ledger->starts, name);
    if (rate.count && last_ms)
        dw_sim_expect(sim, sim->now_ms - *last_ms >= rate.period_ms / rate.count - slack_ms,
                      "%s is over its rate", name);
    g_hash_table_replace(sim->ledger->starts, g_strdup(name),
                         g_memdup2(&sim->now_ms, sizeof sim->now_ms));
}

#define FROM_ITS_POOL                                                                              \
    "FROM run, run AS other WHERE run.id = ?1 AND other.pool = run.pool AND other.state NOT "      \
    "BETWEEN 3 AND 6 AND NOT other.is_heartbeat AND "

static void check_key(dw_sim *sim, const dw_run *run, dw_key_limits limits)
{
    g_autofree char *name = g_strconcat(run->pool, "/", run->key, NULL);
    check_rate(sim, name, limits.rate);
    dw_sim_expect(sim, !limits.paused, "key %s is paused", name);
    dw_sim_expect(sim,
                  !limits.concurrency || dw_sim_ask(sim,
                                                    "SELECT count(*) " FROM_ITS_POOL
                                                    "other.key = run.key AND other.state = 1",
                                                    run->id) <= limits.concurrency,
                  "key %s is over its concurrency", name);
    /* A hold lasts its length, so after a step back it ends before the instant in the row. */
    dw_sim_expect(
        sim,
        sim->ledger->has_stepped_back ||
            !dw_sim_ask(sim,
                        "SELECT other.id " FROM_ITS_POOL
                        "other.key = run.key AND other.holds_key AND other.wake_at_ms > ?2 AND "
                        "(other.target NOT LIKE '% %' OR other.target = run.target)",
                        run->id, sim->now_ms),
        "key %s is held", name);
}

static void check_limits(dw_sim *sim, const dw_run *run)
{
    const dw_pool_entry *entry = dw_pool_index_find(sim->engine->round.index->pools, run->pool);
    const dw_pool *pool = entry->settings;
    /* A lease that is cancelled in the step that gave it may be the end of a drain. */
    bool has_drained_since =
        pool->state == DW_POOL_STOPPED &&
        dw_sim_ask(sim, "SELECT state FROM run WHERE id = ?1", run->id) == DW_RUN_CANCELLED;
    dw_sim_expect(
        sim, pool->state == DW_POOL_OPEN || pool->state == DW_POOL_DRAINING || has_drained_since,
        "pool %s is paused or shut down", pool->name);
    dw_sim_expect(sim, dw_pool_can_run(pool, dw_run_step(run)->action.kind),
                  "pool %s cannot run the action", pool->name);
    bool is_size_for_all = pool->kind == DW_POOL_SINGLE || pool->kind == DW_POOL_EXTERNAL;
    dw_sim_expect(sim,
                  dw_sim_ask(sim,
                             "SELECT count(*) " FROM_ITS_POOL
                             "other.state = 1 AND (?2 OR other.node = run.node)",
                             run->id, is_size_for_all) <= pool->max,
                  "pool %s has too many claims", pool->name);
    check_rate(sim, pool->name, pool->rate);
    if (run->key && pool->kind != DW_POOL_SINGLE)
        check_key(sim, run, limits_of(entry, run->key));
}

#define LACKS_SECRET(run)                                                                          \
    "(coalesce(" run ".error, '') LIKE 'there is no secret%' AND NOT " SECRET_EXISTS ")"

/* Runs that wait for nothing but their pool and key, and for their wake_at_ms. */
#define IS_IN_QUEUE(run)                                                                           \
    run ".state IN (0, 2) AND NOT " run ".held AND (NOT " run ".in_order OR NOT EXISTS ("          \
        "SELECT 1 FROM run AS kin WHERE kin.job_id = " run ".job_id AND kin.id <> " run ".id AND " \
        "(kin.state = 1 OR kin.state IN (0, 2, 7) AND NOT kin.held AND "                           \
        "(kin.due_at_ms + kin.jitter_ms, kin.id) < "                                               \
        "(" run ".due_at_ms + " run ".jitter_ms, " run ".id))))"

/* A single pool goes by due time alone; the others by priority, and then due time, within a key. An
 * alert that is raised at this instant may have come after the claim, in the same step. */
static void check_order(dw_sim *sim, const dw_launch *launch, bool is_single)
{
    int64_t passed_id =
        dw_sim_ask(sim,
                   "SELECT other.id " FROM_ITS_POOL "(?3 OR other.key IS run.key) AND "
                   "(?3 AND other.state = 2 OR other.wake_at_ms <= ?2) AND "
                   "coalesce(other.expires_at_ms, ?2) >= ?2 AND "
                   "NOT (other.trigger = 4 AND other.due_at_ms = ?2 AND other.id > run.id) AND "
                   "(iif(?3, 0, -other.priority), other.due_at_ms + other.jitter_ms, other.job_id, "
                   "other.id) < "
                   "(iif(?3, 0, -run.priority), run.due_at_ms + run.jitter_ms, run.job_id, run.id) "
                   "AND NOT " LACKS_SECRET("other") " AND " IS_IN_QUEUE("other"),
                   launch->run_id, sim->now_ms, is_single);
    /* One that is parked at a gate may be passed by a run to another path, or by a probe. */
    const dw_run_entry *passed = dw_index_run(sim->engine->round.index, passed_id);
    const dw_run_entry *entry = dw_index_run(sim->engine->round.index, launch->run_id);
    bool may_pass =
        passed && (passed->route != entry->route || entry->is_probe) &&
        (passed->gate || dw_gates_status(sim->engine->round.index, passed).status.block);
    dw_sim_expect(sim, passed_id == 0 || may_pass, "%s passes run %" PRId64 " in its queue",
                  launch->run_name, passed_id);
}

void dw_check_launch(dw_sim *sim, dw_sim_flight *flight)
{
    const dw_launch *launch = flight->launch;
    g_autoptr(dw_run) run = stored_run(sim, launch->run_name);
    flight->job_id = run->job_id;
    flight->in_order = run->in_order;
    check_claim(sim, launch, run);
    check_limits(sim, run);

    const dw_pool *pool =
        dw_pool_index_find(sim->engine->round.index->pools, launch->pool)->settings;
    flight->has_own_worker = dw_pool_has_threads(pool);
    check_company(sim, flight, pool);
    if (pool->kind != DW_POOL_WORK_STEALING)
        check_order(sim, launch, pool->kind == DW_POOL_SINGLE);
    if (launch->at_most_once && !flight->result.postponed)
        dw_sim_expect(sim, g_hash_table_add(sim->ledger->launched, g_strdup(launch->webhook_id)),
                      "%s is at most once, and is sent again", launch->webhook_id);
}

void dw_check_lease(dw_sim *sim, const dw_run *run, bool has_same_limits)
{
    dw_short_text name = dw_run_name(run);
    const dw_job *before = g_hash_table_lookup(sim->ledger->jobs, run->job_name);
    g_autoptr(dw_job) job = dw_sim_stored_job(sim, run->job_name);
    /* A later request of the same step may have purged, cancelled or paused the job. */
    if (!job)
        return;
    dw_sim_expect(sim,
                  dw_sim_ask(sim, "SELECT attempt FROM run WHERE id = ?1", run->id) >= run->attempt,
                  "%s was leased before its claim was stored", name.text);
    bool is_stopped = before && before->version == job->version && before->state == job->state &&
                      (job->state == DW_JOB_CANCELLED ||
                       (job->state == DW_JOB_PAUSED && run->trigger != DW_TRIGGER_MANUAL));
    dw_sim_expect(sim, !is_stopped, "%s is leased after a cancel, or in a pause", name.text);
    check_time(sim, run, name.text);
    if (has_same_limits)
        check_limits(sim, run);
}

static void check_no_job_waits(dw_sim *sim)
{
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(sim->ledger->jobs, NULL);
    for (char **name = names; *name; name++) {
        const dw_job *job = g_hash_table_lookup(sim->ledger->jobs, *name);
        const dw_pool_entry *pool =
            dw_pool_index_find(sim->engine->round.index->pools, dw_job_admitting_pool(job));
        bool is_in_doubt =
            sim->node->has_doubted_clock && job->spec->schedule.until_ms < sim->now_ms;
        if (dw_job_timer_at_ms(job) > sim->now_ms || is_in_doubt)
            continue;
        bool is_in_brisk_burst = dw_admits_on_demand(&sim->engine->round, pool) &&
                                 sim->node->wake.at_mono_ms <= sim->mono_ms + 10;
        if (!is_in_brisk_burst)
            dw_sim_expect(sim,
                          !dw_pool_takes_work(pool->settings) ||
                              pool->unstarted >= pool->settings->queue_capacity,
                          "job %s is due beside room in its queue", job->name);
    }
}

/* A healthy run is not held up by others: a gate may hold it only if its own URL has been in
 * trouble, or its origin has five times. */
static bool is_rightly_gated(dw_sim *sim, const dw_run_entry *entry)
{
    dw_held_key held = dw_gates_status(sim->engine->round.index, entry);
    if (held.status.block == DW_KEY_FREE || held.status.block == DW_KEY_AT_CONCURRENCY)
        return held.status.block && held.status.running > 0;
    g_autofree char *url = g_strconcat(held.status.key, held.path ?: "/", NULL);
    int troubles = 0;
    for (unsigned i = 0; i < sim->ledger->troubles->len; i++) {
        const char *other = g_ptr_array_index(sim->ledger->troubles, i);
        troubles += held.is_origin ? g_str_has_prefix(other, url) : g_str_equal(other, url);
    }
    dw_sim_expect(sim, troubles >= (held.is_origin ? 5 : 1), "the healthy run %" PRId64 " is held",
                  entry->id);
    return true;
}

static bool has_free_worker(dw_sim *sim, const dw_run_entry *entry)
{
    const dw_pool *pool = entry->pool->settings;
    const dw_pool_workers *workers = dw_workers_of(sim->engine->round.workers, pool->name);
    int busy = 0;
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *flight = g_ptr_array_index(sim->flights, i);
        busy += flight->node == sim->node && !flight->is_abandoned &&
                g_str_equal(flight->launch->pool, pool->name);
    }
    if (pool->kind == DW_POOL_EXTERNAL)
        busy = sim->node->polling_workers > 0 ? (int)entry->pool->running : pool->max;
    if (pool->kind == DW_POOL_REMOTE)
        return false;
    int reserve = pool->kind == DW_POOL_IMMEDIATE ? pool->max / 4 : 0;
    bool is_held_back = pool->kind == DW_POOL_SINGLE
                            ? entry->pool->retrying + entry->pool->running > 0
                            : dw_fair_queue_key_status(entry->pool->queue, entry->key).block ||
                                  is_rightly_gated(sim, entry);
    const dw_cluster *cluster = sim->engine->cluster;
    bool stands_back = cluster && (cluster->state == DW_NODE_WINDING_DOWN ||
                                   dw_balance_next_wake_mono_ms(cluster) != DW_NEVER_MS);
    return !stands_back && dw_pool_entry_starts_runs(entry->pool) && busy < pool->max - reserve &&
           workers->stalled_until_mono_ms <= sim->mono_ms &&
           !dw_fair_queue_is_at_rate(entry->pool->queue) && !is_held_back;
}

void dw_check_nothing_overslept(dw_sim *sim)
{
    /* Each attempt in flight, those that have just ended and the next one may need a MiB each. */
    bool is_cramped =
        sim->disk.room_bytes < ROOM_FOR_STARTS + (int64_t)((sim->flights->len + 12) * DW_MIB);
    if (dw_round_lacks_store(&sim->engine->round) || dw_round_is_stopping(&sim->engine->round) ||
        sim->node->is_cut_off || is_cramped)
        return;
    check_no_job_waits(sim);
    int64_t id = 0;
    while (
        (id = dw_sim_ask(sim,
                         "SELECT id FROM run WHERE run.state NOT BETWEEN 3 AND 6 AND id > ?1 AND "
                         "wake_at_ms <= ?2 AND NOT " LACKS_SECRET("run") " AND " IS_IN_QUEUE(
                             "run") " ORDER BY id LIMIT 1",
                         id, sim->now_ms)))
        dw_sim_expect(sim, !has_free_worker(sim, dw_index_run(sim->engine->round.index, id)),
                      "run %" PRId64 " waits beside a free worker", id);
    id = dw_sim_ask(
        sim,
        "SELECT id FROM run WHERE run.state NOT BETWEEN 3 AND 6 AND (state IN (1, 7) AND "
        "wake_at_ms <= ?1 OR "
        "(state = 2 OR state = 0 AND step = 1) AND expires_at_ms < ?1)",
        sim->now_ms);
    dw_sim_expect(sim, id == 0, "run %" PRId64 ", its lease or its window has expired unnoticed",
                  id);
    dw_sim_expect(sim,
                  !dw_sim_ask(sim,
                              "SELECT 1 FROM setting WHERE kind = 'pool' AND body ->> "
                              "'resume_at_ms' BETWEEN 1 AND ?1",
                              sim->now_ms),
                  "a pool outlasts its pause");
}
