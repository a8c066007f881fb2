/* Operations for outside workers, and for the receivers of webhooks that finish later. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/model/reports.h"

typedef struct {
    const char *pool, *worker;
    int max;
    int64_t ttl_ms; /* DW_UNSET_MS: each step's timeout. */
} dw_lease_request;

/* Starts up to `max` attempts, fewer past 4 MiB, and appends a dw_lease for each. DW_NOT_FOUND for
 * an unknown pool, DW_INVALID for one that is not external. */
DW_CHECKED dw_status dw_lease_tasks(dw_api *api, const dw_lease_request *request, GPtrArray *leases,
                                    dw_error *err);

/* The run that the lease is for. DW_NOT_FOUND if the name is no lease's; DW_CONFLICT if it has
 * expired, or was interrupted or settled. */
DW_CHECKED dw_status dw_find_lease(dw_api *api, const char *name, const dw_run **run,
                                   dw_error *err);

/* For a run from dw_find_lease(). After an extension, its wake_at_ms is the new expiry. */
DW_CHECKED dw_status dw_report_on_lease(dw_api *api, const dw_run *run, dw_lease_verb verb,
                                        const dw_lease_report *report, dw_error *err);
