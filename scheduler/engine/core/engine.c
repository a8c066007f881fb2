/* An engine's making, its input, and its end. */
#include "scheduler/engine/calls/waiting.h"
#include "scheduler/engine/core/private.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/reported_output.h"
#include "scheduler/engine/work/startup.h"

/* The end of a shutdown's grace, in which attempts are interrupted and their results stored. */
#define INTERRUPT_MARGIN_MS DW_SECOND_MS

static dw_round new_round(const dw_engine_options *options)
{
    int64_t now_ms = options->clock->now_ms(options->clock);
    int64_t mono_ms = options->clock->mono_ms(options->clock);
    return (dw_round){
        .options = options,
        .node = g_intern_string(options->node),
        .started_at_ms = now_ms,
        .random = g_rand_new_with_seed_array(options->seed, G_N_ELEMENTS(options->seed)),
        .now_ms = now_ms,
        .mono_ms = mono_ms,
        .workers = dw_workers_new(options, mono_ms),
        .disk = dw_disk_room_new(options->store),
        .lateness = dw_lateness_new(),
        .clock_watch = dw_clock_watch_new(),
        .reported_outputs = dw_reported_outputs_new(),
    };
}

static void clear_round(dw_round *round)
{
    dw_unload(round);
    dw_clock_watch_free(round->clock_watch);
    dw_reported_outputs_free(round->reported_outputs);
    g_free(round->lateness);
    g_free(round->disk);
    dw_workers_free(round->workers);
    g_rand_free(round->random);
}

static dw_status start(dw_engine *engine, dw_error *err)
{
    DW_TRY(dw_recover_at_start(engine, err));
    if (!engine->options.starts_closed)
        dw_open_service(&engine->round);
    dw_status status = dw_commit_and_act(engine, false, err);
    dw_end_transaction(engine);
    return status;
}

dw_status dw_engine_new(const dw_engine_options *options, dw_engine **engine, dw_error *err)
{
    dw_engine *made = g_new0(dw_engine, 1);
    made->options = *options;
    made->round = new_round(&made->options);
    if (dw_store_is_shared(options->store))
        made->cluster = dw_cluster_new(&made->round);
    made->api = dw_api_new(&made->round, made->cluster);

    dw_status status = start(made, err);
    if (status != DW_OK) {
        dw_store_abort(options->store);
        g_clear_pointer(&made, dw_engine_free);
    }
    *engine = made;
    return status;
}

void dw_engine_refuse_calls(dw_engine *engine)
{
    dw_error stopped;
    dw_error_set(&stopped, DW_UNAVAILABLE, "shutting_down", NULL, "the server is shutting down");
    dw_drop_waits(engine->api);
    dw_refuse_calls(engine->api, &stopped);
}

void dw_engine_free(dw_engine *engine)
{
    dw_engine_refuse_calls(engine);
    dw_api_free(engine->api);
    g_clear_pointer(&engine->cluster, dw_cluster_free);
    clear_round(&engine->round);
    g_free(engine);
}

void dw_engine_submit(dw_engine *engine, dw_call *call)
{
    dw_queue_call(engine->api, call);
}

void dw_engine_receive(dw_engine *engine, dw_launch *launch)
{
    dw_workers_receive(engine->round.workers, launch);
}

void dw_engine_stop(dw_engine *engine, int64_t grace_ms)
{
    dw_round *round = &engine->round;
    int64_t margin_ms = grace_ms > 0 ? MIN(grace_ms / 2, INTERRUPT_MARGIN_MS) : INTERRUPT_MARGIN_MS;
    int64_t mono_ms = engine->options.clock->mono_ms(engine->options.clock);
    int64_t interrupt_at_ms = mono_ms + MAX(0, grace_ms - margin_ms);
    if (dw_round_is_stopping(round) && interrupt_at_ms >= engine->stop.interrupt_at_mono_ms)
        return;
    round->service = MAX(round->service, DW_SERVICE_STOPPING);
    engine->stop.interrupt_at_mono_ms = interrupt_at_ms;
    engine->stop.kill_after_ms = margin_ms / 2;
    engine->stop.give_up_at_mono_ms = interrupt_at_ms + margin_ms * 4 / 5;
    /* So that the next start knows until when the server was up. */
    dw_txn_touch(round->txn);
}

bool dw_engine_has_stopped(const dw_engine *engine)
{
    const dw_round *round = &engine->round;
    bool is_idle = !dw_round_awaits_attempts(round) &&
                   dw_workers_results(round->workers)->len == 0 &&
                   !dw_has_queued_calls(engine->api);
    return dw_round_is_stopping(round) &&
           (is_idle || round->mono_ms >= engine->stop.give_up_at_mono_ms);
}
