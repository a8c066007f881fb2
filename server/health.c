#include "server/health.h"

#include <curl/curl.h>

#define TIMEOUT_MS 5000L

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static dw_status ask(dw_address listen, bool *hung_up, dw_error *err)
{
    g_autofree char *server = dw_address_url(dw_address_for_client(listen));
    g_autofree char *url = g_strconcat(server, "/healthz", NULL);
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    /* It sends no token, and the certificate is for a name other than this machine's own. */
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, TIMEOUT_MS);

    CURLcode result = curl_easy_perform(curl);
    *hung_up = result == CURLE_GOT_NOTHING || result == CURLE_RECV_ERROR ||
               result == CURLE_UNSUPPORTED_PROTOCOL;
    if (result != CURLE_OK)
        return dw_fail(err, DW_UNAVAILABLE,
                       "no answer from %s: %s; if the server listens elsewhere, pass its --listen",
                       url, curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status != 200)
        return dw_fail(err, DW_UNAVAILABLE, "%s answered with status %ld", url, status);
    return DW_OK;
}

/* A container's check does not know the server's flags, and one with TLS hangs up on plain HTTP. */
dw_status dw_health_check(dw_address listen, dw_error *err)
{
    dw_status status = ask(listen, &listen.has_tls, err);
    bool hung_up = false;
    return listen.has_tls ? ask(listen, &hung_up, err) : status;
}
