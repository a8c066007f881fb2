/* Which agents are there. An agent's row is written only when that changes; that it is still in
 * touch is kept in memory, and broadcast. */
#pragma once

#include "scheduler/engine/work/round.h"

/* An agent polls again at once, or within seconds after a failure. */
#define DW_AGENT_PATIENCE_MS (10 * DW_SECOND_MS)

/* Whether the attempt is in flight on that agent, and not on an earlier one of its name. */
static inline bool dw_is_on_agent(const dw_run_entry *entry, const dw_agent *agent)
{
    return entry && entry->agent == agent->name && entry->agent_id == agent->id &&
           g_str_equal(entry->pool->name, agent->pool);
}

int dw_count_running_on_agent(const dw_pool_entry *pool, const dw_agent *agent);
/* The ids of those runs. The caller frees the array. */
GArray *dw_list_running_on_agent(dw_round *round, const dw_agent *agent);
int dw_count_present_agents(const dw_round *round, const char *pool);

/* Stores what an agent says of itself, if that is new. DW_CONFLICT if another has its name. */
DW_CHECKED dw_status dw_welcome_agent(dw_round *round, const dw_agent *agent, dw_error *err);
/* It is silent unless it is heard from again soon after wait_ms. */
void dw_expect_agent(dw_round *round, const dw_agent *agent, int64_t wait_ms);
void dw_hear_of_agent(dw_round *round, const char *name, const char *body);
/* For one that is present. Its attempts fall silent too. */
void dw_lose_agent(dw_round *round, const dw_agent *agent, bool has_left);
void dw_forget_agents_of(dw_round *round, const char *pool);

/* In each round: notices agents that have fallen silent. */
void dw_watch_agents(dw_round *round);
int64_t dw_agents_next_wake_mono_ms(const dw_round *round);
/* After a time in which no agent could be heard. */
void dw_await_agents_afresh(dw_round *round);
