/* A world of steps that wait, branch out and finish later, and of jobs that follow jobs. Its own
 * checks take the place of those for due times and queues. */
#pragma once

#include "tests/sim/sim.h"

/* Stores its jobs. The simulator frees it. */
void dw_sim_begin_flows(dw_sim *sim);
void dw_sim_flows_free(struct dw_sim_flows *flows);

/* Queues one random request of a user, or of a webhook's receiver. */
void dw_sim_send_flow_request(dw_sim *sim);
/* Resumes its jobs. */
void dw_sim_release_flows(dw_sim *sim);

/* No step starts early, twice or with another input than its own. */
void dw_check_flow_launch(dw_sim *sim, const dw_sim_flight *flight);
/* A follower's run is made in the commit that ends its last leader's, and in no earlier one. */
void dw_check_flow_commit(dw_sim *sim);
/* No run sleeps on, or waits for items that have all ended. */
void dw_check_flows_at_rest(dw_sim *sim);
