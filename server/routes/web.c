#include "server/embedded.h"

#include "server/routes/handlers.h"

#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

dw_status dw_route_web_file(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    const dw_embedded_file *file = dw_web_files;
    while (!g_str_equal(file->path, request->route->path))
        file++;
    const char *known = dw_request_header(request, "If-None-Match");
    bool is_known = known && strstr(known, file->etag);

    /* The HTTP library leaves out a 304's body, but takes Content-Length from it. */
    dw_reply *reply = &request->reply;
    GString *out = dw_reply_start(reply, is_known ? 304 : 200, file->content_type);
    g_string_append_len(out, file->text, (gssize)file->size);
    reply->is_cacheable = true;
    dw_reply_header(reply, "ETag", g_strdup(file->etag));
    dw_reply_header(reply, "Content-Security-Policy", g_strdup(POLICY));
    return DW_OK;
}
