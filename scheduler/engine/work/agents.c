#include "scheduler/engine/work/agents.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/broadcast.h"
#include "scheduler/engine/work/reported_output.h"
#include "scheduler/engine/work/silence.h"

#include <inttypes.h>

#define FORGET_AFTER_MS DW_WEEK_MS
#define AGENTS_IN_POOL_MAX 1000

int dw_count_running_on_agent(const dw_pool_entry *pool, const dw_agent *agent)
{
    const GPtrArray *entries = dw_runs_of_agent(pool, agent->name);
    int count = 0;
    for (unsigned i = 0; i < entries->len; i++)
        count += dw_is_on_agent(entries->pdata[i], agent);
    return count;
}

GArray *dw_list_running_on_agent(dw_round *round, const dw_agent *agent)
{
    const GPtrArray *entries =
        dw_runs_of_agent(dw_index_pool(round->index, agent->pool), agent->name);
    GArray *ids = dw_ids_new();
    for (unsigned i = 0; i < entries->len; i++) {
        const dw_run_entry *entry = entries->pdata[i];
        if (dw_is_on_agent(entry, agent))
            g_array_append_val(ids, entry->id);
    }
    dw_prefetch_runs(round->txn, ids);
    return ids;
}

int dw_count_present_agents(const dw_round *round, const char *pool)
{
    g_autoptr(GPtrArray) agents = dw_settings_agents_of(round->settings, pool);
    int count = 0;
    for (unsigned i = 0; i < agents->len; i++)
        count += dw_agent_is_present(agents->pdata[i]);
    return count;
}

static void forget(dw_round *round, const dw_agent *agent)
{
    dw_save_agent(round->settings, agent->pool, agent->name, NULL);
}

/* Containers come and go under new names, so the one that has been silent longest gives way. */
static dw_status make_room(dw_round *round, const char *pool, dw_error *err)
{
    g_autoptr(GPtrArray) agents = dw_settings_agents_of(round->settings, pool);
    if (agents->len < AGENTS_IN_POOL_MAX)
        return DW_OK;
    const dw_agent *oldest = NULL;
    for (unsigned i = 0; i < agents->len; i++) {
        const dw_agent *agent = agents->pdata[i];
        if (!dw_agent_is_present(agent) &&
            (!oldest || agent->silent_since_ms < oldest->silent_since_ms))
            oldest = agent;
    }
    if (!oldest)
        return dw_refuse(err, DW_CONFLICT, "too_many_agents", "a pool may have %d agents",
                         AGENTS_IN_POOL_MAX);
    forget(round, oldest);
    return DW_OK;
}

dw_status dw_welcome_agent(dw_round *round, const dw_agent *agent, dw_error *err)
{
    const dw_agent *known = dw_settings_agent(round->settings, agent->pool, agent->name);
    bool is_present = dw_agent_is_present(known);
    if (is_present && known->id != agent->id)
        return dw_refuse(
            err, DW_CONFLICT, "agent_name_taken",
            "an agent with another data folder is named \"%s\"; give this one another "
            "name with --name. If that one has just died, its name is free in half a minute",
            agent->name);
    if (is_present && known->boot == agent->boot && known->version == agent->version &&
        known->slots == agent->slots)
        return DW_OK;
    if (!known)
        DW_TRY(make_room(round, agent->pool, err));
    dw_log(DW_LOG_INFO, "agent \"%s\" of pool \"%s\" is %s", agent->name, agent->pool,
           known ? "back" : "here");
    dw_save_agent(round->settings, agent->pool, agent->name, agent);
    return DW_OK;
}

static void expect(dw_round *round, dw_agent *agent, int64_t wait_ms)
{
    agent->heard_at_ms = round->now_ms;
    agent->expected_by_mono_ms = round->mono_ms + wait_ms + DW_AGENT_PATIENCE_MS;
    round->agents_wake_mono_ms = MIN(round->agents_wake_mono_ms, agent->expected_by_mono_ms);
}

void dw_expect_agent(dw_round *round, const dw_agent *agent, int64_t wait_ms)
{
    expect(round, dw_settings_agent(round->settings, agent->pool, agent->name), wait_ms);
    g_autofree char *key = g_strconcat(agent->pool, "/", agent->name, NULL);
    dw_broadcast(round, DW_BROADCAST_AGENT, key, "%" PRId64, wait_ms);
}

void dw_hear_of_agent(dw_round *round, const char *name, const char *body)
{
    dw_agent *agent = g_tree_lookup(dw_settings_agents(round->settings), name);
    if (agent)
        expect(round, agent, dw_broadcast_number(&body));
}

void dw_lose_agent(dw_round *round, const dw_agent *agent, bool has_left)
{
    dw_agent lost = *agent;
    lost.silent_since_ms = round->now_ms;
    lost.has_left = has_left;
    dw_log(has_left ? DW_LOG_INFO : DW_LOG_WARNING, "agent \"%s\" of pool \"%s\" has %s", lost.name,
           lost.pool, has_left ? "stopped" : "fallen silent");
    dw_save_agent(round->settings, lost.pool, lost.name, &lost);
    g_autoptr(GArray) ids = dw_list_running_on_agent(round, &lost);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run)
            dw_mark_silent(round, run);
    }
}

void dw_forget_agents_of(dw_round *round, const char *pool)
{
    g_autoptr(GPtrArray) agents = dw_settings_agents_of(round->settings, pool);
    for (unsigned i = 0; i < agents->len; i++)
        forget(round, agents->pdata[i]);
}

static bool is_overdue(dw_round *round, dw_agent *agent)
{
    if (!dw_agent_is_present(agent))
        return round->now_ms - agent->silent_since_ms > FORGET_AFTER_MS;
    /* Its poll may be waiting on another node. */
    if (agent->expected_by_mono_ms == 0)
        agent->expected_by_mono_ms = round->mono_ms + DW_AGENT_WAIT_MAX_MS + DW_AGENT_PATIENCE_MS;
    if (round->mono_ms >= agent->expected_by_mono_ms)
        return true;
    round->agents_wake_mono_ms = MIN(round->agents_wake_mono_ms, agent->expected_by_mono_ms);
    return false;
}

void dw_watch_agents(dw_round *round)
{
    if (round->mono_ms < round->agents_looked_at_mono_ms + DW_SECOND_MS ||
        dw_round_is_stopping(round))
        return;
    round->agents_looked_at_mono_ms = round->mono_ms;
    round->agents_wake_mono_ms = DW_NEVER_MS;
    g_autoptr(GPtrArray) overdue = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(dw_settings_agents(round->settings)); node;
         node = g_tree_node_next(node)) {
        if (is_overdue(round, g_tree_node_value(node)))
            g_ptr_array_add(overdue, g_tree_node_value(node));
    }
    for (unsigned i = 0; i < overdue->len; i++) {
        if (dw_agent_is_present(overdue->pdata[i]))
            dw_lose_agent(round, overdue->pdata[i], false);
        else
            forget(round, overdue->pdata[i]);
    }
    dw_tidy_reported_outputs(round);
}

int64_t dw_agents_next_wake_mono_ms(const dw_round *round)
{
    return dw_round_is_stopping(round)
               ? DW_NEVER_MS
               : MAX(round->agents_wake_mono_ms, round->agents_looked_at_mono_ms + DW_SECOND_MS);
}

void dw_await_agents_afresh(dw_round *round)
{
    for (GTreeNode *node = g_tree_node_first(dw_settings_agents(round->settings)); node;
         node = g_tree_node_next(node))
        ((dw_agent *)g_tree_node_value(node))->expected_by_mono_ms = 0;
    round->agents_wake_mono_ms = 0;
    dw_give_time_to_report(round);
}
