/* Jobs that follow jobs: see model/follows.h. A follower's run is made in the commit that ends the
 * run of its last leader. */
#pragma once

#include "scheduler/engine/work/round.h"

/* For a run that has just ended. Followers that are now due go on the list of outcomes. */
void dw_tell_followers(dw_round *round, const dw_job *job, const dw_run *run);

/* Takes the job from its leaders' lists, and they from its own. */
void dw_leave_leaders(dw_round *round, dw_job *job);

/* The dw_job of all that follow it, at any distance. The caller frees the array. */
GPtrArray *dw_list_downstream(dw_round *round, const dw_job *job);
bool dw_has_command_downstream(dw_round *round, const dw_job *job);
bool dw_has_live_follower(dw_round *round, const dw_job *job);

/* The dw_job of those that follow it directly. The caller frees the array. */
GPtrArray *dw_list_followers(dw_round *round, const dw_job *job);
