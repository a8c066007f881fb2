/* Who the nodes are, how each stays a member, and the takeover of a dead one's runs. */
#include "scheduler/base/log.h"
#include "scheduler/engine/cluster/private.h"
#include "scheduler/engine/work/settle.h"
#include "scheduler/time/duration.h"

/* What the peers get once the store is back, since each tries it only once a second. */
#define TIME_TO_RECONNECT_MS (3 * DW_SECOND_MS)

void dw_cluster_forget_nodes(dw_cluster *cluster)
{
    g_array_set_size(cluster->peers, 0);
    cluster->namesake = (dw_node){ 0 };
    cluster->commit_renews = false;
}

dw_peer *dw_find_peer(const dw_cluster *cluster, const char *name)
{
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        if (dw_peer_at(cluster, i)->node.name == name)
            return dw_peer_at(cluster, i);
    }
    return NULL;
}

static bool does_a_peer_run_commands(const dw_cluster *cluster)
{
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        if (dw_peer_at(cluster, i)->node.allows_commands)
            return true;
    }
    return false;
}

static void apply_peer(dw_cluster *cluster, const char *name, const dw_node *node)
{
    GArray *peers = cluster->peers;
    dw_peer *peer = dw_find_peer(cluster, name);
    if (peer && node) {
        peer->node = *node;
        peer->awaited_until_mono_ms = 0;
    } else if (peer) {
        g_array_remove_index(peers, peer - dw_peer_at(cluster, 0));
    } else if (node) {
        g_array_append_vals(peers, &(dw_peer){ .node = *node }, 1);
    }
    dw_index_expect_commands_elsewhere(cluster->round->index, does_a_peer_run_commands(cluster));
}

static void apply_node(dw_cluster *cluster, const dw_setting *setting)
{
    dw_node node = { 0 };
    if (setting->body && !dw_node_load(setting->name, setting->body, &node))
        dw_log_damaged_setting(setting);
    else if (g_intern_string(setting->name) == cluster->self.name)
        cluster->namesake = node;
    else
        apply_peer(cluster, g_intern_string(setting->name), setting->body ? &node : NULL);
}

void dw_cluster_apply_setting(dw_cluster *cluster, const dw_setting *setting)
{
    if (g_str_equal(setting->kind, DW_SETTING_NODE))
        apply_node(cluster, setting);
}

/* NULL erases its row. */
static void save_node(dw_cluster *cluster, const char *name, const dw_node *node)
{
    g_autofree char *body = node ? dw_node_save(node) : NULL;
    dw_txn_put_setting(cluster->round->txn, DW_SETTING_NODE, name, body);
    apply_node(cluster, &(dw_setting){ DW_SETTING_NODE, (char *)name, body });
}

static bool is_live(const dw_cluster *cluster, const dw_node *node)
{
    return node->name && dw_node_silence_ms(node, cluster->now_ms) < node->timeout_ms;
}

bool dw_cluster_has_open_peer(const dw_cluster *cluster)
{
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        const dw_node *node = &dw_peer_at(cluster, i)->node;
        if (node->has_opened && is_live(cluster, node))
            return true;
    }
    return false;
}

static dw_status check_name(const dw_cluster *cluster, dw_error *err)
{
    const dw_node *holder = &cluster->namesake;
    /* The process that had this seat before is dead, and need not be waited for. */
    bool is_predecessor = cluster->state == DW_NODE_JOINING && holder->seat == cluster->self.seat;
    if (!is_live(cluster, holder) || is_predecessor)
        return DW_OK;
    int64_t left_ms = holder->timeout_ms - dw_node_silence_ms(holder, cluster->now_ms);
    return dw_refuse(err, DW_CONFLICT, "node_name_taken",
                     "a live node is named \"%s\"; give this one another name with --node. If that "
                     "one has just died, its name is free in %s",
                     holder->name, dw_duration_format(left_ms).text);
}

static dw_status check_clock(const dw_cluster *cluster, dw_error *err)
{
    if (cluster->round->options->clock->is_test && dw_cluster_has_open_peer(cluster))
        return dw_fail(err, DW_INVALID,
                       "--test-clock is for one node, and another is using this store");
    return DW_OK;
}

static bool has_opened(const dw_cluster *cluster)
{
    return cluster->self.has_opened || dw_round_starts_work(cluster->round);
}

static void renew(dw_cluster *cluster)
{
    cluster->self.seen_at_ms = cluster->now_ms;
    cluster->self.has_opened = has_opened(cluster);
    cluster->self.is_stopping = dw_round_is_stopping(cluster->round);
    cluster->commit_renews = true;
    save_node(cluster, cluster->self.name, &cluster->self);
}

static void give_up_lost_attempts(dw_cluster *cluster)
{
    if (dw_interrupt_lost_attempts(cluster->round) && cluster->state == DW_NODE_MEMBER)
        cluster->state = DW_NODE_WINDING_DOWN;
}

/* A newcomer cannot tell a silent peer from a jump of the clock just before it came. */
static void spare_silent_peers(dw_cluster *cluster)
{
    for (unsigned i = 0; i < cluster->peers->len; i++) {
        const dw_node *node = &dw_peer_at(cluster, i)->node;
        if (dw_node_silence_ms(node, cluster->now_ms) >= dw_harmless_jump_ms(node->timeout_ms))
            dw_put_off_takeovers(cluster, node->timeout_ms);
    }
}

dw_status dw_ensure_membership(dw_cluster *cluster, dw_error *err)
{
    dw_round *round = cluster->round;
    if (cluster->state == DW_NODE_WINDING_DOWN && dw_workers_count_in_flight(round->workers) == 0)
        cluster->state = DW_NODE_MEMBER;
    if (cluster->state == DW_NODE_LEFT ||
        cluster->namesake.incarnation == cluster->self.incarnation)
        return DW_OK;
    DW_TRY(check_name(cluster, err));
    DW_TRY(check_clock(cluster, err));
    DW_TRY(dw_check_secret_key(round->settings, err));
    if (cluster->state == DW_NODE_JOINING) {
        spare_silent_peers(cluster);
        cluster->state = DW_NODE_MEMBER;
    } else {
        dw_log(DW_LOG_WARNING, "this node was taken for dead, and joins again");
    }
    renew(cluster);
    dw_take_up_attempts(round);
    give_up_lost_attempts(cluster);
    return DW_OK;
}

void dw_put_off_takeovers(dw_cluster *cluster, int64_t for_ms)
{
    cluster->no_takeover_before_mono_ms =
        MAX(cluster->no_takeover_before_mono_ms, cluster->round->mono_ms + for_ms);
}

void dw_cluster_note_store_back(dw_cluster *cluster)
{
    dw_put_off_takeovers(cluster, TIME_TO_RECONNECT_MS);
    give_up_lost_attempts(cluster);
}

void dw_take_over_dead_nodes(dw_cluster *cluster)
{
    if (cluster->round->mono_ms < cluster->no_takeover_before_mono_ms)
        return;
    for (unsigned i = cluster->peers->len; i-- > 0;) {
        dw_node node = dw_peer_at(cluster, i)->node;
        if (is_live(cluster, &node))
            continue;
        dw_log(DW_LOG_WARNING, "node \"%s\" has been silent for %s, and is taken for dead",
               node.name, dw_duration_format(dw_node_silence_ms(&node, cluster->now_ms)).text);
        save_node(cluster, node.name, NULL);
        dw_settle_orphans(cluster->round);
    }
}

void dw_renew_membership(dw_cluster *cluster, bool is_idle)
{
    const dw_round *round = cluster->round;
    dw_txn_address_to_peers(round->txn, cluster->peers->len > 0);
    if (cluster->state == DW_NODE_LEFT)
        return;
    if (dw_round_is_stopping(round) && is_idle) {
        cluster->state = DW_NODE_LEFT;
        dw_leave_attempts_silent(cluster->round);
        save_node(cluster, cluster->self.name, NULL);
    } else if (round->mono_ms >= dw_next_renewal_mono_ms(cluster) ||
               cluster->namesake.has_opened != has_opened(cluster) ||
               cluster->namesake.is_stopping != dw_round_is_stopping(round)) {
        renew(cluster);
    }
}

void dw_confirm_membership(dw_cluster *cluster)
{
    if (!cluster->commit_renews)
        return;
    cluster->commit_renews = false;
    cluster->renewed_mono_ms = cluster->asked_for_turn_mono_ms;
    dw_runner *runner = cluster->round->options->runner;
    dw_node_timing times = dw_node_times(cluster->self.timeout_ms);
    runner->set_deadline(runner, cluster->renewed_mono_ms + times.gives_up_ms,
                         cluster->renewed_mono_ms + times.is_still_ms);
}

int64_t dw_next_renewal_mono_ms(const dw_cluster *cluster)
{
    bool renews = cluster->state != DW_NODE_LEFT && !dw_round_lacks_store(cluster->round);
    return renews ? cluster->renewed_mono_ms + dw_node_times(cluster->self.timeout_ms).renewal_ms
                  : DW_NEVER_MS;
}
