/* Operations on pools. An unknown name is DW_NOT_FOUND. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/catalog.h"
#include "scheduler/model/reports.h"

/* A DW_CALL_LOOK may use these five. */

/* Borrowed; take a reference to keep it. */
dw_catalog *dw_engine_catalog(dw_api *api);
/* Those that the actor sees, sorted. The caller frees the list, and borrows the names. */
GList *dw_visible_pool_names(dw_api *api);
DW_CHECKED dw_status dw_find_pool(dw_api *api, const char *name, const dw_pool **pool,
                                  dw_error *err);
/* The caller frees it. The pool must exist. */
dw_pool_report *dw_report_pool(dw_api *api, const char *name);
/* Lets the reports of several pools share a round trip. */
void dw_prefetch_pool_report(dw_api *api, const char *name);
/* The same without its lists, which are NULL. It reads no row. */
dw_pool_report *dw_report_pool_figures(dw_api *api, const char *name);

/* Creates the pool or changes its settings; its state stays. DW_INVALID if the core workers of all
 * pools would pass --max-workers. DW_CONFLICT if it could no longer run the actions that it may be
 * given: it is built in, or jobs use it. */
DW_CHECKED dw_status dw_put_pool(dw_api *api, const dw_pool *pool, bool *created, dw_error *err);
/* Only says whether that would be refused. */
DW_CHECKED dw_status dw_check_pool_put(dw_api *api, const dw_pool *pool, dw_error *err);
/* DW_CONFLICT if it is built in, or while jobs use it. */
DW_CHECKED dw_status dw_delete_pool(dw_api *api, const char *name, dw_error *err);

/* Resumes (DW_POOL_OPEN), pauses, or shuts down: `drain` is DW_POOL_DRAINING, `finish`
 * DW_POOL_STOPPED and `now` DW_POOL_CANCELLING. To pause one that is shut down is DW_CONFLICT. */
/* A pause ends by itself at until_ms, unless that is 0. */
DW_CHECKED dw_status dw_set_pool_state(dw_api *api, const char *name, dw_pool_state state,
                                       int64_t until_ms, dw_error *err);

/* The key's own; all zeros if it has none. A DW_CALL_LOOK may use it. */
DW_CHECKED dw_status dw_find_key_limits(dw_api *api, const char *pool, const char *key,
                                        dw_key_limits *limits, dw_error *err);
/* NULL limits remove the override. */
DW_CHECKED dw_status dw_override_key(dw_api *api, const char *pool, const char *key,
                                     const dw_key_limits *limits, dw_error *err);
/* For a key, or for all that goes to an origin. Says how many runs had been told to wait. */
DW_CHECKED dw_status dw_end_hold(dw_api *api, const char *pool, const char *key, int64_t *woken,
                                 dw_error *err);
