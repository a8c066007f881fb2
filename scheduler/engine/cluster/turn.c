/* Taking a turn, and following the database's clock. */
#include "scheduler/engine/cluster/private.h"

static void set_time(dw_cluster *cluster, int64_t mono_ms)
{
    dw_round *round = cluster->round;
    dw_clock *clock = round->options->clock;
    round->mono_ms = mono_ms;
    cluster->now_ms = mono_ms + cluster->clock_offset_ms;
    round->now_ms = clock->is_test ? clock->now_ms(clock) : cluster->now_ms;
}

static int64_t mono_ms(const dw_cluster *cluster)
{
    dw_clock *clock = cluster->round->options->clock;
    return clock->mono_ms(clock);
}

void dw_cluster_read_clock(dw_cluster *cluster)
{
    set_time(cluster, mono_ms(cluster));
}

/* The database read its clock at some time between the question and the answer. So the offset
 * moves only as far as it must, and a slow answer does not disturb it. */
static void follow_clock(dw_cluster *cluster, int64_t database_ms)
{
    int64_t earlier_ms = cluster->clock_offset_ms;
    int64_t least_ms = database_ms - mono_ms(cluster);
    int64_t most_ms = database_ms - cluster->asked_for_turn_mono_ms;
    int64_t offset_ms = cluster->clock_offset_ms = CLAMP(earlier_ms, least_ms, most_ms);
    set_time(cluster, database_ms - offset_ms);
    int64_t timeout_ms = cluster->self.timeout_ms;
    if (cluster->state != DW_NODE_JOINING &&
        ABS(offset_ms - earlier_ms) >= dw_harmless_jump_ms(timeout_ms))
        dw_put_off_takeovers(cluster, timeout_ms);
}

static dw_status take(dw_cluster *cluster, dw_turn_kind kind, dw_turn *turn, dw_error *err)
{
    dw_round *round = cluster->round;
    dw_forget_news(cluster);
    cluster->asked_for_turn_mono_ms = round->mono_ms;
    DW_TRY(dw_store_take_turn(round->options->store, kind, turn, err));
    follow_clock(cluster, turn->now_ms);
    dw_store_state before = round->store;
    /* Memory is wrong until all of the news have been applied. */
    round->store = DW_STORE_MUST_RELOAD;
    if (!turn->has_all_news)
        return DW_OK;
    DW_TRY(dw_read_news(cluster, err));
    round->store = before;
    return DW_OK;
}

dw_status dw_take_turn(dw_cluster *cluster, dw_error *err)
{
    dw_round *round = cluster->round;
    dw_turn turn;
    DW_TRY(take(cluster, DW_WITH_NEWS, &turn, err));
    if (round->store == DW_STORE_MUST_RELOAD)
        return dw_fail(err, DW_UNAVAILABLE, "this node has fallen behind the others");
    dw_index_advance(round->index, round->now_ms);
    dw_balance_begin_turn(cluster);
    return DW_OK;
}

static dw_status take_and_end(dw_cluster *cluster, dw_turn_kind kind, dw_turn *turn, dw_error *err)
{
    dw_cluster_read_clock(cluster);
    dw_status status = take(cluster, kind, turn, err);
    dw_store_abort(cluster->round->options->store);
    return status;
}

dw_status dw_prepare_to_load(dw_cluster *cluster, dw_error *err)
{
    return take_and_end(cluster, DW_BEFORE_LOAD, &(dw_turn){ 0 }, err);
}

dw_status dw_read_old_news(dw_cluster *cluster, dw_error *err)
{
    dw_turn turn = { .has_all_news = true, .has_more = true };
    while (turn.has_all_news && turn.has_more)
        DW_TRY(take_and_end(cluster, DW_JUST_LOOKING, &turn, err));
    dw_cluster_read_clock(cluster);
    return DW_OK;
}
