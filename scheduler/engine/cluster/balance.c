/* Spreads attempts over the nodes. Left alone, whichever node made a run ready would also start it.
 * So a node that is ahead of a peer, or busier, leaves the next runs to it; but only for a moment,
 * and a peer that let such a moment pass is not waited for until it is heard from again. */
#include "scheduler/engine/cluster/private.h"

/* How many more starts than a peer a node may make: a full round's, so that commits stay large. */
#define LEAD_MAX DW_PHASE_SHARE
#define PATIENCE_MS 25

void dw_balance_note_row(dw_cluster *cluster, const dw_run *run)
{
    if (run->state != DW_RUN_RUNNING || run->lease_ttl_ms > 0 || run->agent || run->is_heartbeat)
        return;
    const dw_run_entry *entry = dw_index_run(cluster->round->index, run->id);
    dw_peer *peer = dw_find_peer(cluster, g_intern_string(run->node));
    if (!peer || (entry && entry->attempt == run->attempt))
        return;
    dw_workers *workers = cluster->round->workers;
    dw_workers_note_start(workers, dw_workers_of(workers, run->pool), cluster->round->mono_ms);
    peer->lead = MAX(peer->lead - 1, -2 * LEAD_MAX);
    peer->awaited_until_mono_ms = 0;
}

void dw_balance_begin_turn(dw_cluster *cluster)
{
    for (unsigned i = 0; i < cluster->peers->len; i++)
        dw_peer_at(cluster, i)->lead_at_turn = dw_peer_at(cluster, i)->lead;
}

void dw_balance_note_start(dw_cluster *cluster)
{
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        dw_peer *peer = dw_peer_at(cluster, i);
        peer->lead = MIN(peer->lead + 1, 2 * LEAD_MAX);
    }
}

static bool is_owed_work(dw_cluster *cluster, const dw_peer *peer, const dw_pool_entry *pool)
{
    const dw_node *node = &peer->node;
    bool has_threads = dw_pool_has_threads(pool->settings);
    if (!node->has_opened || node->is_stopping ||
        (has_threads && cluster->round->options->allow_commands && !node->allows_commands))
        return false;

    /* Threads may be busy for hours, so there it also counts how many are. The longer the queue,
     * the sooner that evens out by itself. */
    int64_t slack = 1 + dw_fair_queue_length(pool->queue) / cluster->peers->len;
    int64_t excess =
        has_threads ? dw_workers_of(cluster->round->workers, pool->name)->busy - slack : 0;
    bool is_behind = peer->lead_at_turn >= LEAD_MAX;
    if (!is_behind && excess <= 0)
        return false;
    int64_t running = dw_count_running_on(pool, node->name);
    return running < (is_behind ? pool->settings->max : excess);
}

bool dw_balance_gives_way(dw_cluster *cluster, const dw_pool_entry *pool)
{
    bool gives_way = false;
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        dw_peer *peer = dw_peer_at(cluster, i);
        int64_t until_ms = peer->awaited_until_mono_ms ?: cluster->round->mono_ms + PATIENCE_MS;
        if (cluster->round->mono_ms < until_ms && is_owed_work(cluster, peer, pool)) {
            peer->awaited_until_mono_ms = until_ms;
            gives_way = true;
        }
    }
    return gives_way;
}

int64_t dw_balance_next_wake_mono_ms(const dw_cluster *cluster)
{
    int64_t wake_ms = DW_NEVER_MS;
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        int64_t until_ms = dw_peer_at(cluster, i)->awaited_until_mono_ms;
        if (until_ms > cluster->round->mono_ms)
            wake_ms = MIN(wake_ms, until_ms);
    }
    return wake_ms;
}
