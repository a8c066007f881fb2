/* Operations for agents. An agent says all that it has in each poll, and is told the difference to
 * what it should have, so no lost request or reply matters. */
#pragma once

#include "scheduler/engine/api/waits.h"
#include "scheduler/model/agent.h"
#include "scheduler/runner.h"

/* Starts as { 0 }. Any thread may clear it. */
typedef struct {
    GPtrArray *start; /* dw_launch */
    GPtrArray *stop;  /* The leases to interrupt, and then report. They borrow from the poll. */
    GPtrArray *drop;  /* Those that are over for the server, to interrupt and forget. */
    int64_t epoch;    /* When it changes, a node lacks the output that was reported. */
} dw_agent_orders;

void dw_agent_orders_clear(dw_agent_orders *orders);

/* DW_NOT_FOUND for an unknown pool, DW_INVALID for one that is not remote, DW_CONFLICT if another
 * agent has the name. With no orders, the call waits, and the waiter's `then` has to call the next.
 */
DW_CHECKED dw_status dw_take_agent_poll(dw_api *api, dw_waiter waiter, const dw_agent_poll *poll,
                                        dw_agent_orders *orders, dw_error *err);
void dw_give_agent_orders(dw_api *api, const dw_agent_poll *poll, dw_agent_orders *orders);

/* Gives the offset from which output is wanted next. DW_CONFLICT if the attempt is not that
 * agent's, or no longer. */
DW_CHECKED dw_status dw_take_agent_report(dw_api *api, const char *pool, const char *name,
                                          const dw_agent_report *report, int64_t *offset,
                                          dw_error *err);

/* Does nothing unless that agent is present. */
void dw_take_agent_leave(dw_api *api, const char *pool, const char *name, const char *id);

/* As dw_capture_read(), for an attempt that an agent has. A DW_CALL_LOOK may use it. */
GBytes *dw_reported_output_so_far(dw_api *api, int64_t run_id, int attempt, uint64_t *offset);
