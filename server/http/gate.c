#include "server/http/gate.h"

#include "scheduler/model/agent.h"
#include "scheduler/model/json/fields.h"
#include "scheduler/model/parse/job.h"
#include "server/http/auth.h"

/* For all batches together, from their first byte to their reply. */
#define BATCH_ROOM_MIB 128
/* Each counts as at least this much, which bounds how many wait for a thread. */
#define BATCH_BYTES_MIN DW_MIB
#define BATCH_TIME_MS (5 * DW_MINUTE_MS)

static const struct {
    size_t size;
    const char *rule;
} body_limits[] = {
    [DW_NO_BODY] = { DW_KIB, "this route takes no body" },
    [DW_SMALL_BODY] = { DW_JOB_BYTES_MAX,
                        "a job or any other body is at most 1 MiB; keep large data elsewhere and "
                        "pass a link to it" },
    [DW_EDIT_BODY] = { DW_JOB_TEXT_BYTES_MAX,
                       "a job is at most 1 MiB, and 4 MiB with white space and read-only fields" },
    [DW_BATCH_BODY] = { 64 * DW_MIB, "a batch is at most 64 MiB; send it in parts" },
    [DW_REPORT_BODY] = { DW_AGENT_REPORT_BYTES_MAX, "a report is at most 96 MiB" },
    [DW_PING_BODY] = { 10 * DW_MIB, "a ping is at most 10 MiB, and its last 100 KiB are kept" },
};

static dw_status take_seat(dw_request *request, dw_error *err)
{
    dw_gate *gate = request->gate;
    if (gate->is_closed)
        return dw_refuse(err, DW_UNAVAILABLE, "shutting_down",
                         "the server is shutting down; try again");
    if (dw_client_seat(&gate->clients, request->client))
        return DW_OK;
    dw_reply_header(&request->reply, "Connection", g_strdup("close"));
    return dw_refuse(err, DW_UNAVAILABLE, "too_many_connections",
                     "all %d connections are in use; try again, or raise --max-connections",
                     gate->clients.seats);
}

static dw_status refuse_method(dw_request *request, const char *method, dw_error *err)
{
    char *allowed = dw_route_methods(request->gate->routes, &request->target);
    dw_reply_header(&request->reply, "Allow", allowed);
    return dw_refuse(err, DW_NOT_FOUND, DW_WRONG_METHOD, "this path takes %s, not %s", allowed,
                     method);
}

static dw_status refuse_path(const dw_target *target, dw_error *err)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (int i = 0; i < target->segment_count; i++)
        g_string_append_printf(path, "/%s", target->segments[i]);
    bool has_gap = g_str_has_suffix(path->str, "/") || strstr(path->str, "//");
    return dw_refuse(
        err, DW_NOT_FOUND, "no_such_route", "there is no route %s; %s", path->str,
        has_gap ? "a name is missing, or it has a slash too many (within a key, write / as %2F)"
                : "the API starts at /v1/jobs, /v1/runs and /v1/pools");
}

static dw_status find_route(dw_request *request, const char *method, dw_error *err)
{
    dw_routes routes = request->gate->routes;
    const dw_target *target = &request->target;
    const dw_route *route = dw_route_find(routes, method, target, request->args);
    const dw_route *of_path = route ? route : dw_route_find(routes, NULL, target, request->args);
    if (!of_path || !dw_route_is_public(of_path, request->args))
        DW_TRY(dw_authenticate(request, err));
    if (!route)
        return of_path ? refuse_method(request, method, err) : refuse_path(target, err);
    request->route = route;
    return DW_OK;
}

static uint64_t announced_size(const dw_request *request)
{
    const char *length = dw_request_header(request, "Content-Length");
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static dw_status check_size(const dw_request *request, uint64_t size, dw_error *err)
{
    if (size > body_limits[request->route->body].size)
        return dw_fail(err, DW_TOO_LARGE, "the body is too large: %s",
                       body_limits[request->route->body].rule);
    return DW_OK;
}

static bool counts_as_batch(const dw_request *request, uint64_t size)
{
    return request->route->body == DW_BATCH_BODY ||
           (request->route->body == DW_REPORT_BODY && size > BATCH_BYTES_MIN);
}

/* Raises the request's share to `size`. A body of unknown length takes its room as it arrives. */
static dw_status take_batch_room(dw_request *request, size_t size, dw_error *err)
{
    if (!counts_as_batch(request, size) || size <= request->batch_bytes)
        return DW_OK;
    size_t total = request->gate->batch_bytes - request->batch_bytes + size;
    if (total > BATCH_ROOM_MIB * DW_MIB)
        return dw_refuse(err, DW_OVERLOADED, "too_many_batches",
                         "the batches under way would take over %d MiB with this one; try again",
                         BATCH_ROOM_MIB);
    request->gate->batch_bytes = total;
    request->batch_bytes = size;
    return DW_OK;
}

dw_status dw_gate_admit(dw_request *request, const char *method, dw_error *err)
{
    DW_TRY(take_seat(request, err));
    DW_TRY(dw_target_parse(request->target_text, &request->target, err));
    DW_TRY(find_route(request, method, err));
    DW_TRY(dw_route_check_params(request->route, &request->target, err));
    DW_TRY(dw_authorize(request, err));
    DW_TRY(check_size(request, announced_size(request), err));
    if (counts_as_batch(request, announced_size(request))) {
        DW_TRY(take_batch_room(request, MAX(announced_size(request), BATCH_BYTES_MIN), err));
        dw_client_allow(request->client, BATCH_TIME_MS);
    }
    return DW_OK;
}

bool dw_gate_expects_body(const dw_request *request)
{
    return announced_size(request) > 0 || dw_request_header(request, "Transfer-Encoding");
}

dw_status dw_gate_take_body(dw_request *request, const char *part, size_t size, dw_error *err)
{
    bool keeps_only_end = request->route->body == DW_PING_BODY;
    if (!request->body)
        request->body = g_string_sized_new(keeps_only_end ? 0 : announced_size(request));
    request->body_bytes += size;
    DW_TRY(check_size(request, request->body_bytes, err));
    DW_TRY(take_batch_room(request, request->body_bytes, err));
    if (keeps_only_end && request->body->len > DW_PING_BODY_KEPT)
        g_string_erase(request->body, 0, (gssize)(request->body->len - DW_PING_BODY_KEPT));
    g_string_append_len(request->body, part, (gssize)size);
    return DW_OK;
}

/* An entry outlasts a purge, so it must not hold the labels or the key of the jobs. */
static char *without_job_data(dw_pair param)
{
    if (g_str_equal(param.name, "label"))
        return g_strdup_printf("%.*s=***", (int)strcspn(param.value, "="), param.value);
    return g_strdup(g_str_equal(param.name, "key") ? "***" : param.value);
}

/* The target is the first name in the path, and the detail any second one, or else the query. */
static void describe_for_audit(dw_request *request)
{
    const char *first = strchr(request->route->path, '{');
    bool has_second = first != strrchr(request->route->path, '{');
    GString *detail = g_string_new(has_second ? request->args[1] : NULL);
    for (int i = 0; i < request->target.param_count; i++) {
        dw_pair param = request->target.params[i];
        g_autofree char *value = without_job_data(param);
        g_string_append_printf(detail, "%s%s=%s", i ? "&" : "", param.name, value);
    }
    request->actor.action = request->route->audit;
    request->actor.target = first ? g_strdup(request->args[0]) : NULL;
    request->actor.detail = g_string_free(detail, detail->len == 0);
}

dw_status dw_gate_enter_route(dw_request *request, dw_error *err)
{
    static const dw_field no_fields[] = { { 0 } };
    if (request->body && request->route->body == DW_NO_BODY) {
        json_auto_t *tree = NULL;
        DW_TRY(
            dw_read_body(dw_request_body(request), no_fields, NULL, &tree, &request->faults, err));
    }
    if (request->route->audit)
        describe_for_audit(request);
    return request->route->handle(request, err);
}

dw_status dw_gate_take_wait_slot(dw_request *request, dw_error *err)
{
    dw_gate *gate = request->gate;
    int slots = MAX(gate->clients.seats / 2, 1);
    if (request->has_wait_slot)
        return DW_OK;
    if (gate->waits == slots)
        return dw_refuse(err, DW_UNAVAILABLE, "too_many_waits",
                         "%d requests are waiting or streaming, which is half of "
                         "--max-connections; try again, or ask without waiting",
                         slots);
    gate->waits++;
    request->has_wait_slot = true;
    return DW_OK;
}

void dw_gate_leave(dw_request *request)
{
    request->gate->batch_bytes -= request->batch_bytes;
    request->gate->waits -= request->has_wait_slot;
}
