#include "scheduler/engine/nodes.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/secrets.h"
#include "scheduler/engine/settings.h"
#include "scheduler/engine/settle.h"
#include "scheduler/engine/state.h"
#include "scheduler/time/duration.h"

#include <string.h>

void dw_nodes_init(dw_engine *engine)
{
    const dw_engine_options *options = &engine->options;
    engine->nodes = (dw_nodes){
        .is_shared = dw_store_is_shared(options->store),
        .self = { .name = g_intern_string(options->node),
                  .version = DW_VERSION,
                  .seat = g_intern_string(options->seat),
                  .key_check = g_intern_string(dw_secret_key_check(&options->secret_key).text),
                  .started_at_ms = engine->now_ms,
                  .allows_commands = options->allow_commands },
        .peers = g_array_new(false, false, sizeof(dw_peer)),
    };
    if (engine->nodes.is_shared)
        engine->nodes.self.incarnation = 1 + dw_engine_nonce(engine);
}

void dw_nodes_clear(dw_nodes *nodes)
{
    g_array_unref(nodes->peers);
}

void dw_nodes_forget(dw_nodes *nodes)
{
    g_array_set_size(nodes->peers, 0);
    nodes->namesake = (dw_node){ 0 };
    nodes->is_renewing = false;
}

dw_peer *dw_find_peer(const dw_engine *engine, const char *name)
{
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        if (dw_peer_at(&engine->nodes, i)->node.name == name)
            return dw_peer_at(&engine->nodes, i);
    }
    return NULL;
}

static bool does_a_peer_run_commands(const dw_nodes *nodes)
{
    for (unsigned i = 0; i < nodes->peers->len; i++) {
        if (dw_peer_at(nodes, i)->node.allows_commands)
            return true;
    }
    return false;
}

static void apply_peer(dw_engine *engine, const char *name, const dw_node *node)
{
    GArray *peers = engine->nodes.peers;
    dw_peer *peer = dw_find_peer(engine, name);
    if (peer && node) {
        peer->node = *node;
        peer->awaited_until_mono_ms = 0;
    } else if (peer) {
        g_array_remove_index(peers, peer - dw_peer_at(&engine->nodes, 0));
    } else if (node) {
        g_array_append_vals(peers, &(dw_peer){ .node = *node }, 1);
    }
    dw_index_expect_commands_elsewhere(engine->index, does_a_peer_run_commands(&engine->nodes));
}

bool dw_apply_node(dw_engine *engine, const char *name, const char *body)
{
    if (!engine->nodes.is_shared)
        return true;
    dw_node node = { 0 };
    if (body && !dw_node_load(name, body, &node))
        return false;
    if (g_str_equal(name, engine->nodes.self.name))
        engine->nodes.namesake = node;
    else
        apply_peer(engine, g_intern_string(name), body ? &node : NULL);
    return true;
}

static bool is_live(const dw_nodes *nodes, const dw_node *node)
{
    return node->name && dw_node_silence_ms(node, nodes->now_ms) < DW_NODE_LEASE_MS;
}

bool dw_has_open_peer(const dw_engine *engine)
{
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        const dw_node *node = &dw_peer_at(&engine->nodes, i)->node;
        if (node->has_opened && is_live(&engine->nodes, node))
            return true;
    }
    return false;
}

static dw_status check_name(const dw_nodes *nodes, dw_error *err)
{
    const dw_node *holder = &nodes->namesake;
    /* Whoever had this seat before is dead, and need not be waited for. */
    bool is_predecessor = !nodes->has_joined && holder->seat == nodes->self.seat;
    if (!is_live(nodes, holder) || is_predecessor)
        return DW_OK;
    int64_t left_ms = DW_NODE_LEASE_MS - dw_node_silence_ms(holder, nodes->now_ms);
    return dw_refuse(err, DW_CONFLICT, "node_name_taken",
                     "a live node is named \"%s\"; give this one another name with --node. If that "
                     "one has just died, its name is free in %s",
                     holder->name, dw_duration_format(left_ms).text);
}

static dw_status check_clock(const dw_engine *engine, dw_error *err)
{
    if (engine->options.clock->is_test && dw_has_open_peer(engine))
        return dw_fail(err, DW_INVALID,
                       "--test-clock is for one node, and another is using this store");
    return DW_OK;
}

static void renew(dw_engine *engine)
{
    dw_nodes *nodes = &engine->nodes;
    nodes->self.seen_at_ms = nodes->now_ms;
    nodes->self.has_opened = engine->is_open;
    nodes->self.is_stopping = engine->stop.is_stopping;
    nodes->is_renewing = true;
    dw_save_node(engine, nodes->self.name, &nodes->self);
}

void dw_drop_lost_attempts(dw_engine *engine)
{
    g_autoptr(GArray) ids = dw_crews_list_in_flight(engine->crews);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run_entry *entry = dw_index_run(engine->index, dw_ids_at(ids, i));
        bool is_ours = entry && entry->node == engine->nodes.self.name;
        engine->nodes.is_draining |= engine->nodes.is_shared && !is_ours;
        if (!is_ours || entry->is_stopping)
            dw_crews_interrupt(engine->crews, dw_ids_at(ids, i), DW_KILL_AFTER_MS);
    }
}

/* A newcomer cannot tell a lease that has run out from a step of the clock just before it came. */
static void doubt_ended_leases(dw_engine *engine)
{
    for (unsigned i = 0; i < engine->nodes.peers->len; i++) {
        if (!is_live(&engine->nodes, &dw_peer_at(&engine->nodes, i)->node))
            dw_put_off_takeovers(engine, DW_NODE_LEASE_MS);
    }
}

dw_status dw_hold_place(dw_engine *engine, dw_error *err)
{
    dw_nodes *nodes = &engine->nodes;
    nodes->is_draining &= dw_crews_count_in_flight(engine->crews) > 0;
    if (nodes->has_left || nodes->namesake.incarnation == nodes->self.incarnation)
        return DW_OK;
    DW_TRY(check_name(nodes, err));
    DW_TRY(check_clock(engine, err));
    DW_TRY(dw_check_secret_key(engine, err));
    if (nodes->has_joined)
        dw_log(DW_LOG_WARNING, "this node was taken for dead, and joins again");
    else
        doubt_ended_leases(engine);
    nodes->has_joined = true;
    renew(engine);
    dw_settle_orphans(engine, true);
    dw_drop_lost_attempts(engine);
    return DW_OK;
}

void dw_put_off_takeovers(dw_engine *engine, int64_t for_ms)
{
    dw_nodes *nodes = &engine->nodes;
    nodes->no_takeover_before_mono_ms =
        MAX(nodes->no_takeover_before_mono_ms, engine->mono_ms + for_ms);
}

void dw_take_over_dead_nodes(dw_engine *engine)
{
    dw_nodes *nodes = &engine->nodes;
    if (engine->mono_ms < nodes->no_takeover_before_mono_ms)
        return;
    for (unsigned i = nodes->peers->len; i-- > 0;) {
        dw_node node = dw_peer_at(nodes, i)->node;
        if (is_live(nodes, &node))
            continue;
        dw_log(DW_LOG_WARNING, "node \"%s\" has been silent for %s, and is taken for dead",
               node.name, dw_duration_format(dw_node_silence_ms(&node, nodes->now_ms)).text);
        dw_save_node(engine, node.name, NULL);
        dw_settle_orphans(engine, false);
    }
}

void dw_tend_lease(dw_engine *engine, bool is_idle)
{
    dw_nodes *nodes = &engine->nodes;
    if (!nodes->is_shared)
        return;
    dw_txn_address_to_peers(engine->txn, nodes->peers->len > 0);
    if (nodes->has_left)
        return;
    if (engine->stop.is_stopping && is_idle) {
        nodes->has_left = true;
        dw_save_node(engine, nodes->self.name, NULL);
    } else if (engine->mono_ms >= dw_nodes_next_wake_mono_ms(engine) ||
               nodes->namesake.has_opened != engine->is_open ||
               nodes->namesake.is_stopping != engine->stop.is_stopping) {
        renew(engine);
    }
}

void dw_confirm_lease(dw_engine *engine)
{
    dw_nodes *nodes = &engine->nodes;
    if (!nodes->is_renewing)
        return;
    nodes->is_renewing = false;
    nodes->renewed_mono_ms = nodes->asked_for_turn_mono_ms;
    dw_runner *runner = engine->options.runner;
    runner->set_deadline(runner, nodes->renewed_mono_ms + DW_NODE_GIVES_UP_MS,
                         nodes->renewed_mono_ms + DW_NODE_IS_STILL_MS);
}

int64_t dw_nodes_next_wake_mono_ms(const dw_engine *engine)
{
    const dw_nodes *nodes = &engine->nodes;
    bool holds_lease = nodes->is_shared && !nodes->has_left && !engine->store.is_away;
    return holds_lease ? nodes->renewed_mono_ms + DW_NODE_RENEWAL_MS : DW_NEVER_MS;
}

static void report_node(GArray *reports, const dw_engine *engine, dw_node node, int64_t now_ms)
{
    dw_node_report report = { node, dw_node_silence_ms(&node, now_ms) >= DW_NODE_SILENCE_MS, 0 };
    for (unsigned i = 0; i < engine->index->pools->entries->len; i++)
        report.running += dw_count_running_on(dw_pool_index_at(engine->index->pools, i), node.name);
    g_array_append_val(reports, report);
}

static int compare_reports(const void *a, const void *b)
{
    return strcmp(((const dw_node_report *)a)->node.name, ((const dw_node_report *)b)->node.name);
}

GArray *dw_report_nodes(dw_engine *engine)
{
    const dw_nodes *nodes = &engine->nodes;
    int64_t now_ms = nodes->is_shared ? nodes->now_ms : engine->now_ms;
    dw_node self = nodes->self;
    self.is_stopping = engine->stop.is_stopping;
    if (!nodes->is_shared)
        self.seen_at_ms = now_ms;

    GArray *reports = g_array_new(false, false, sizeof(dw_node_report));
    report_node(reports, engine, self, now_ms);
    for (unsigned i = 0; i < nodes->peers->len; i++)
        report_node(reports, engine, dw_peer_at(nodes, i)->node, now_ms);
    g_array_sort(reports, compare_reports);
    return reports;
}
