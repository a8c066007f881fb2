/* Starts attempts. A run is claimed only for a worker that is free. */
#pragma once

#include "scheduler/engine/index/pools.h"
#include "scheduler/engine/work/round.h"
#include "scheduler/model/run.h"

/* Whether a worker here could start one of the pool's runs now, and no peer goes first. */
bool dw_can_claim(dw_round *round, const dw_pool_entry *pool);
void dw_claim_next(dw_round *round, dw_pool_entry *pool);

/* Whether an outside worker could start one of the pool's runs now. */
bool dw_can_lease(const dw_round *round, const dw_pool_entry *pool);
/* Starts that run's attempt, and gives its input, which the caller clears. NULL if the run turned
 * out not to be startable. */
dw_run *dw_claim_for_lease(dw_round *round, dw_pool_entry *pool, const char *worker,
                           dw_input *input);

/* The same two for an agent. */
bool dw_agent_can_claim(const dw_round *round, const dw_pool_entry *pool, const dw_agent *agent);
dw_run *dw_claim_for_agent(dw_round *round, dw_pool_entry *pool, const dw_agent *agent,
                           dw_input *input);

/* For an attempt that has been claimed: reveals its secrets, if it has any, and words an alert's
 * message. False if it may not have them, and so has failed. The caller frees `revealed`. */
bool dw_equip_attempt(dw_round *round, dw_run *run, dw_input *input, dw_revealed **revealed);

/* Activates pools that wait for a thread, as far as threads are spare. Says whether it has. */
bool dw_offer_spare_threads(dw_round *round);
/* After a round: rests each active pool that can do nothing for now. */
void dw_rest_idle_pools(dw_round *round);

/* The few runs that a pool which admits on demand has left over from the round before. */
void dw_prefetch_short_queues(dw_round *round);
