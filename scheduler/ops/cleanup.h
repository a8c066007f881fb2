/* Erases history that is past its time, by the rules in engine/history.h and engine/receipts.h. */
#pragma once

#include "scheduler/loop/loop.h"
#include "scheduler/query.h"

typedef struct {
    dw_loop *loop;
    dw_query *query;
    dw_clock *clock;
    int64_t keep_ms; /* The same as the engine's. */
} dw_cleanup_options;

typedef struct dw_cleanup dw_cleanup;

/* Starts a thread that sweeps again and again, and rests in proportion to the size of the store. */
DW_CHECKED dw_status dw_cleanup_start(dw_cleanup_options options, dw_cleanup **cleanup,
                                      dw_error *err);
/* Waits for the page or slice in hand, then frees it. Call it before dw_loop_free() and before the
 * database is closed. */
void dw_cleanup_stop(dw_cleanup *cleanup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_cleanup, dw_cleanup_stop)

/* One sweep, on the caller's thread. */
DW_CHECKED dw_status dw_cleanup_sweep(dw_cleanup_options options, dw_error *err);
