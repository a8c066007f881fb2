#include "server/routes/conditions.h"

#include "scheduler/base/digest.h"

/* A proxy that compresses makes the tag weak, and a shell strips its quotes; both will do. */
char *dw_read_wanted_tag(const dw_request *request)
{
    const char *header = dw_request_header(request, "If-Match");
    if (!header)
        return NULL;
    char *tag = g_strdup(g_str_has_prefix(header, "W/") ? header + 2 : header);
    return g_strstrip(g_strdelimit(tag, "\"", ' '));
}

void dw_reply_tag(dw_request *request, const char *settings)
{
    g_autofree char *tag = dw_digest(settings);
    dw_reply_header(&request->reply, "ETag", g_strdup_printf("\"%s\"", tag));
}

dw_status dw_check_conditions(const dw_request *request, const char *noun, const char *stored,
                              const char *written, dw_error *err)
{
    const char *none_match = dw_request_header(request, "If-None-Match");
    if (none_match && *none_match != '*')
        return dw_fail(err, DW_INVALID, "If-None-Match takes only * here");
    if (g_strcmp0(stored, written) == 0)
        return DW_OK;
    if (none_match && stored)
        return dw_fail(err, DW_STALE, "the %s exists, and If-None-Match is *", noun);
    g_autofree char *wanted = dw_read_wanted_tag(request);
    if (!wanted)
        return DW_OK;
    if (!stored)
        return dw_fail(err, DW_STALE, "there is no such %s for If-Match to match", noun);
    g_autofree char *tag = dw_digest(stored);
    if (!g_str_equal(wanted, "*") && !g_str_equal(wanted, tag))
        return dw_fail(err, DW_STALE, "the %s has changed; read it again", noun);
    return DW_OK;
}
