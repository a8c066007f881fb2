/* Binds a follower to its leaders, and tells of both. A token sees only some of them. */
#pragma once

#include "scheduler/engine/api/jobs.h"
#include "scheduler/model/follows.h"

/* Whom the job, which may be NULL, would follow after the put. DW_INVALID for a job that the actor
 * does not see, and for a cycle. */
DW_CHECKED dw_status dw_find_leaders(dw_api *api, const dw_job *job, const dw_follows *follows,
                                     const dw_put_options *options, dw_leaders *leaders,
                                     dw_error *err);
bool dw_has_leaders(const dw_job *job, const dw_leaders *leaders);
/* For a job that has left its earlier ones. */
void dw_join_leaders(dw_api *api, dw_job *job, const dw_leaders *leaders);

/* Which job a live follower waits for, and why that has not run. The caller frees it. */
char *dw_why_follower_waits(dw_api *api, const dw_job *job);

/* Writes {follows, followers}. */
void dw_write_neighbours(dw_api *api, const dw_job *job, GString *out);
