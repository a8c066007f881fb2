/* Requests that are held until a run has finished, as by ?wait=. */
#pragma once

#include "tests/sim/sim.h"

/* Queues one for the next step, if a run is open. It may be answered only when its wait is over. */
void dw_sim_send_waiter(dw_sim *sim);
/* Each that is still held has an open run, and time left. */
void dw_check_nobody_waits_in_vain(dw_sim *sim);
