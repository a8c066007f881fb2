/* The moment at which a server begins to run jobs, and the `on_start` jobs. */
#pragma once

#include "scheduler/engine/work/round.h"

/* Lets jobs run. The first node to do so runs the `on_start` ones, but for those of remote pools.
 */
void dw_open_service(dw_round *round);

/* Gives the agent, whose host has booted, a run of each `on_start` job of its pool. */
void dw_run_boot_jobs(dw_round *round, const dw_agent *agent);
