#include "cli/urls.h"

#include <glib.h>

bool dw_is_postgres_url(const char *text)
{
    return g_str_has_prefix(text, "postgresql://") || g_str_has_prefix(text, "postgres://");
}

bool dw_may_be_url(const char *text)
{
    return g_regex_match_simple("://|:.*@|password\\s*=", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

dw_status dw_tidy_server_url(const char *setting, char *url, dw_error *err)
{
    if (g_ascii_strncasecmp(url, "http://", 7) != 0 && g_ascii_strncasecmp(url, "https://", 8) != 0)
        return dw_fail(err, DW_INVALID, "%s must start with http:// or https://", setting);
    if (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    return DW_OK;
}
