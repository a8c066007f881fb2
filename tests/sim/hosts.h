/* Two hosts with agents for the pool "far". They do as cli/agent does, over a network that loses
 * requests and replies, and know what has really run. */
#pragma once

#include "tests/sim/sim.h"

typedef struct dw_sim_hosts dw_sim_hosts;

/* Stores the pool and its jobs. */
dw_sim_hosts *dw_sim_hosts_new(dw_sim *sim);
/* Free the world first, which answers the polls that wait. */
void dw_sim_hosts_free(dw_sim_hosts *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_sim_hosts, dw_sim_hosts_free)

/* One of them talks to the present node, gives up on a poll, stops or boots; or a run is cancelled.
 */
void dw_sim_hosts_act(dw_sim_hosts *all);
/* Cancels the jobs, lets the agents finish, and checks that no result was lost. */
void dw_sim_hosts_finish(dw_sim_hosts *all);
