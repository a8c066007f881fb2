/* The nodes' workers. What becomes of a launch is up to the world's script. */
#pragma once

#include "tests/sim/sim.h"

dw_runner dw_sim_runner(void);

/* Reports the attempts that have ended, by themselves or at their node's deadline. Each wakes its
 * node. Says whether there were any. */
bool dw_sim_land_those_that_have_ended(dw_sim *sim);
void dw_sim_land_all_of(dw_sim_node *node);

void dw_sim_kept_free(void *kept);
