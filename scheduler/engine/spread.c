#include "scheduler/engine/spread.h"

#include "scheduler/engine/state.h"

/* How many more starts than a peer a node may make: a full step's, so that commits stay large. */
#define LEAD_MAX DW_PHASE_SHARE
#define PATIENCE_MS 25

void dw_spread_note_row(dw_engine *engine, const dw_run *run)
{
    if (run->state != DW_RUN_RUNNING || run->lease_ttl_ms > 0)
        return;
    const dw_run_entry *entry = dw_index_run(engine->index, run->id);
    dw_peer *peer = dw_find_peer(engine, g_intern_string(run->node));
    if (!peer || (entry && entry->attempt == run->attempt))
        return;
    peer->lead = MAX(peer->lead - 1, -2 * LEAD_MAX);
    peer->awaited_until_mono_ms = 0;
}

void dw_spread_begin_turn(dw_engine *engine)
{
    for (unsigned i = 0; i < engine->nodes.peers->len; i++)
        dw_peer_at(&engine->nodes, i)->lead_at_turn = dw_peer_at(&engine->nodes, i)->lead;
}

void dw_spread_note_start(dw_engine *engine)
{
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        dw_peer *peer = dw_peer_at(&engine->nodes, i);
        peer->lead = MIN(peer->lead + 1, 2 * LEAD_MAX);
    }
}

static bool is_owed_work(dw_engine *engine, const dw_peer *peer, const dw_pool_entry *pool)
{
    const dw_node *node = &peer->node;
    bool has_threads = dw_pool_has_threads(pool->settings);
    if (!node->has_opened || node->is_stopping ||
        (has_threads && engine->options.allow_commands && !node->allows_commands))
        return false;

    /* Threads may be busy for hours, so there it also counts how many are. The longer the queue,
     * the sooner that evens out by itself. */
    int64_t slack = 1 + dw_fair_queue_length(pool->queue) / engine->nodes.peers->len;
    int64_t excess = has_threads ? dw_crews_of(engine->crews, pool->name)->busy - slack : 0;
    bool is_behind = peer->lead_at_turn >= LEAD_MAX;
    if (!is_behind && excess <= 0)
        return false;
    int64_t running = dw_count_running_on(pool, node->name);
    return running < (is_behind ? pool->settings->max : excess);
}

bool dw_gives_way(dw_engine *engine, const dw_pool_entry *pool)
{
    bool gives_way = false;
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        dw_peer *peer = dw_peer_at(&engine->nodes, i);
        int64_t until_ms = peer->awaited_until_mono_ms ?: engine->mono_ms + PATIENCE_MS;
        if (engine->mono_ms < until_ms && is_owed_work(engine, peer, pool)) {
            peer->awaited_until_mono_ms = until_ms;
            gives_way = true;
        }
    }
    return gives_way;
}

int64_t dw_spread_next_wake_mono_ms(const dw_engine *engine)
{
    int64_t wake_ms = DW_NEVER_MS;
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        int64_t until_ms = dw_peer_at(&engine->nodes, i)->awaited_until_mono_ms;
        if (until_ms > engine->mono_ms)
            wake_ms = MIN(wake_ms, until_ms);
    }
    return wake_ms;
}
