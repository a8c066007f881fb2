/* The action that sends a request. See type.h for what each piece means. */
#include "scheduler/model/actions/define.h"
#include "scheduler/model/echoes.h"
#include "scheduler/model/origin.h"
#include "scheduler/model/parse/parts.h"
#include "scheduler/model/parse/statuses.h"

#include <string.h>

static const char *const main_member = "url";
static const char *const exclusive_members[] = { "body", "json", NULL };
static const int64_t default_timeout_ms = 30 * DW_SECOND_MS;
static const int default_attempts = 16;
static const bool default_retry_on_interrupt = true;
static const char default_pool[] = "http";
static const char fitting_pools[] = "an immediate pool or one with threads";
static const bool runs_commands = false;
static const unsigned serves = DW_FOR_JOBS | DW_FOR_STEPS | DW_FOR_ALERTS;
static const bool takes_large_input = false;
static const bool code_is_http_status = true;

static const dw_action inert = { .kind = DW_ACTION_HTTP, .http.url = "" };

static const dw_verbatim verbatim_members[] = { { "json", NULL }, { 0 } };
const dw_verbatim dw_http_verbatim[] = { { "http", verbatim_members }, { 0 } };

typedef struct {
    json_t *url, *method, *headers, *body, *sign, *ok;
    const char *json;
    bool verify, is_async;
} http_draft;

#define INTO(member) DW_INTO(http_draft, member)
static const dw_field http_fields[] = {
    { "url", dw_read_any, INTO(url), .required = true },
    { "method", dw_read_any, INTO(method) },
    { "headers", dw_read_any, INTO(headers) },
    { "body", dw_read_any, INTO(body) },
    { "json", dw_read_text, INTO(json) },
    { "verify", dw_read_bool, INTO(verify) },
    { "async", dw_read_bool, INTO(is_async) },
    { "sign", dw_read_any, INTO(sign) },
    { "ok", dw_read_any, INTO(ok) },
    { 0 },
};

static const char *read_url(const dw_place *at, json_t *value, dw_spec *spec, dw_action *action,
                            const char **key)
{
    if (json_object_get(value, "secret")) {
        dw_secret_use use = { .place = DW_SECRET_AS_URL };
        const char *name = dw_read_secret_use(at, value, use, spec, action);
        *key = dw_spec_own(spec, g_strconcat("secret:", name, NULL));
        return "";
    }
    const char *text = dw_expect_text(at, value);
    if (!text)
        return NULL;
    char *found = NULL;
    dw_error err;
    if (dw_origin_of_url(text, &found, &err) != DW_OK) {
        dw_fault_at(at, "%s", err.message);
        return text;
    }
    *key = dw_spec_own(spec, found);
    char *converted = dw_url_with_ascii_host(text);
    return converted ? dw_spec_own(spec, converted) : text;
}

static bool is_token(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr("!#$%&'*+-.^_`|~", *c))
            return false;
    return *text != '\0';
}

static const char *read_method(const dw_place *at, json_t *value)
{
    static const char *const usual[] = {
        "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"
    };
    const char *method = dw_expect_text(at, value);
    if (!method)
        return NULL;
    if (!is_token(method))
        dw_fault_at(at, "must be one word, such as \"POST\"");
    /* Receivers mind the case, and none of them knows "post". */
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (g_ascii_strcasecmp(method, usual[i]) == 0) {
            json_string_set(value, usual[i]);
            break;
        }
    }
    return json_string_value(value);
}

/* A job's own header of such a name would contradict ours, or break the framing. */
static bool is_reserved_header(const char *name)
{
    static const char *const reserved[] = {
        "webhook-id",       "webhook-timestamp", "Duewheel-Job",      "Duewheel-Due",
        "Duewheel-Attempt", "Content-Length",    "Transfer-Encoding", "Expect",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++) {
        if (g_ascii_strcasecmp(name, reserved[i]) == 0)
            return true;
    }
    return false;
}

static void check_header(const dw_place *at, const char *name, const char *value)
{
    if (!is_token(name))
        dw_fault_at(at, "a header's name is one word of letters, digits and !#$%%&'*+-.^_`|~");
    else if (is_reserved_header(name))
        dw_fault_at(at, "duewheel sets this header itself; leave it out");
    else if (strpbrk(value, "\r\n"))
        dw_fault_at(at, "a header's value must not hold a line end (CR or LF)");
}

static void read_body(const dw_place *at, const http_draft *draft, dw_http_action *http)
{
    if (draft->json && draft->body) {
        dw_fault_at(DW_MEMBER(at, "json"), "cannot stand beside \"body\"; a request has one body");
    } else if (draft->json) {
        http->body = draft->json;
        http->body_length = strlen(draft->json);
        http->body_is_json = true;
    } else if (json_is_string(draft->body)) {
        http->body = json_string_value(draft->body);
        http->body_length = json_string_length(draft->body);
    } else if (draft->body) {
        dw_fault_at(DW_MEMBER(at, "body"), "must be text; to send JSON, use \"json\" instead");
    }
}

static void read_sign(const dw_place *at, json_t *sign, dw_spec *spec, dw_action *action)
{
    dw_secret_use use = { .place = DW_SECRET_TO_SIGN };
    dw_read_secret_use(DW_MEMBER(at, "sign"), sign, use, spec, action);
    const dw_place *headers = DW_MEMBER(at, "headers");
    for (size_t i = 0; i < action->http.header_count; i++) {
        const char *name = action->http.headers[i].name;
        if (g_ascii_strcasecmp(name, "webhook-signature") == 0)
            dw_fault_at(DW_MEMBER(headers, name), "\"sign\" sets this header; leave it out");
    }
}

static dw_statuses read_ok(const dw_place *at, json_t *list, dw_spec *spec)
{
    if (json_is_array(list) && json_array_size(list) == 0)
        dw_fault_at(at, "must list at least one status, or nothing could succeed");
    return dw_read_statuses(at, list, 200, spec);
}

static dw_action parse(const dw_place *at, json_t *value, dw_spec *spec, const char **key)
{
    dw_action action = { .kind = DW_ACTION_HTTP, .http.verify = true };
    dw_http_action *http = &action.http;
    if (json_is_string(value) || json_object_get(value, "secret")) {
        http->url = read_url(at, value, spec, &action, key);
        return action;
    }
    if (!json_is_object(value)) {
        dw_fault_at(at, "must be a URL, or an object with \"url\"");
        return action;
    }
    http_draft draft = { .verify = true };
    dw_read_fields(at, value, http_fields, &draft);

    http->verify = draft.verify;
    action.finishes_later = draft.is_async;
    if (draft.url)
        http->url = read_url(DW_MEMBER(at, "url"), draft.url, spec, &action, key);
    if (draft.method)
        http->method = read_method(DW_MEMBER(at, "method"), draft.method);
    http->headers = dw_read_pairs(DW_MEMBER(at, "headers"), draft.headers, check_header, spec,
                                  &action, &http->header_count);
    for (size_t i = 0; draft.is_async && i < http->header_count; i++) {
        if (g_ascii_strcasecmp(http->headers[i].name, "Duewheel-Lease") == 0)
            dw_fault_at(DW_MEMBER(at, "headers"), "\"async\" sets Duewheel-Lease; leave it out");
    }
    if (draft.sign)
        read_sign(at, draft.sign, spec, &action);
    if (draft.ok)
        http->ok = read_ok(DW_MEMBER(at, "ok"), draft.ok, spec);
    read_body(at, &draft, http);
    return action;
}

static bool fits_pool(const dw_pool *pool)
{
    return !dw_pool_is_leased_from(pool);
}

static const char *system_user(const dw_action *action G_GNUC_UNUSED)
{
    return NULL;
}

static const char *lease_payload(const dw_action *action G_GNUC_UNUSED)
{
    return NULL;
}

static bool takes_input(const dw_action *action)
{
    return !action->http.body;
}

static bool can_do_without_input(const dw_action *action)
{
    const char *method = action->http.method;
    return g_strcmp0(method, "GET") == 0 || g_strcmp0(method, "HEAD") == 0;
}

typedef struct {
    char *origin;
    const char *url_secret; /* The name of the secret that holds the URL, or NULL. */
} destination;

static void destination_clear(destination *to)
{
    g_free(to->origin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(destination, destination_clear)

static dw_status take_url(const dw_revealing *work, const dw_secret *secret, destination *to,
                          dw_error *err)
{
    const char *url = dw_revealing_take(work, secret->value);
    if (dw_origin_of_url(url, &to->origin, err) != DW_OK)
        return dw_fail(err, DW_FORBIDDEN, "the secret \"%s\" is not an http or https URL",
                       secret->name);
    dw_revealing_mask_part(work, dw_url_after_origin(url));
    const char *converted = dw_revealing_own(work, dw_url_with_ascii_host(url));
    work->revealed->action.http.url = converted ?: url;
    to->url_secret = secret->name;
    return DW_OK;
}

static dw_status take_header(const dw_revealing *work, const dw_secret *secret, dw_pair *header,
                             dw_error *err)
{
    header->value = dw_revealing_take(work, secret->value);
    if (strpbrk(header->value, "\r\n"))
        return dw_fail(err, DW_FORBIDDEN,
                       "the secret \"%s\" has several lines, which a header cannot carry",
                       secret->name);
    const char *space = strrchr(header->value, ' ');
    if (space)
        dw_revealing_mask_part(work, space + 1);
    return DW_OK;
}

static dw_status take_signing_keys(const dw_revealing *work, const dw_secret *secret, dw_error *err)
{
    const char *values[] = { secret->value, dw_secret_previous(secret, work->now_ms) };
    for (size_t i = 0; i < G_N_ELEMENTS(values) && values[i]; i++) {
        work->revealed->signing_keys[i] = dw_signing_key(values[i]);
        if (!work->revealed->signing_keys[i])
            return dw_fail(err, DW_FORBIDDEN,
                           "the secret \"%s\" cannot sign, as it is not " DW_SIGNING_PREFIX
                           " followed by base64",
                           secret->name);
        dw_revealing_mask_part(work,
                               dw_revealing_take(work, values[i]) + strlen(DW_SIGNING_PREFIX));
    }
    return DW_OK;
}

static bool may_go_to(const dw_secret *secret, const char *origin)
{
    return g_strv_contains((const char *const *)secret->origins, origin);
}

/* A server that many sites share hands a request to the one that its Host header names. */
static bool may_go_to_host(const dw_secret *secret, const char *origin, const char *host)
{
    g_autofree char *scheme = g_strndup(origin, strcspn(origin, ":"));
    g_autofree char *url = g_strconcat(scheme, "://", host, NULL);
    g_autofree char *named = NULL;
    dw_error err;
    return dw_origin_parse(url, &named, &err) == DW_OK && may_go_to(secret, named);
}

static dw_status check_destination(const dw_http_action *http, const destination *to,
                                   const dw_secret *secret, dw_error *err)
{
    if (!may_go_to(secret, to->origin) && to->url_secret)
        return dw_fail(err, DW_FORBIDDEN,
                       "the origins of the secret \"%s\" lack that of the URL in the secret \"%s\"",
                       secret->name, to->url_secret);
    if (!may_go_to(secret, to->origin))
        return dw_fail(err, DW_FORBIDDEN, "the origins of the secret \"%s\" lack %s", secret->name,
                       to->origin);
    for (size_t i = 0; i < http->header_count; i++) {
        if (g_ascii_strcasecmp(http->headers[i].name, "Host") == 0 &&
            !may_go_to_host(secret, to->origin, http->headers[i].value))
            return dw_fail(err, DW_FORBIDDEN,
                           "the origins of the secret \"%s\" lack that of the job's Host header",
                           secret->name);
    }
    return DW_OK;
}

static dw_status reveal(dw_revealing *work, dw_error *err)
{
    const dw_secret_uses *named = &work->revealed->action.secrets;
    dw_http_action *http = &work->revealed->action.http;
    dw_pair *headers =
        dw_revealing_own(work, g_memdup2(http->headers, http->header_count * sizeof(dw_pair)));
    http->headers = headers;
    g_auto(destination) to = { 0 };
    for (size_t i = 0; i < named->count; i++) {
        const dw_secret_use *use = &named->uses[i];
        const dw_secret *secret = g_tree_lookup(work->secrets, use->name);
        if (use->place == DW_SECRET_AS_URL)
            DW_TRY(take_url(work, secret, &to, err));
        else if (use->place == DW_SECRET_TO_SIGN)
            DW_TRY(take_signing_keys(work, secret, err));
        else
            DW_TRY(take_header(work, secret, &headers[use->index], err));
    }
    if (!to.origin)
        DW_TRY(dw_origin_of_url(http->url, &to.origin, err));
    for (size_t i = 0; i < named->count; i++)
        DW_TRY(
            check_destination(http, &to, g_tree_lookup(work->secrets, named->uses[i].name), err));
    return DW_OK;
}

/* A URL that is a secret is empty here. */
static const char *path_of(const dw_action *action)
{
    return *action->http.url ? dw_url_after_origin(action->http.url) : "";
}

static dw_status check_secret_in_input(const dw_action *action, const char *pool G_GNUC_UNUSED,
                                       const dw_secret *secret, dw_error *err)
{
    g_auto(destination) to = { 0 };
    bool sends_it_anyway = false;
    for (size_t i = 0; i < action->secrets.count; i++) {
        const dw_secret_use *use = &action->secrets.uses[i];
        if (use->place == DW_SECRET_AS_URL)
            to.url_secret = use->name;
        sends_it_anyway |= use->place != DW_SECRET_TO_SIGN && g_str_equal(use->name, secret->name);
    }
    if (!action->http.verify && !sends_it_anyway)
        return dw_fail(err, DW_FORBIDDEN, "this step would send it with \"verify\":false");
    DW_TRY(dw_origin_of_url(action->http.url, &to.origin, err));
    return check_destination(&action->http, &to, secret, err);
}

static bool sends_secret_unverified(const dw_action *action)
{
    /* A signature gives nothing of its key away. */
    for (size_t i = 0; !action->http.verify && i < action->secrets.count; i++) {
        if (action->secrets.uses[i].place != DW_SECRET_TO_SIGN)
            return true;
    }
    return false;
}

static const char *login_url(const dw_action *action)
{
    return action->http.url;
}

static char *strip_url(const char *url)
{
    if (!strchr(url, '/'))
        return g_strdup(url);
    const char *path = dw_url_after_origin(url);
    const char *user_end = memrchr(url, '@', path - url);
    const char *start = user_end ? user_end + 1 : url;
    int scheme_length = user_end ? (int)(strcspn(url, "/") + strlen("//")) : 0;
    return g_strdup_printf("%.*s%.*s", scheme_length, url,
                           (int)(path - start + strcspn(path, "?#")), start);
}

static const dw_credential_places *const credential_places = &(const dw_credential_places){
    .pairs = "headers",
    .routing_members = { "verify" },
    .routing_pair = "Host",
    .strip = strip_url,
};

static void list_output_echoes(const dw_action *action, GPtrArray *echoes)
{
    dw_echoes_add_url(echoes, action->http.url);
    dw_echoes_add_values(echoes, action->http.headers, action->http.header_count);
}

/* The error of a redirect quotes its target, which may repeat the URL. */
static void list_error_echoes(const dw_action *action, GPtrArray *echoes)
{
    dw_echoes_add_url(echoes, action->http.url);
}

DW_DEFINE_ACTION_TYPE(http);
