#include "server/http/target.h"

static bool is_escape(const char *c)
{
    return g_ascii_isxdigit(c[1]) && g_ascii_isxdigit(c[2]);
}

static dw_status decode(char *text, dw_status refusal, dw_error *err)
{
    char *out = text;
    for (const char *c = text; *c; c++) {
        if (*c != '%') {
            *out++ = *c;
        } else if (is_escape(c)) {
            *out++ = (char)(g_ascii_xdigit_value(c[1]) * 16 + g_ascii_xdigit_value(c[2]));
            c += 2;
        } else {
            return dw_refuse(err, refusal, "malformed_url",
                             "the URL has a %% without two hex digits; write %% itself as %%25");
        }
    }
    *out = '\0';
    if (!g_utf8_validate_len(text, (size_t)(out - text), NULL))
        return dw_refuse(err, refusal, "malformed_url",
                         "the URL holds %%00 or bytes that are not UTF-8");
    return DW_OK;
}

static dw_status parse_path(char *path, dw_target *target, dw_error *err)
{
    for (char *segment; (segment = strsep(&path, "/"));) {
        if (target->segment_count == DW_SEGMENTS_MAX)
            return dw_refuse(err, DW_NOT_FOUND, "no_such_route", "no route has so long a path");
        DW_TRY(decode(segment, DW_NOT_FOUND, err));
        target->segments[target->segment_count++] = segment;
    }
    return DW_OK;
}

static dw_status parse_param(char *text, dw_target *target, dw_error *err)
{
    if (target->param_count == DW_PARAMS_MAX)
        return dw_fail(err, DW_INVALID, "a query has at most %d parameters", DW_PARAMS_MAX);
    char *value = g_strdelimit(text, "+", ' ');
    char *name = strsep(&value, "=");
    DW_TRY(decode(name, DW_INVALID, err));
    if (value)
        DW_TRY(decode(value, DW_INVALID, err));
    target->params[target->param_count++] = (dw_pair){ name, value ? value : "" };
    return DW_OK;
}

/* A proxy may send the whole URL. */
static char *skip_origin(char *text)
{
    char *scheme_end = *text == '/' ? NULL : strstr(text, "://");
    return scheme_end ? strchrnul(scheme_end + 3, '/') : text;
}

dw_status dw_target_parse(char *text, dw_target *target, dw_error *err)
{
    target->segment_count = target->param_count = 0;
    char *query = text;
    char *path = skip_origin(strsep(&query, "?"));
    if (*path != '/')
        return dw_refuse(err, DW_NOT_FOUND, "malformed_url", "the path must start with /");
    DW_TRY(parse_path(path + 1, target, err));
    for (char *param; (param = strsep(&query, "&"));) {
        if (*param)
            DW_TRY(parse_param(param, target, err));
    }
    return DW_OK;
}

char *dw_target_link(const dw_target *target, const char *collection, const char *name)
{
    char up[DW_SEGMENTS_MAX * sizeof "../"] = "";
    for (int i = 2; i < target->segment_count; i++)
        g_strlcat(up, "../", sizeof up);
    return g_strconcat(up, collection, "/", name, NULL);
}
