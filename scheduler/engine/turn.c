#include "scheduler/engine/turn.h"

#include "scheduler/engine/changes.h"
#include "scheduler/engine/leisure.h"
#include "scheduler/engine/notes.h"
#include "scheduler/engine/settings.h"
#include "scheduler/engine/spread.h"
#include "scheduler/engine/state.h"

/* A step of the database's clock by less than this cannot end a lease early. */
#define HARMLESS_STEP_MS (DW_NODE_LEASE_MS - DW_NODE_IS_STILL_MS)

void dw_turns_init(dw_engine *engine)
{
    engine->turns = (dw_turns){
        .clock_offset_ms = engine->now_ms - engine->mono_ms,
        .changed_job_ids = g_hash_table_new(NULL, NULL),
        .outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void dw_turns_clear(dw_turns *turns)
{
    g_hash_table_unref(turns->changed_job_ids);
    g_hash_table_unref(turns->outputs);
}

static void set_time(dw_engine *engine, int64_t mono_ms)
{
    dw_clock *clock = engine->options.clock;
    engine->mono_ms = mono_ms;
    engine->nodes.now_ms = mono_ms + engine->turns.clock_offset_ms;
    engine->now_ms =
        dw_engine_is_on_database_time(engine) ? engine->nodes.now_ms : clock->now_ms(clock);
}

void dw_read_clock(dw_engine *engine)
{
    set_time(engine, engine->options.clock->mono_ms(engine->options.clock));
}

int64_t dw_to_mono_ms(const dw_engine *engine, int64_t at_ms)
{
    return at_ms == DW_NEVER_MS ? DW_NEVER_MS : at_ms - engine->turns.clock_offset_ms;
}

/* The database read its clock at some time between the question and the answer. So the offset
 * moves only as far as it must, and a slow answer does not disturb it. */
static void follow_clock(dw_engine *engine, int64_t database_ms)
{
    int64_t earlier_ms = engine->turns.clock_offset_ms;
    int64_t least_ms = database_ms - engine->options.clock->mono_ms(engine->options.clock);
    int64_t most_ms = database_ms - engine->nodes.asked_for_turn_mono_ms;
    int64_t offset_ms = engine->turns.clock_offset_ms = CLAMP(earlier_ms, least_ms, most_ms);
    set_time(engine, database_ms - offset_ms);
    if (engine->nodes.has_joined && ABS(offset_ms - earlier_ms) >= HARMLESS_STEP_MS)
        dw_put_off_takeovers(engine, DW_NODE_LEASE_MS);
}

static void apply_head(dw_engine *engine, const dw_head *head)
{
    if (!head->is_rewinding || head->seen_at_ms < dw_txn_head(engine->txn)->seen_at_ms)
        dw_clock_watch_clear(&engine->clock_watch);
    dw_txn_adopt_head(engine->txn, head);
}

static void apply_jobs(dw_engine *engine, const GPtrArray *jobs, bool are_erased)
{
    for (unsigned i = 0; i < jobs->len; i++) {
        const dw_job *job = g_ptr_array_index(jobs, i);
        if (are_erased)
            dw_index_erase_job(engine->index, job->id);
        else
            dw_index_apply_job(engine->index, job);
        if (engine->waiting.head)
            g_hash_table_add(engine->turns.changed_job_ids, GSIZE_TO_POINTER(job->id));
    }
}

static void apply_runs(dw_engine *engine, const GPtrArray *runs)
{
    for (unsigned i = 0; i < runs->len; i++) {
        const dw_run *run = g_ptr_array_index(runs, i);
        dw_spread_note_row(engine, run);
        dw_index_apply_run(engine->index, run);
    }
}

static void apply_news(dw_engine *engine, const dw_changes *news)
{
    apply_head(engine, &news->head);
    for (unsigned i = 0; i < news->settings->len; i++)
        dw_apply_setting(engine, &g_array_index(news->settings, dw_setting, i));
    for (unsigned i = 0; i < news->notes->len; i++)
        dw_hear_note(engine, &g_array_index(news->notes, dw_setting, i));
    for (unsigned i = 0; i < news->tallies->len; i++)
        dw_index_add_tally(engine->index, &g_array_index(news->tallies, dw_tally, i));
    apply_jobs(engine, news->erased_jobs, true);
    apply_jobs(engine, news->new_jobs, false);
    apply_jobs(engine, news->changed_jobs, false);
    apply_runs(engine, news->changed_runs);
    apply_runs(engine, news->new_runs);
    for (unsigned i = 0; i < news->erased_run_ids->len; i++)
        dw_index_erase_run(engine->index, dw_ids_at(news->erased_run_ids, i));
    dw_crews_interrupt_stopped(engine->crews, news);
    /* A large slice of long work would keep that node waiting. */
    dw_note_demand(engine, news->new_jobs->len + news->new_runs->len + news->changed_runs->len > 0);
    if (engine->options.observe_peer)
        engine->options.observe_peer(news, engine->options.observe_context);
}

static dw_status catch_up(dw_engine *engine, dw_error *err)
{
    dw_store *store = engine->options.store;
    while (dw_store_has_news(store)) {
        g_auto(dw_changes) news;
        dw_changes_init(&news);
        DW_TRY(dw_store_read_news(store, &news, err));
        /* Each commit is applied as of its own time, so that rates count as they did for it. */
        int64_t now_ms = engine->now_ms;
        engine->now_ms = MIN(news.head.seen_at_ms, now_ms);
        dw_index_advance(engine->index, engine->now_ms);
        apply_news(engine, &news);
        engine->now_ms = now_ms;
    }
    dw_index_advance(engine->index, engine->now_ms);
    return DW_OK;
}

dw_status dw_take_turn(dw_engine *engine, dw_error *err)
{
    g_hash_table_remove_all(engine->turns.changed_job_ids);
    g_hash_table_remove_all(engine->turns.outputs);
    engine->nodes.asked_for_turn_mono_ms = engine->mono_ms;
    dw_turn turn;
    DW_TRY(dw_store_take_turn(engine->options.store, !engine->store.is_stale, &turn, err));
    follow_clock(engine, turn.now_ms);
    engine->store.is_stale = true;
    if (!turn.has_all_news)
        return DW_OK;
    DW_TRY(catch_up(engine, err));
    engine->store.is_stale = false;
    dw_spread_begin_turn(engine);
    return DW_OK;
}

dw_status dw_begin_turn(dw_engine *engine, dw_error *err)
{
    dw_status status = dw_take_turn(engine, err);
    if (status == DW_OK && engine->store.is_stale)
        status = dw_fail(err, DW_UNAVAILABLE, "this node has fallen behind the others");
    if (status == DW_OK)
        status = dw_hold_place(engine, err);
    if (status != DW_OK)
        dw_end_turn(engine);
    return status;
}

void dw_end_turn(dw_engine *engine)
{
    dw_txn_end(engine->txn);
    if (engine->nodes.is_shared)
        dw_store_abort(engine->options.store);
}
