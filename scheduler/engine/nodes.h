/* The nodes that share a store: who they are, their leases, and the takeover of a dead one's runs.
 * On a store that is not shared there are no peers, and nothing here is stored. */
#pragma once

#include "scheduler/engine/command.h"
#include "scheduler/model/node.h"

typedef struct {
    dw_node node;
    /* See spread.h. */
    int lead, lead_at_turn;
    int64_t awaited_until_mono_ms;
} dw_peer;

typedef struct {
    bool is_shared;
    dw_node self;
    dw_node namesake; /* What the store has under this node's name; all zero if nothing. */
    GArray *peers;    /* dw_peer. It includes those whose lease has ended, until their takeover. */

    int64_t now_ms; /* On the database's clock, also under --test-clock. */
    int64_t asked_for_turn_mono_ms;
    int64_t renewed_mono_ms; /* No later than the last renewal that is known to be stored. */
    int64_t no_takeover_before_mono_ms;
    bool has_joined, is_renewing, has_left;
    bool is_draining; /* It starts nothing until the attempts that are no longer its own end. */
} dw_nodes;

void dw_nodes_init(dw_engine *engine);
void dw_nodes_clear(dw_nodes *nodes);
/* Before a load. */
void dw_nodes_forget(dw_nodes *nodes);

/* See dw_apply_setting(). */
bool dw_apply_node(dw_engine *engine, const char *name, const char *body);
/* NULL unless a peer has this interned name. */
dw_peer *dw_find_peer(const dw_engine *engine, const char *name);
bool dw_has_open_peer(const dw_engine *engine);

/* At the start of a turn. A node that the store does not list joins, unless a live one has its
 * name, or it cannot work with what is stored. */
DW_CHECKED dw_status dw_hold_place(dw_engine *engine, dw_error *err);
/* Interrupts the attempts in flight that the store has given up or taken from this node. */
void dw_drop_lost_attempts(dw_engine *engine);
/* Peers may have been kept from renewing, or the clock may have stepped. */
void dw_put_off_takeovers(dw_engine *engine, int64_t for_ms);
void dw_take_over_dead_nodes(dw_engine *engine);

/* Before a commit: renews the lease if that is due, or gives it up once a stop is complete. */
void dw_tend_lease(dw_engine *engine, bool is_idle);
/* After that commit, and before its launches. */
void dw_confirm_lease(dw_engine *engine);
int64_t dw_nodes_next_wake_mono_ms(const dw_engine *engine);

/* dw_node_report, by name. The caller frees the array. */
GArray *dw_report_nodes(dw_engine *engine);

static inline dw_peer *dw_peer_at(const dw_nodes *nodes, unsigned position)
{
    return &g_array_index(nodes->peers, dw_peer, position);
}
