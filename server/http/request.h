/* A request, as a route sees it.
 *
 * A route is a chain of stages. The first runs on the HTTP thread, once the body is whole. Each
 * stage ends in one of three ways: it fails, and the client gets its error as a problem; it makes
 * the reply; or it names the next stage and where that runs. Between stages a request holds no
 * thread, and only one thread at a time touches it. */
#pragma once

#include "scheduler/engine/api/waits.h"
#include "scheduler/model/json/scan.h"
#include "server/http/reply.h"
#include "server/http/route.h"
#include "server/services.h"

/* It runs as a call's `apply`, so rows that it finds are borrowed until it returns. */
typedef dw_status (*dw_engine_stage)(dw_api *api, dw_request *request, dw_error *err);

typedef enum {
    DW_ON_HTTP_THREAD,
    DW_AFTER_COMMIT,
    DW_AFTER_NAP,
    /* Each of these has threads of its own, so that one kind of work does not wait for another. */
    DW_ON_READER,
    DW_ON_LIST_THREAD,
    DW_ON_BATCH_THREAD,
    DW_ON_LONG_THREAD,
    DW_VENUE_COUNT,
} dw_venue;

typedef enum {
    DW_RECEIVING_HEAD,
    DW_RECEIVING_BODY,
    DW_IN_ROUTE,
} dw_phase;

struct dw_request {
    dw_call call; /* First, so that it converts. Its error is the request's. */

    const dw_services *services;
    const dw_route *route;
    dw_target target;
    const char *args[DW_ROUTE_ARGS_MAX];
    dw_actor actor;      /* It has no grant on a public route. */
    dw_faults faults;    /* For the problem, if a stage fails. */
    void *state;         /* See DW_STATE. */
    dw_row_key reads[2]; /* Optional, for its call. */
    dw_reply reply;

    /* The plumbing's own. */
    struct MHD_Connection *mhd;
    struct dw_client *client;
    struct dw_gate *gate;
    struct dw_flow *flow;
    GString *body;
    size_t body_bytes; /* All that has come, whether or not it is kept. */
    GDestroyNotify clear_state;
    dw_stage first, next;
    dw_venue venue;
    dw_engine_stage apply;
    GList link;
    int64_t nap_until_mono_ms;
    dw_phase phase;
    size_t batch_bytes; /* Its share of the gate's. */
    bool has_wait_slot, is_streaming;
    char *target_text; /* NULL between two requests. */
};

/* Leaves it all zeros, for its connection's next request. */
void dw_request_clear(dw_request *request);
/* Forgets all that its stages have done, so that the first is next. */
void dw_request_start_again(dw_request *request);

dw_json_span dw_request_body(const dw_request *request);
/* Makes room for a large reply. Only for a last stage that can no longer fail. */
void dw_request_drop_body(dw_request *request);
/* NULL if it is absent. */
const char *dw_request_header(const dw_request *request, const char *name);
/* Whether the client has hung up. */
bool dw_request_is_abandoned(const dw_request *request);
/* Runs out when the client hangs up or the engine stops. */
dw_patience dw_request_patience(dw_request *request);

/* Makes the zeroed struct that a route's stages share, and which lives as long as the request.
 * `clear` may be NULL. */
#define DW_STATE(request, type, clear) ((type *)dw_request_state(request, sizeof(type), clear))
void *dw_request_state(dw_request *request, size_t size, GDestroyNotify clear);

/* Each of these names the next stage and is DW_OK, so a stage ends with `return dw_then_...`. */

/* `then` runs on the HTTP thread, once all that `apply` did is stored. It may be NULL if `apply`
 * makes the reply. */
dw_status dw_then_apply(dw_request *request, dw_call_kind kind, dw_engine_stage apply,
                        dw_stage then);
/* For a query that looks up a few rows. */
dw_status dw_then_read(dw_request *request, dw_stage stage);
/* For a query that may scan a table. */
dw_status dw_then_list(dw_request *request, dw_stage stage);
/* For storing a batch or a set. */
dw_status dw_then_load(dw_request *request, dw_stage stage);
/* For any other operation that may take many seconds. */
dw_status dw_then_work(dw_request *request, dw_stage stage);
/* On the HTTP thread, in a moment. If the client or the server has gone, the request fails. */
dw_status dw_then_nap(dw_request *request, dw_stage stage);

/* For an engine stage that ends with one of engine/api/waits.h. `then` may be NULL. */
dw_waiter dw_request_waiter(dw_request *request, int64_t wait_ms, dw_engine_stage then);
