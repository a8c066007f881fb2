/* Takes each request to where its next stage runs, and brings it back. However many come back
 * together, the HTTP thread is woken once. Only that thread may call. */
#pragma once

#include "server/http/request.h"

typedef struct dw_flow dw_flow;

/* `finished` is given each request that had been away, once its last stage has run. */
DW_CHECKED dw_status dw_flow_new(void (*finished)(dw_request *request), dw_flow **flow,
                                 dw_error *err);
/* No request may be away. */
void dw_flow_free(dw_flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_flow, dw_flow_free)

/* Runs the stage and those that follow it. False if the request has had to go away for one. */
bool dw_flow_start(dw_flow *flow, dw_request *request, dw_stage stage);

/* Readable when requests have come back. */
int dw_flow_fd(const dw_flow *flow);
void dw_flow_collect(dw_flow *flow);

/* When the first nap ends, or DW_NEVER_MS. */
int64_t dw_flow_wake_mono_ms(const dw_flow *flow);
void dw_flow_end_naps(dw_flow *flow);

/* From now on a request that wants a nap fails, so that every stream ends. */
void dw_flow_wind_down(dw_flow *flow);
bool dw_flow_is_idle(const dw_flow *flow);
