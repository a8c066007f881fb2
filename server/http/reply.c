#include "server/http/reply.h"

#include "scheduler/base/log.h"
#include "scheduler/model/json/write.h"

#include <microhttpd.h>

/* Holds a usual job without growing, and is small enough for malloc's fastest path. */
#define FIRST_BODY_SIZE 1000

static const struct {
    unsigned status;
    const char *code; /* Unless the error has its own. */
    const char *header, *value;
} problems[] = {
    [DW_MALFORMED] = { 400, .code = "malformed" },
    [DW_UNAUTHORIZED] = { 401, "unauthorized", "WWW-Authenticate", "Bearer" },
    [DW_FORBIDDEN] = { 403, .code = "forbidden" },
    [DW_NOT_FOUND] = { 404, .code = "not_found" },
    [DW_CONFLICT] = { 409, .code = "conflict" },
    [DW_STALE] = { 412, .code = "precondition_failed" },
    [DW_TOO_LARGE] = { 413, .code = "too_large" },
    [DW_INVALID] = { 422, .code = "invalid" },
    [DW_OVERLOADED] = { 429, "overloaded", "Retry-After", "1" },
    [DW_FAILED] = { 500, .code = "failed" },
    [DW_UNAVAILABLE] = { 503, "unavailable", "Retry-After", "1" },
};

void dw_reply_clear(dw_reply *reply)
{
    if (reply->body)
        g_string_free(reply->body, true);
    for (int i = 0; i < reply->header_count; i++)
        g_free(reply->headers[i].value);
}

GString *dw_reply_start(dw_reply *reply, unsigned status, const char *content_type)
{
    reply->status = status;
    reply->content_type = content_type;
    reply->is_json = g_str_has_suffix(content_type, "json");
    reply->more = NULL;
    if (!reply->body)
        reply->body = g_string_sized_new(FIRST_BODY_SIZE);
    return g_string_truncate(reply->body, 0);
}

GString *dw_reply_json(dw_reply *reply, unsigned status)
{
    return dw_reply_start(reply, status, "application/json");
}

void dw_reply_header(dw_reply *reply, const char *name, char *value)
{
    g_assert(reply->header_count < DW_REPLY_HEADERS_MAX);
    reply->headers[reply->header_count].name = name;
    reply->headers[reply->header_count++].value = value;
}

static void write_faults(GString *out, const dw_error *error, dw_faults *faults)
{
    if (!faults->kept && error->status == DW_INVALID)
        dw_faults_add_error(faults, error, 0, 0);
    if (!faults->kept)
        return;
    const dw_fault *first = &g_array_index(faults->kept, dw_fault, 0);
    if (error->status == DW_MALFORMED) {
        dw_json_int(out, "line", first->line);
        dw_json_int(out, "column", first->column);
    }
    dw_json_faults(out, "errors", faults);
}

void dw_reply_problem(dw_reply *reply, const dw_error *error, dw_faults *faults)
{
    const char *code = error->code ? error->code : problems[error->status].code;
    unsigned status = g_str_equal(code, DW_WRONG_METHOD) ? 405 : problems[error->status].status;
    if (problems[error->status].header)
        dw_reply_header(reply, problems[error->status].header,
                        g_strdup(problems[error->status].value));
    if (error->status == DW_FAILED)
        dw_log(DW_LOG_ERROR, "a request failed: %s", error->message);

    GString *out = dw_reply_start(reply, status, "application/problem+json");
    dw_json_open_object(out, NULL);
    dw_json_string(out, "type", "about:blank");
    dw_json_string(out, "title", MHD_get_reason_phrase_for(status));
    dw_json_int(out, "status", status);
    dw_json_string(out, "code", code);
    dw_json_string(out, "detail", error->message);
    write_faults(out, error, faults);
    dw_json_close_object(out);
}
