/* Gets the engine going on the store: at start-up, and after it was lost. */
#include "scheduler/base/log.h"
#include "scheduler/engine/core/private.h"
#include "scheduler/engine/work/after_restore.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/settle.h"

#define PROBE_EVERY_MS DW_SECOND_MS
#define RELAPSE_MS (5 * DW_SECOND_MS)
#define REST_MAX_MS (30 * DW_SECOND_MS)

static dw_status check_time_kind(const dw_engine *engine, const dw_head *head, dw_error *err)
{
    if (head->seen_at_ms == DW_UNSET_MS || head->is_test_time == engine->options.clock->is_test)
        return DW_OK;
    return dw_fail(err, DW_INVALID, "%s",
                   head->is_test_time
                       ? "this store runs on test time; pass --test-clock, or use another --data"
                       : "this store runs on real time; give --test-clock a --data of its own");
}

dw_status dw_recover_at_start(dw_engine *engine, dw_error *err)
{
    dw_round *round = &engine->round;
    DW_TRY(dw_load(round, engine->cluster, err));
    if (engine->cluster)
        DW_TRY(dw_take_turn(engine->cluster, err));
    round->store = DW_STORE_READY;
    dw_head *head = dw_txn_head(round->txn);
    DW_TRY(check_time_kind(engine, head, err));
    DW_TRY(dw_check_secret_key(round->settings, err));
    int core_threads = dw_index_core_threads(round->index);
    if (core_threads >= engine->options.max_workers)
        return dw_fail(err, DW_INVALID,
                       "the pools keep %d threads, so --max-workers has to be at least %d",
                       core_threads, core_threads + 1);

    dw_take_up_restore(round);
    if (engine->cluster)
        DW_TRY(dw_ensure_membership(engine->cluster, err));
    else
        dw_take_up_attempts(round);
    dw_await_agents_afresh(round);
    head->is_test_time = engine->options.clock->is_test;
    dw_txn_touch(round->txn);
    dw_watch_clock_at_start(round);
    dw_watch_clock(round);
    return DW_OK;
}

void dw_end_transaction(dw_engine *engine)
{
    dw_txn_end(engine->round.txn);
    /* A turn is a transaction even if it read no row. */
    if (engine->cluster)
        dw_store_abort(engine->options.store);
}

/* A store may pass each probe and then fail at real work. That costs a reload, so back off. */
static void rest(dw_engine *engine)
{
    bool is_relapse = engine->round.mono_ms < engine->outage.relapse_until_mono_ms;
    engine->outage.rest_ms = is_relapse
                                 ? CLAMP(2 * engine->outage.rest_ms, PROBE_EVERY_MS, REST_MAX_MS)
                                 : PROBE_EVERY_MS;
    engine->outage.probe_at_mono_ms = engine->round.mono_ms + engine->outage.rest_ms;
}

static void note_cause(dw_engine *engine, const dw_error *cause)
{
    dw_error_set(&engine->outage.error, DW_UNAVAILABLE, "store_unavailable", NULL,
                 "the store cannot write now: %s", cause->message);
}

void dw_reload_after_refusal(dw_engine *engine, const dw_error *cause)
{
    dw_log(DW_LOG_ERROR, "the database refused a change: %s", cause->message);
    engine->outage.is_for_refusal = true;
    engine->outage.probe_at_mono_ms = engine->round.mono_ms;
}

void dw_lose_store(dw_engine *engine, const dw_error *cause)
{
    dw_log(DW_LOG_ERROR, "the store cannot write, so nothing starts until it can: %s",
           cause->message);
    if (engine->round.store == DW_STORE_READY)
        engine->round.store = DW_STORE_AWAY;
    engine->outage.since_ms = engine->round.now_ms;
    engine->outage.is_for_refusal = false;
    rest(engine);
    note_cause(engine, cause);
}

/* Writes the head, which is right whether or not the failed commit landed: see dw_txn_end(). */
static dw_status probe(dw_engine *engine, dw_error *err)
{
    const dw_changes *changes = NULL;
    dw_txn_touch(engine->round.txn);
    dw_status status = dw_txn_commit(engine->round.txn, &changes, err);
    dw_txn_end(engine->round.txn);
    return status;
}

/* A store that is not shared is probed with a write, before the cost of a load. */
static dw_status reconnect(dw_engine *engine, dw_error *err)
{
    if (!engine->cluster)
        return probe(engine, err);
    return engine->round.store == DW_STORE_MUST_RELOAD ? dw_prepare_to_load(engine->cluster, err)
                                                       : dw_read_old_news(engine->cluster, err);
}

static dw_status catch_up(dw_engine *engine, dw_error *err)
{
    if (engine->round.store == DW_STORE_MUST_RELOAD) {
        dw_status status = dw_load(&engine->round, engine->cluster, err);
        engine->outage.relapse_until_mono_ms =
            engine->options.clock->mono_ms(engine->options.clock) + RELAPSE_MS;
        if (status != DW_OK)
            rest(engine);
        DW_TRY(status);
    }
    if (!engine->cluster)
        return DW_OK;
    DW_TRY(dw_take_turn(engine->cluster, err));
    return dw_ensure_membership(engine->cluster, err);
}

static bool try_store(dw_engine *engine)
{
    dw_error err;
    if (reconnect(engine, &err) == DW_OK && catch_up(engine, &err) == DW_OK)
        return true;
    if (engine->outage.is_for_refusal) {
        dw_lose_store(engine, &err);
    } else if (!g_str_has_suffix(engine->outage.error.message, err.message)) {
        dw_log(DW_LOG_ERROR, "the store still cannot be used: %s", err.message);
        note_cause(engine, &err);
    }
    return false;
}

static void end_outage(dw_engine *engine)
{
    dw_log(DW_LOG_INFO, "the store can write again");
    int64_t since_ms = engine->outage.since_ms;
    /* While other nodes wrote, no job was held up. */
    if (engine->cluster)
        since_ms = MAX(since_ms, dw_txn_head(engine->round.txn)->seen_at_ms);
    dw_save_outage(engine->round.settings,
                   (dw_outage){ since_ms, engine->round.now_ms, DW_OUTAGE_STORE });
}

bool dw_regain_store(dw_engine *engine)
{
    if (engine->round.mono_ms < engine->outage.probe_at_mono_ms)
        return false;
    engine->outage.probe_at_mono_ms = engine->round.mono_ms + PROBE_EVERY_MS;
    bool has_room = engine->outage.is_for_refusal ||
                    dw_disk_has_room_for_results(engine->round.disk, engine->round.workers);
    if (!has_room || !try_store(engine)) {
        dw_end_transaction(engine);
        return false;
    }

    engine->round.store = DW_STORE_READY;
    if (!engine->outage.is_for_refusal)
        end_outage(engine);
    engine->outage.is_for_refusal = false;
    dw_await_agents_afresh(&engine->round);
    if (engine->cluster)
        dw_cluster_note_store_back(engine->cluster);
    else
        dw_interrupt_lost_attempts(&engine->round);
    return true;
}
