#include "scheduler/engine/work/claim.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/index/gates.h"
#include "scheduler/engine/index/large_runs.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/alert_messages.h"
#include "scheduler/engine/work/fan_out.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/engine/work/pace.h"
#include "scheduler/engine/work/sweeps.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/secret_use.h"

/* A restart takes longer than a faster rate's interval, so that needs no row. */
#define STORED_RATE_INTERVAL_MIN_MS 100
/* Outside workers take few at a time, however many the pool would let them have. */
#define LEASES_AHEAD 32
/* Parking so many runs at their gates costs about as much as one claim. */
#define PARKED_FOR_A_CLAIM 32
#define SHORT_QUEUE 16

typedef struct {
    dw_run_entry *entry; /* NULL if nothing can start. */
    int worker;
    bool stolen;
} choice;

static int spare_threads(const dw_round *round)
{
    return round->options->max_workers - dw_index_core_threads(round->index) -
           dw_workers_extra_threads(round->workers);
}

static bool lacks_thread(const dw_round *round, const dw_pool_entry *pool)
{
    return dw_pool_has_threads(pool->settings) &&
           dw_workers_of(round->workers, pool->name)->busy >= pool->settings->core &&
           spare_threads(round) <= 0;
}

static choice peek(const dw_round *round, const dw_pool_entry *pool, int worker, bool idle_keys)
{
    int lane = pool->settings->kind == DW_POOL_WORK_STEALING ? worker - 1 : 0;
    dw_fair_pick pick = dw_fair_queue_peek(pool->queue, lane, idle_keys);
    dw_run_entry *entry = pick.item ? DW_OWNER(pick.item, dw_run_entry, item) : NULL;
    bool holds_back = entry && dw_pool_entry_is_ordered(pool) &&
                      (entry->needs_commands ||
                       (entry->state == DW_RUN_RETRYING && entry->wake_at_ms > round->now_ms));
    return (choice){ holds_back ? NULL : entry, worker, pick.stolen };
}

/* The lowest free worker, so that the highest ones can retire; but one with work in its own lane
 * goes before one that would steal. */
static choice choose_thread(const dw_round *round, const dw_pool_entry *pool,
                            const dw_pool_workers *workers)
{
    choice thief = { 0 };
    for (int worker = 1; worker <= pool->settings->max; worker++) {
        if (!dw_pool_workers_is_free(workers, worker))
            continue;
        choice next = peek(round, pool, worker, false);
        if (!next.stolen)
            return next;
        if (!thief.entry)
            thief = next;
    }
    return thief;
}

/* Only single, external and remote pools have one size for all nodes. The others have it on each.
 */
static bool is_at_size_for_all_nodes(const dw_pool_entry *pool)
{
    return (dw_pool_entry_is_ordered(pool) || dw_pool_is_leased_from(pool->settings)) &&
           pool->running >= pool->settings->max;
}

static bool is_full(const dw_round *round, const dw_pool_entry *pool)
{
    return round->peers ? is_at_size_for_all_nodes(pool) : pool->running >= pool->settings->max;
}

static bool has_room_to_start(const dw_round *round, const dw_pool_entry *pool)
{
    return dw_pool_entry_starts_runs(pool) && !is_full(round, pool) &&
           dw_round_starts_work(round) && dw_disk_has_room_for_run(round->disk, pool);
}

static bool may_start(const dw_round *round, const dw_pool_entry *pool)
{
    return dw_fair_queue_length(pool->queue) > 0 && has_room_to_start(round, pool);
}

/* The last quarter is for keys and origins with little in flight, so dead ones cannot fill it. */
static bool is_crowded(const dw_round *round, const dw_pool_entry *pool)
{
    int max = pool->settings->max;
    return pool->settings->kind == DW_POOL_IMMEDIATE &&
           dw_workers_of(round->workers, pool->name)->busy >= max - max / 4;
}

static choice choose(dw_round *round, const dw_pool_entry *pool)
{
    if (!may_start(round, pool) || dw_pool_is_leased_from(pool->settings))
        return (choice){ 0 };
    const dw_pool *settings = pool->settings;
    const dw_pool_workers *workers = dw_workers_of(round->workers, pool->name);
    if (workers->busy >= settings->max || workers->stalled_until_mono_ms > round->mono_ms)
        return (choice){ 0 };
    if (settings->kind == DW_POOL_IMMEDIATE)
        return peek(round, pool, 1, is_crowded(round, pool));
    if (lacks_thread(round, pool))
        return (choice){ 0 };
    return choose_thread(round, pool, workers);
}

bool dw_can_claim(dw_round *round, const dw_pool_entry *pool)
{
    return choose(round, pool).entry &&
           !(round->peers && round->peers->go_first(round->peers, pool));
}

bool dw_can_lease(const dw_round *round, const dw_pool_entry *pool)
{
    return may_start(round, pool) && peek(round, pool, 1, false).entry;
}

/* False if the run has to wait for a secret, which it then says. It spends no attempt, since a
 * secret may be missing only for as long as it takes to put it again. */
static bool has_its_secrets(dw_round *round, dw_run *run)
{
    dw_error err;
    if (dw_check_secrets_exist(&dw_run_step(run)->action, dw_settings_secrets(round->settings),
                               &err) == DW_OK)
        return true;
    if (g_strcmp0(run->error, err.message) != 0) {
        dw_log_about((dw_log_subject){ run->job_name, dw_run_name(run).text }, DW_LOG_WARNING,
                     "waits, as %s", err.message);
        g_free(run->error);
        run->error = g_strdup(err.message);
        dw_txn_put_run(round->txn, run);
    }
    return false;
}

static void store_start_under(dw_round *round, const char *pool, const char *key, dw_rate rate)
{
    int64_t interval_ms = rate.count ? rate.period_ms / rate.count : 0;
    if (interval_ms < STORED_RATE_INTERVAL_MIN_MS)
        return;
    g_autofree char *digest = key ? dw_rate_digest(pool, key) : NULL;
    dw_txn_put_last_start(round->txn, (dw_last_start){ pool, digest ?: "", round->now_ms,
                                                       round->now_ms + interval_ms + 1 });
}

static void store_start(dw_round *round, const dw_pool_entry *pool, const char *key)
{
    store_start_under(round, pool->name, NULL, pool->settings->rate);
    if (!key)
        return;
    const dw_key_limits *own = g_hash_table_lookup(pool->overrides, key);
    store_start_under(round, pool->name, key,
                      own && own->rate.count ? own->rate : pool->settings->per_key.rate);
}

static dw_status prepare(dw_round *round, const dw_run *run, const dw_pool *pool, dw_input *input,
                         dw_error *err)
{
    if (run->spec->fault)
        return dw_fail(err, DW_FAILED, "%s", run->spec->fault);
    if (!dw_pool_can_run(pool, dw_run_step(run)->action.kind))
        return dw_fail(err, DW_FAILED, "pool \"%s\" can no longer run this step", pool->name);
    return dw_read_input(round, run, input, err);
}

static void fail_for_good(dw_round *round, dw_run *run, dw_reason outcome, const dw_error *cause)
{
    dw_result result = DW_RESULT(outcome);
    result.error = (char *)cause->message;
    result.is_final = true;
    dw_settle_run(round, run, &result);
}

/* Fetches the runs that are likely to be claimed next, together with this one. */
static void prefetch_claims(dw_round *round, const dw_pool_entry *pool, int64_t run_id)
{
    if (!dw_txn_prefetches(round->txn) ||
        dw_is_prefetched(round->txn, dw_row_of(DW_ROW_RUN, run_id)))
        return;
    int room = dw_pool_is_leased_from(pool->settings)
                   ? LEASES_AHEAD
                   : pool->settings->max - dw_workers_of(round->workers, pool->name)->busy;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    dw_fair_queue_list_next(pool->queue, MIN(room, DW_PHASE_SHARE), items);
    for (unsigned i = 0; i < items->len; i++) {
        int64_t id = DW_OWNER(items->pdata[i], dw_run_entry, item)->id;
        dw_prefetch_alone(round->txn, dw_row_of(DW_ROW_RUN, id));
    }
}

void dw_prefetch_short_queues(dw_round *round)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        dw_pool_entry *pool = link->data;
        if (pool->ready.length <= SHORT_QUEUE && dw_admits_on_demand(round, pool))
            dw_heap_list_first(&pool->ready, SHORT_QUEUE, items);
    }
    for (unsigned i = 0; i < items->len; i++)
        dw_prefetch(round->txn,
                    dw_row_of(DW_ROW_RUN, DW_OWNER(items->pdata[i], dw_run_entry, ready_node)->id));
}

/* Gives the run if its attempt is to be carried out. Either way, the entry leaves the queue. */
static dw_run *start(dw_round *round, dw_run_entry *entry, const char *worker,
                     const dw_agent *agent, dw_input *input)
{
    const dw_pool_entry *pool = entry->pool;
    prefetch_claims(round, pool, entry->id);
    dw_run *run = dw_txn_run(round->txn, entry->id);
    if (!run) {
        dw_index_erase_run(round->index, entry->id);
        return NULL;
    }
    if (dw_sweep_run(round, run) || (run->parent_id && dw_follow_parent(round, run)))
        return NULL;
    entry->lacks_secret = !has_its_secrets(round, run);
    bool is_own_command = dw_runs_command_on_server(dw_run_step(run), pool->settings);
    entry->needs_commands = is_own_command && !round->options->allow_commands;
    /* It is early if the clock has stepped back since it was queued. */
    if (entry->needs_commands || entry->lacks_secret || run->wake_at_ms > round->now_ms) {
        dw_index_place_run(round->index, entry);
        return NULL;
    }
    dw_error err;
    bool is_prepared = prepare(round, run, pool->settings, input, &err) == DW_OK;
    size_t bytes = run->spec->length + (input->bytes ? g_bytes_get_size(input->bytes) : 0);
    if (is_prepared && !dw_reserve_payload(round->index, entry, bytes))
        return NULL;
    dw_note_if_delayed(round, run);
    dw_run_start_attempt(run, worker, round->options->node, round->now_ms);
    run->outlives_node = agent || (is_own_command && round->options->commands_outlive);
    if (agent) {
        run->agent = run->agent ?: g_strdup(agent->name);
        run->agent_id = g_strdup(agent->id);
    }
    dw_txn_put_run(round->txn, run);
    store_start(round, pool, run->key);
    if (!is_prepared) {
        fail_for_good(round, run, DW_REASON_LAUNCH, &err);
        return NULL;
    }
    if (run->attempt == 1 && run->trigger == DW_TRIGGER_SCHEDULE && !run->parent_id)
        dw_lateness_note(round->lateness, run->pool,
                         round->now_ms - run->due_at_ms - run->jitter_ms);
    return run;
}

/* A job that a token with `pools` wrote uses a secret only for as long as that is granted. */
static dw_status check_grants(dw_round *round, const dw_run *run, dw_error *err)
{
    const dw_job *job = dw_txn_job(round->txn, run->job_id);
    if (!job || run->spec_id > job->tenant_spec_id)
        return DW_OK;
    return dw_check_step_grants(dw_run_step(run), run->pool, dw_settings_secrets(round->settings),
                                err);
}

static dw_status reveal_secrets(dw_round *round, const dw_run *run, const dw_input *input,
                                dw_revealed **revealed, dw_error *err)
{
    if (!dw_spec_uses_secrets(run->spec, run->step))
        return DW_OK;
    DW_TRY(check_grants(round, run, err));
    DW_TRY(dw_reveal(run->spec, run->step, dw_settings_secrets(round->settings), round->now_ms,
                     revealed, err));
    return dw_check_input_secrets(round, run, &(*revealed)->action, input, err);
}

bool dw_equip_attempt(dw_round *round, dw_run *run, dw_input *input, dw_revealed **revealed)
{
    dw_error err;
    if (reveal_secrets(round, run, input, revealed, &err) != DW_OK) {
        fail_for_good(round, run, DW_REASON_DENIED, &err);
        return false;
    }
    if (run->trigger == DW_TRIGGER_ALERT)
        dw_finish_message(round, run, *revealed ? &(*revealed)->action : &dw_run_step(run)->action,
                          input);
    return true;
}

void dw_claim_next(dw_round *round, dw_pool_entry *pool)
{
    choice next = choose(round, pool);
    g_assert(next.entry);
    for (int parked = 1; dw_park_if_gated(round->index, next.entry, is_crowded(round, pool));
         parked++) {
        next = choose(round, pool);
        if (!next.entry || parked == PARKED_FOR_A_CLAIM)
            return;
    }
    g_autofree char *worker = g_strdup_printf("%s-%d", pool->name, next.worker);
    g_auto(dw_input) input = { 0 };
    g_autoptr(dw_revealed) revealed = NULL;
    dw_run *run = start(round, next.entry, worker, NULL, &input);
    if (!run || !dw_equip_attempt(round, run, &input, &revealed))
        return;
    dw_disk_set_aside(round->disk, pool);
    if (round->peers)
        round->peers->note_start(round->peers);
    dw_workers_assign(round->workers, run, pool->settings, next.worker, &input,
                      g_steal_pointer(&revealed));
    dw_workers_of(round->workers, pool->name)->steals += next.stolen;
}

dw_run *dw_claim_for_lease(dw_round *round, dw_pool_entry *pool, const char *worker,
                           dw_input *input)
{
    dw_run_entry *entry = peek(round, pool, 1, false).entry;
    g_assert(entry);
    dw_run *run = start(round, entry, worker, NULL, input);
    dw_error err;
    if (run &&
        dw_check_input_secrets(round, run, &dw_run_step(run)->action, input, &err) != DW_OK) {
        fail_for_good(round, run, DW_REASON_DENIED, &err);
        return NULL;
    }
    return run;
}

/* A run for its host's boot is in no queue. */
static dw_run_entry *next_for_agent(const dw_round *round, const dw_pool_entry *pool,
                                    const dw_agent *agent)
{
    if (!has_room_to_start(round, pool) || dw_count_running_on_agent(pool, agent) >= agent->slots)
        return NULL;
    const GPtrArray *own = dw_runs_of_agent(pool, agent->name);
    for (unsigned i = 0; i < own->len; i++) {
        dw_run_entry *entry = own->pdata[i];
        if (entry->state != DW_RUN_RUNNING && !entry->held && !entry->lacks_secret &&
            entry->wake_at_ms <= round->now_ms && round->now_ms <= entry->deadline_ms)
            return entry;
    }
    return peek(round, pool, 1, false).entry;
}

bool dw_agent_can_claim(const dw_round *round, const dw_pool_entry *pool, const dw_agent *agent)
{
    return next_for_agent(round, pool, agent);
}

dw_run *dw_claim_for_agent(dw_round *round, dw_pool_entry *pool, const dw_agent *agent,
                           dw_input *input)
{
    dw_run_entry *entry = next_for_agent(round, pool, agent);
    g_assert(entry);
    return start(round, entry, agent->name, agent, input);
}

bool dw_offer_spare_threads(dw_round *round)
{
    return dw_index_activate_for_threads(round->index, spare_threads(round)) > 0;
}

/* Each of these can end with no change to the pool. */
static bool is_held_from_outside(dw_round *round, const dw_pool_entry *pool)
{
    bool has_work = pool->due_jobs.length > 0 || dw_fair_queue_length(pool->queue) > 0;
    if (!has_work || !pool->settings)
        return false;
    return !dw_round_starts_work(round) || !dw_disk_has_room_for_run(round->disk, pool) ||
           dw_workers_of(round->workers, pool->name)->stalled_until_mono_ms > round->mono_ms ||
           choose(round, pool).entry;
}

void dw_rest_idle_pools(dw_round *round)
{
    for (GList *link = dw_index_active_pools(round->index)->head, *next; link; link = next) {
        next = link->next;
        dw_pool_entry *pool = link->data;
        bool is_cancelling = pool->settings && pool->settings->state == DW_POOL_CANCELLING;
        if (!is_cancelling && !dw_can_admit(round, pool) && !is_held_from_outside(round, pool))
            dw_pool_entry_rest(pool, pool->settings && may_start(round, pool) &&
                                         lacks_thread(round, pool));
    }
}
