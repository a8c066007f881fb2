#include "scheduler/model/origin.h"

#include <curl/curl.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

typedef char curl_text;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_text, curl_free)

/* NULL if the URL has no such part. */
static curl_text *url_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT);
    return text;
}

static char *origin_of(CURLU *url)
{
    g_autoptr(curl_text) scheme = url_part(url, CURLUPART_SCHEME);
    g_autoptr(curl_text) host = url_part(url, CURLUPART_HOST);
    g_autoptr(curl_text) port = url_part(url, CURLUPART_PORT);
    char *origin = g_strconcat(scheme, "://", host, port ? ":" : NULL, port, NULL);
    for (char *c = origin; *c; c++)
        *c = g_ascii_tolower(*c);
    return origin;
}

static bool starts_with(const char *text, const char *start)
{
    return g_ascii_strncasecmp(text, start, strlen(start)) == 0;
}

dw_status dw_origin_of_url(const char *url, char **origin, dw_error *err)
{
    if (!starts_with(url, "http://") && !starts_with(url, "https://"))
        return dw_fail(err, DW_INVALID, "a URL must start with http:// or https://");
    g_autoptr(CURLU) parts = curl_url();
    CURLUcode code = curl_url_set(parts, CURLUPART_URL, url, 0);
    if (code != CURLUE_OK && strchr(url, ' '))
        return dw_fail(err, DW_INVALID, "a URL cannot hold a space; write it as %%20");
    if (code != CURLUE_OK)
        return dw_fail(err, DW_INVALID, "is not a valid URL: %s", curl_url_strerror(code));
    *origin = origin_of(parts);
    return DW_OK;
}

const char *dw_url_after_origin(const char *url)
{
    const char *host = strchr(url, '/');
    host += strspn(host, "/");
    return host + strcspn(host, "/?#");
}

dw_status dw_origin_parse(const char *text, char **origin, dw_error *err)
{
    if (strchr(text, '*'))
        return dw_fail(err, DW_INVALID, "there are no wildcards; list each origin");
    g_autofree char *found = NULL;
    DW_TRY(dw_origin_of_url(text, &found, err));
    /* libcurl decodes a host's escapes, to bytes that need not be text or a host. */
    if (strchr(text, '%'))
        return dw_fail(err, DW_INVALID, "an origin holds no %% escapes");
    const char *rest = dw_url_after_origin(text);
    if (strchr(text, '@') || (*rest && !g_str_equal(rest, "/")))
        return dw_fail(err, DW_INVALID, "an origin has no path, query or user; write \"%s\"",
                       found);
    *origin = g_steal_pointer(&found);
    return DW_OK;
}
