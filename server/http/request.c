#include "server/http/request.h"

#include "server/http/clients.h"

#include <microhttpd.h>
#include <poll.h>

static void clear_stages_work(dw_request *request)
{
    if (request->clear_state)
        request->clear_state(request->state);
    request->clear_state = NULL;
    g_clear_pointer(&request->state, g_free);
    g_clear_pointer(&request->actor.target, g_free);
    g_clear_pointer(&request->actor.detail, g_free);
    dw_faults_clear(&request->faults);
    dw_reply_clear(&request->reply);
}

void dw_request_clear(dw_request *request)
{
    clear_stages_work(request);
    dw_request_drop_body(request);
    dw_grant_unref(request->actor.grant);
    g_free(request->target_text);
    *request = (dw_request){ 0 };
}

void dw_request_start_again(dw_request *request)
{
    clear_stages_work(request);
    request->faults = (dw_faults){ 0 };
    request->reply = (dw_reply){ 0 };
    request->call = (dw_call){ 0 };
    memset(request->reads, 0, sizeof request->reads);
    request->venue = DW_ON_HTTP_THREAD;
    request->next = request->first;
}

dw_json_span dw_request_body(const dw_request *request)
{
    const GString *body = request->body;
    return body ? dw_json_body(body->str, body->len) : dw_json_body(NULL, 0);
}

void dw_request_drop_body(dw_request *request)
{
    if (request->body)
        g_string_free(g_steal_pointer(&request->body), true);
}

const char *dw_request_header(const dw_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->mhd, MHD_HEADER_KIND, name);
}

bool dw_request_is_abandoned(const dw_request *request)
{
    return poll(&(struct pollfd){ .fd = request->client->fd, .events = POLLRDHUP }, 1, 0) > 0;
}

static bool is_unwanted(void *context)
{
    const dw_request *request = context;
    struct pollfd stopped = { dw_loop_stopped_fd(request->services->loop), POLLIN, 0 };
    return dw_request_is_abandoned(request) || poll(&stopped, 1, 0) > 0;
}

dw_patience dw_request_patience(dw_request *request)
{
    return (dw_patience){ is_unwanted, request };
}

void *dw_request_state(dw_request *request, size_t size, GDestroyNotify clear)
{
    g_assert(!request->state);
    request->clear_state = clear;
    request->state = g_malloc0(size);
    return request->state;
}

static dw_status go_on(dw_request *request, dw_venue venue, dw_stage stage)
{
    request->venue = venue;
    request->next = stage;
    return DW_OK;
}

static dw_status apply_stage(dw_api *api, dw_call *call)
{
    dw_request *request = (dw_request *)call;
    return request->apply(api, request, &call->error);
}

static bool is_abandoned(dw_call *call)
{
    return dw_request_is_abandoned((dw_request *)call);
}

static dw_status send_as_it_is(dw_request *request G_GNUC_UNUSED, dw_error *err G_GNUC_UNUSED)
{
    return DW_OK;
}

dw_status dw_then_apply(dw_request *request, dw_call_kind kind, dw_engine_stage apply,
                        dw_stage then)
{
    request->call = (dw_call){ .kind = kind,
                               .apply = apply_stage,
                               .is_abandoned = is_abandoned,
                               .actor = &request->actor,
                               .reads = { request->reads[0], request->reads[1] } };
    request->apply = apply;
    return go_on(request, DW_AFTER_COMMIT, then ?: send_as_it_is);
}

dw_status dw_then_read(dw_request *request, dw_stage stage)
{
    return go_on(request, DW_ON_READER, stage);
}

dw_status dw_then_list(dw_request *request, dw_stage stage)
{
    return go_on(request, DW_ON_LIST_THREAD, stage);
}

dw_status dw_then_load(dw_request *request, dw_stage stage)
{
    return go_on(request, DW_ON_BATCH_THREAD, stage);
}

dw_status dw_then_work(dw_request *request, dw_stage stage)
{
    return go_on(request, DW_ON_LONG_THREAD, stage);
}

dw_status dw_then_nap(dw_request *request, dw_stage stage)
{
    return go_on(request, DW_AFTER_NAP, stage);
}

dw_waiter dw_request_waiter(dw_request *request, int64_t wait_ms, dw_engine_stage then)
{
    request->apply = then;
    return (dw_waiter){ &request->call, wait_ms, then ? apply_stage : NULL };
}
