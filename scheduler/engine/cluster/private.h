#pragma once

#include "scheduler/engine/cluster/cluster.h"

typedef struct {
    dw_node node;
    /* How many more attempts this node has started than the peer: now, and as the turn began. */
    int lead, lead_at_turn;
    int64_t awaited_until_mono_ms; /* Work is left to it until then. 0 once it is heard from. */
} dw_peer;

typedef enum {
    DW_NODE_JOINING,
    DW_NODE_MEMBER,
    /* Runs were taken from it. It starts nothing until their attempts here have ended. */
    DW_NODE_WINDING_DOWN,
    DW_NODE_LEFT,
} dw_node_state;

struct dw_cluster {
    dw_peers interface;
    dw_round *round;
    dw_node_state state;
    dw_node self;
    dw_node namesake; /* What the store has under this node's name; all zero if nothing. */
    GArray *peers; /* dw_peer. It includes those that have fallen silent, until their takeover. */

    int64_t now_ms;
    int64_t clock_offset_ms; /* The database's time less this machine's monotonic time. */
    int64_t asked_for_turn_mono_ms;
    int64_t renewed_mono_ms; /* No later than the last renewal that is known to be stored. */
    bool commit_renews;
    int64_t no_takeover_before_mono_ms;

    struct {
        bool had_work;
        GHashTable *job_ids, *outputs;
    } news;
};

static inline dw_peer *dw_peer_at(const dw_cluster *cluster, unsigned position)
{
    return &g_array_index(cluster->peers, dw_peer, position);
}

/* From membership.c. */

/* NULL unless a peer has this interned name. */
dw_peer *dw_find_peer(const dw_cluster *cluster, const char *name);
bool dw_cluster_has_open_peer(const dw_cluster *cluster);
/* A smaller jump of the clock cannot end a membership before its attempts have ended. */
static inline int64_t dw_harmless_jump_ms(int64_t timeout_ms)
{
    return timeout_ms - dw_node_times(timeout_ms).is_still_ms;
}
/* Peers may have been kept from renewing, or the clock may have jumped. */
void dw_put_off_takeovers(dw_cluster *cluster, int64_t for_ms);
int64_t dw_next_renewal_mono_ms(const dw_cluster *cluster);

/* From news.c. */

void dw_forget_news(dw_cluster *cluster);
DW_CHECKED dw_status dw_read_news(dw_cluster *cluster, dw_error *err);

/* From balance.c. */

/* For each row of a peer's, before the index has it. */
void dw_balance_note_row(dw_cluster *cluster, const dw_run *run);
void dw_balance_begin_turn(dw_cluster *cluster);
void dw_balance_note_start(dw_cluster *cluster);
/* Ask only about a pool in which this node could start a run. */
bool dw_balance_gives_way(dw_cluster *cluster, const dw_pool_entry *pool);
int64_t dw_balance_next_wake_mono_ms(const dw_cluster *cluster);
