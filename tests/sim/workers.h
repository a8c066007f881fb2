/* Outside workers. They remember each lease that they were given, and report on it late or twice.
 */
#pragma once

#include "tests/sim/sim.h"

/* Queues a request for leases, or a report on one, for the next step. */
void dw_sim_send_worker_request(dw_sim *sim);
/* Leases and completes each task that can be leased. */
void dw_sim_work_off_tasks(dw_sim *sim);
