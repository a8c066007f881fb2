/* A round: its phases in order, its commit, and when the next one is needed. */
#include "scheduler/base/log.h"
#include "scheduler/engine/calls/waiting.h"
#include "scheduler/engine/core/private.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/claim.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/fan_out.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/pace.h"
#include "scheduler/engine/work/pausing.h"
#include "scheduler/engine/work/pool_shutdown.h"
#include "scheduler/engine/work/settle.h"
#include "scheduler/engine/work/sweeps.h"

/* In a burst, a node that leaves the next runs to a peer leaves their making to it too. */
static bool can_admit(const dw_round *round, const dw_pool_entry *pool)
{
    bool is_burst = pool->due_jobs.length > DW_ADMISSION_SHARE;
    return dw_can_admit(round, pool) &&
           !(is_burst && round->peers && round->peers->go_first(round->peers, pool));
}

static bool can_admit_ahead(const dw_round *round, const dw_pool_entry *pool)
{
    return can_admit(round, pool) && !dw_admits_on_demand(round, pool);
}

static bool admit(dw_round *round, dw_pool_entry *pool)
{
    if (!can_admit_ahead(round, pool))
        return false;
    dw_admit_next(round, pool);
    return true;
}

/* Says whether the job's run has started. */
static bool admit_and_claim(dw_round *round, dw_pool_entry *pool)
{
    int64_t running = pool->running;
    dw_admit_next(round, pool);
    if (dw_can_claim(round, pool))
        dw_claim_next(round, pool);
    return pool->running > running;
}

static bool claim(dw_round *round, dw_pool_entry *pool)
{
    if (dw_can_claim(round, pool)) {
        dw_claim_next(round, pool);
        return true;
    }
    return dw_admits_on_demand(round, pool) && can_admit(round, pool) &&
           admit_and_claim(round, pool);
}

/* Serves one pool after another, until none has more or the phase has had its share. */
static void serve_pools(dw_engine *engine, bool (*serve)(dw_round *round, dw_pool_entry *pool),
                        unsigned share)
{
    dw_round *round = &engine->round;
    const GQueue *active = dw_index_active_pools(round->index);
    g_autoptr(GPtrArray) busy = g_ptr_array_sized_new(active->length);
    for (const GList *link = active->head; link; link = link->next)
        g_ptr_array_add(busy, link->data);

    int end_work = dw_txn_share_end(round->txn, 2);
    for (unsigned served = 0, next = engine->first_pool; busy->len > 0;) {
        next %= busy->len;
        if (served >= share || !dw_txn_is_within(round->txn, end_work))
            break;
        if (serve(round, g_ptr_array_index(busy, next))) {
            served++;
            next++;
        } else {
            g_ptr_array_remove_index_fast(busy, next);
        }
    }
}

/* Whether there is work that only waits for its share of a round. */
static bool has_backlog(dw_round *round, unsigned settled)
{
    if (dw_workers_results(round->workers)->len > settled ||
        dw_index_overdue_runs(round->index)->len > 0 || dw_txn_head(round->txn)->is_rewinding ||
        dw_settings_any_sweep(round->settings) || dw_index_has_untended_parents(round->index))
        return true;
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        const dw_pool_entry *pool = link->data;
        if (can_admit_ahead(round, pool) || dw_can_claim(round, pool))
            return true;
    }
    return dw_index_next_wake_ms(round->index) <= round->now_ms;
}

/* When a pool that holds back for a moment goes on. */
static int64_t end_of_stalls_mono_ms(const dw_round *round)
{
    int64_t wake_ms = DW_NEVER_MS;
    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        const dw_pool_entry *pool = link->data;
        wake_ms = MIN(wake_ms, dw_on_demand_until_mono_ms(round, pool));
        if (dw_fair_queue_length(pool->queue) == 0)
            continue;
        int64_t until_ms = dw_workers_of(round->workers, pool->name)->stalled_until_mono_ms;
        if (until_ms > round->mono_ms)
            wake_ms = MIN(wake_ms, until_ms);
    }
    return wake_ms;
}

dw_status dw_commit_and_act(dw_engine *engine, bool is_idle, dw_error *err)
{
    dw_round *round = &engine->round;
    const dw_changes *changes = NULL;
    dw_act_on_outcomes(round);
    if (engine->cluster)
        dw_renew_membership(engine->cluster, is_idle);
    DW_TRY(dw_txn_commit(round->txn, &changes, err));
    if (engine->cluster)
        dw_confirm_membership(engine->cluster);
    dw_workers_shape(round->workers, dw_index_catalog(round->index));
    dw_workers_launch(round->workers, engine->options.clock->mono_ms(engine->options.clock));
    if (changes && engine->options.observe)
        engine->options.observe(changes, engine->options.observe_context);
    dw_settings_publish(round->settings);
    dw_answer_calls(engine->api, NULL);
    if (changes)
        dw_workers_interrupt_stopped(round->workers, changes);
    return DW_OK;
}

static void give_up_round(dw_engine *engine, const dw_error *cause)
{
    dw_lose_store(engine, cause);
    dw_workers_withdraw(engine->round.workers);
    dw_drop_waits(engine->api);
    dw_answer_calls(engine->api, &engine->outage.error);
}

/* Without a call to blame, the next round would only be refused again. */
static void handle_failed_commit(dw_engine *engine, const dw_error *cause)
{
    engine->round.store = DW_STORE_MUST_RELOAD;
    if (!dw_is_refusal(cause) || !dw_calls_have_written(engine->api)) {
        give_up_round(engine, cause);
        return;
    }
    dw_reload_after_refusal(engine, cause);
    dw_workers_withdraw(engine->round.workers);
    dw_drop_new_waits(engine->api);
    dw_answer_calls(engine->api, cause);
}

static void prefetch(dw_engine *engine)
{
    if (!dw_txn_prefetches(engine->round.txn))
        return;
    dw_prefetch_results(&engine->round);
    dw_prefetch_calls(engine->api);
    dw_prefetch_due_jobs(&engine->round);
    dw_prefetch_short_queues(&engine->round);
}

/* `settled` is how many results the round has settled. */
static void end_round(dw_engine *engine, bool is_idle, unsigned settled)
{
    dw_error err;
    if (dw_commit_and_act(engine, is_idle, &err) == DW_OK)
        dw_workers_drop_results(engine->round.workers, settled);
    else
        handle_failed_commit(engine, &err);
    dw_end_transaction(engine);
}

/* Says whether another round is needed at once. */
static bool run_phases(dw_engine *engine, bool follows_outage)
{
    dw_round *round = &engine->round;
    dw_index_advance(round->index, round->now_ms);
    dw_watch_clock(round);
    if (dw_plan_round(engine->api, follows_outage) == DW_ONE_CALL) {
        dw_apply_calls(engine->api, NULL, true);
        end_round(engine, false, 0);
        return !dw_round_lacks_store(round);
    }
    prefetch(engine);
    bool is_busy = has_backlog(round, 0) || (engine->cluster && dw_news_had_work(engine->cluster));

    /* After an outage all are settled first: a claim could reuse the number of their attempts. */
    unsigned settled = dw_settle_results(round, follows_outage);
    if (engine->cluster)
        dw_take_over_dead_nodes(engine->cluster);
    dw_watch_agents(round);
    dw_settle_overdue(round);
    dw_carry_on_sweeps(round);
    dw_end_pauses_of_pools(round);
    dw_act_on_outcomes(round);

    dw_apply_calls(engine->api, NULL, is_busy);

    engine->first_pool++;
    serve_pools(engine, admit, DW_ADMISSION_SHARE);
    dw_tend_parents(round);
    dw_act_on_outcomes(round);
    bool has_more = dw_carry_on_shutdowns(round);

    dw_offer_spare_threads(round);
    serve_pools(engine, claim, DW_PHASE_SHARE);
    dw_act_on_outcomes(round);

    has_more = dw_offer_spare_threads(round) || has_more || has_backlog(round, settled);
    bool is_idle =
        !dw_round_awaits_attempts(round) && dw_workers_results(round->workers)->len == settled;
    dw_resume_waits(engine->api,
                    !has_more && is_idle && end_of_stalls_mono_ms(round) == DW_NEVER_MS);

    end_round(engine, is_idle, settled);
    if (dw_round_lacks_store(round))
        return false;
    /* A lease may have made room in a full queue. */
    has_more = has_more || has_backlog(round, 0);
    dw_rest_idle_pools(round);
    return has_more;
}

/* These rows come with the turn, which saves a round trip. Due jobs that have been left over may go
 * to a peer first. */
static void prefetch_before_turn(dw_engine *engine)
{
    dw_round *round = &engine->round;
    if (!dw_txn_prefetches(round->txn))
        return;
    dw_prefetch_results(round);
    dw_prefetch_calls(engine->api);
    if (round->peers->count(round->peers) == 0) {
        dw_prefetch_due_jobs(round);
        dw_prefetch_short_queues(round);
    }
    dw_prefetch_coming_jobs(round);
}

static dw_status begin_turn(dw_engine *engine, dw_error *err)
{
    prefetch_before_turn(engine);
    DW_TRY(dw_take_turn(engine->cluster, err));
    return dw_ensure_membership(engine->cluster, err);
}

static bool reach_store(dw_engine *engine)
{
    if (dw_round_lacks_store(&engine->round))
        return dw_regain_store(engine);
    dw_error err;
    if (!engine->cluster || begin_turn(engine, &err) == DW_OK)
        return true;
    dw_end_transaction(engine);
    give_up_round(engine, &err);
    return false;
}

/* Interrupts the attempts once the grace is nearly over. Gives the next time that matters. */
static int64_t carry_on_stopping(dw_engine *engine)
{
    dw_round *round = &engine->round;
    if (!dw_round_is_stopping(round))
        return DW_NEVER_MS;
    if (round->mono_ms < engine->stop.interrupt_at_mono_ms)
        return engine->stop.interrupt_at_mono_ms;
    if (round->service == DW_SERVICE_STOPPING) {
        dw_workers_interrupt_for_stop(round->workers, engine->stop.kill_after_ms);
        round->service = DW_SERVICE_INTERRUPTING;
        unsigned outliving = dw_workers_count_outliving(round->workers);
        if (outliving > 0)
            dw_log(DW_LOG_INFO, "commands that go on, for the next server on this folder: %u",
                   outliving);
    }
    return engine->stop.give_up_at_mono_ms;
}

static dw_wake next_wake(dw_engine *engine, bool has_more, int64_t stop_mono_ms)
{
    const dw_round *round = &engine->round;
    bool lacks_store = dw_round_lacks_store(round);
    dw_wake wake = { lacks_store ? DW_NEVER_MS : dw_index_next_wake_ms(round->index), DW_NEVER_MS };
    /* This machine's wall clock may differ from the database's. */
    if (engine->cluster && !engine->options.clock->is_test)
        wake = (dw_wake){ DW_NEVER_MS, dw_cluster_next_wake_mono_ms(engine->cluster, wake.at_ms) };
    else if (engine->cluster)
        wake.at_mono_ms = dw_cluster_next_wake_mono_ms(engine->cluster, DW_NEVER_MS);

    int64_t wakes_mono_ms[] = {
        has_more || dw_has_queued_calls(engine->api) ? round->mono_ms : DW_NEVER_MS,
        lacks_store ? engine->outage.probe_at_mono_ms : end_of_stalls_mono_ms(round),
        dw_disk_is_nearly_full(round->disk) ? round->mono_ms + DW_SECOND_MS : DW_NEVER_MS,
        lacks_store ? DW_NEVER_MS : dw_agents_next_wake_mono_ms(round),
        dw_workers_next_wake_mono_ms(round->workers),
        dw_waits_next_wake_mono_ms(engine->api),
        stop_mono_ms,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wakes_mono_ms); i++)
        wake.at_mono_ms = MIN(wake.at_mono_ms, wakes_mono_ms[i]);
    return wake;
}

static void read_clock(dw_engine *engine)
{
    if (engine->cluster) {
        dw_cluster_read_clock(engine->cluster);
        return;
    }
    dw_clock *clock = engine->options.clock;
    engine->round.mono_ms = clock->mono_ms(clock);
    engine->round.now_ms = clock->now_ms(clock);
}

dw_wake dw_engine_round(dw_engine *engine)
{
    dw_round *round = &engine->round;
    read_clock(engine);
    dw_workers_advance(round->workers, round->mono_ms);
    dw_disk_update(round->disk, round->index, round->mono_ms);
    int64_t stop_mono_ms = carry_on_stopping(engine);
    bool lacked_store = dw_round_lacks_store(round);
    bool has_more = false;
    if (reach_store(engine)) {
        has_more = run_phases(engine, lacked_store);
    } else {
        dw_drop_waits(engine->api);
        dw_answer_calls(engine->api, &engine->outage.error);
        dw_apply_calls(engine->api, &engine->outage.error, true);
        dw_answer_calls(engine->api, NULL);
    }
    return next_wake(engine, has_more, stop_mono_ms);
}
