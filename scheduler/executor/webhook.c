#include "scheduler/executor/webhook.h"

#include "scheduler/time/instant.h"

#include <inttypes.h>
#include <sodium.h>

/* Some servers refuse these without a length. */
static const char *const methods_with_body[] = { "POST", "PUT", "PATCH", NULL };

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return NULL;
}

/* Past the JSON token at `at`, a number counting as one for each character; NULL if none. */
static const char *skip_token(const char *at, const char *end)
{
    static const char *const words[] = { "true", "false", "null" };
    if (*at == '"')
        return skip_string(at, end);
    if (*at && strchr("{}[]:,0123456789+-.eE", *at))
        return at + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(end - at) >= length && memcmp(at, words[i], length) == 0)
            return at + length;
    }
    return NULL;
}

bool dw_webhook_looks_like_json(const char *text, size_t length)
{
    const char *end = text + length;
    const char *at = skip_spaces(text, end);
    if (at == end || (*at != '{' && *at != '['))
        return false;
    int64_t depth = 0;
    do {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = skip_token(at, end);
        if (!at)
            return false;
        at = skip_spaces(at, end);
    } while (depth > 0 && at < end);
    return depth == 0 && at == end;
}

static void add_line(dw_webhook *webhook, const char *line)
{
    webhook->headers = curl_slist_append(webhook->headers, line);
    g_assert(webhook->headers);
}

static void add_header(dw_webhook *webhook, const char *name, const char *value)
{
    /* To libcurl "Name:" means no header, and "Name;" an empty one. */
    bool is_empty = value[strspn(value, " \t")] == '\0';
    g_autofree char *line =
        is_empty ? g_strconcat(name, ";", NULL) : g_strconcat(name, ": ", value, NULL);
    add_line(webhook, line);
}

static void add_number_header(dw_webhook *webhook, const char *name, int64_t number)
{
    dw_short_text value;
    g_snprintf(value.text, sizeof value.text, "%" PRId64, number);
    add_header(webhook, name, value.text);
}

static bool has_header(const dw_http_action *http, const char *name)
{
    for (size_t i = 0; i < http->header_count; i++)
        if (g_ascii_strcasecmp(http->headers[i].name, name) == 0)
            return true;
    return false;
}

static const char *content_type_line(const dw_webhook *webhook, const dw_launch *launch)
{
    if (webhook->body_length == 0)
        return "Content-Type:";
    bool is_json = (!launch->input && launch->action->http.body_is_json) ||
                   dw_webhook_looks_like_json(webhook->body, webhook->body_length);
    return is_json ? "Content-Type: application/json" : "Content-Type: text/plain; charset=utf-8";
}

/* As Standard Webhooks has it: an HMAC of "ID.TIMESTAMP.BODY" under each key. */
static void add_signatures(dw_webhook *webhook, const dw_launch *launch, int64_t timestamp)
{
    g_autofree char *lead = g_strdup_printf("%s.%" PRId64 ".", launch->webhook_id, timestamp);
    g_autoptr(GString) line = g_string_new("webhook-signature:");
    /* libcurl sends no body with HEAD. */
    size_t sent = g_str_equal(webhook->method, "HEAD") ? 0 : webhook->body_length;
    for (GBytes *const *key = launch->signing_keys; *key; key++) {
        crypto_auth_hmacsha256_state state;
        unsigned char mac[crypto_auth_hmacsha256_BYTES];
        crypto_auth_hmacsha256_init(&state, g_bytes_get_data(*key, NULL), g_bytes_get_size(*key));
        crypto_auth_hmacsha256_update(&state, (const unsigned char *)lead, strlen(lead));
        crypto_auth_hmacsha256_update(&state, (const unsigned char *)webhook->body, sent);
        crypto_auth_hmacsha256_final(&state, mac);
        g_autofree char *encoded = g_base64_encode(mac, sizeof mac);
        g_string_append_printf(line, " v1,%s", encoded);
    }
    add_line(webhook, line->str);
}

static void add_headers(dw_webhook *webhook, const dw_launch *launch, int64_t now_ms)
{
    const dw_http_action *http = &launch->action->http;
    add_header(webhook, "webhook-id", launch->webhook_id);
    add_number_header(webhook, "webhook-timestamp", now_ms / DW_SECOND_MS);
    if (launch->signing_keys && *launch->signing_keys)
        add_signatures(webhook, launch, now_ms / DW_SECOND_MS);
    add_header(webhook, "Duewheel-Job", launch->job_name);
    add_header(webhook, "Duewheel-Due", dw_instant_format(launch->due_at_ms).text);
    add_number_header(webhook, "Duewheel-Attempt", launch->attempt);
    if (launch->secret_lease)
        add_header(webhook, "Duewheel-Lease", launch->secret_lease);
    if (!has_header(http, "User-Agent"))
        add_line(webhook, "User-Agent: duewheel/" DW_VERSION);
    if (!has_header(http, "Content-Type"))
        add_line(webhook, content_type_line(webhook, launch));
    add_line(webhook, "Expect:"); /* Or a large body waits a second for "100 Continue". */
    for (size_t i = 0; i < http->header_count; i++)
        add_header(webhook, http->headers[i].name, http->headers[i].value);
}

dw_webhook dw_webhook_make(const dw_launch *launch, int64_t now_ms)
{
    const dw_http_action *http = &launch->action->http;
    dw_webhook webhook = { .method = http->method };
    if (!webhook.method)
        webhook.method = launch->input || http->body ? "POST" : "GET";
    if (launch->input) {
        webhook.body = g_bytes_get_data(launch->input, &webhook.body_length);
    } else if (http->body) {
        webhook.body = http->body;
        webhook.body_length = http->body_length;
    }
    if (!webhook.body && g_strv_contains(methods_with_body, webhook.method))
        webhook.body = "";
    add_headers(&webhook, launch, now_ms);
    return webhook;
}

int64_t dw_webhook_retry_after_ms(const char *value, int64_t now_ms)
{
    if (*value && value[strspn(value, "0123456789")] == '\0') {
        int64_t seconds = g_ascii_strtoll(value, NULL, 10);
        return MIN(seconds, DW_END_OF_TIME_MS / DW_SECOND_MS) * DW_SECOND_MS;
    }
    int64_t at_seconds = curl_getdate(value, NULL);
    if (at_seconds < 0)
        return DW_UNSET_MS;
    return MAX(MIN(at_seconds, DW_END_OF_TIME_MS / DW_SECOND_MS) * DW_SECOND_MS - now_ms, 0);
}
