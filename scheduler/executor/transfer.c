#include "scheduler/executor/transfer.h"

#include "scheduler/base/system.h"
#include "scheduler/executor/guard.h"
#include "scheduler/executor/webhook.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#define MAX_REPLY_SIZE (64 * DW_KIB)
#define LOOK_UP_DESCRIPTORS 4 /* Two for libcurl, the rest for getaddrinfo(). */

/* A proxy's own address is the operator's choice. */
static bool passes_guard(dw_transfer *transfer, const struct sockaddr *address)
{
    const dw_egress *egress = transfer->egress;
    dw_error err;
    bool passes =
        egress->proxy || dw_guard_check(egress->net_rules, transfer->flight->launch->public_only,
                                        dw_ip_of_socket(address), &err) == DW_OK;
    transfer->has_open_address |= passes;
    if (!passes && !transfer->refusal)
        transfer->refusal = g_strdup(err.message);
    return passes;
}

/* If a reused connection dies before the reply, libcurl sends the request again on another. But the
 * receiver may have acted on it, and only the job's retry rules may repeat a request. */
static bool may_send(dw_transfer *transfer)
{
    transfer->got_no_reply = transfer->was_sent;
    return !transfer->was_sent;
}

/* After a refusal, libcurl goes on to the host's next address. */
static curl_socket_t open_socket(void *owner, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *address)
{
    dw_transfer *transfer = owner;
    if (!may_send(transfer) || !passes_guard(transfer, &address->addr))
        return CURL_SOCKET_BAD;
    int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (fd < 0 && !dw_is_shortage(transfer->socket_errno))
        transfer->socket_errno = errno;
    return fd;
}

static int note_sending(void *owner, G_GNUC_UNUSED char *remote_ip, G_GNUC_UNUSED char *local_ip,
                        G_GNUC_UNUSED int remote_port, G_GNUC_UNUSED int local_port)
{
    dw_transfer *transfer = owner;
    if (!may_send(transfer))
        return CURL_PREREQFUNC_ABORT;
    transfer->was_sent = true;
    return CURL_PREREQFUNC_OK;
}

static long get_number(const dw_transfer *transfer, CURLINFO info)
{
    long number = 0;
    curl_easy_getinfo(transfer->easy, info, &number);
    return number;
}

/* NULL if the reply has none. */
static const char *get_header(const dw_transfer *transfer, const char *name)
{
    struct curl_header *header = NULL;
    CURLHcode found = curl_easy_header(transfer->easy, name, 0, CURLH_HEADER, -1, &header);
    return found == CURLHE_OK ? header->value : NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's.
static size_t note_header(char *line, G_GNUC_UNUSED size_t one, size_t length, void *owner)
{
    dw_transfer *transfer = owner;
    bool ends_headers = *line == '\r' || *line == '\n';
    long status = ends_headers ? get_number(transfer, CURLINFO_RESPONSE_CODE) : 0;
    if (status >= 200)
        transfer->status = (int)status;
    return length;
}

static void keep(const dw_transfer *transfer, dw_masked piece)
{
    if (piece.length > 0)
        dw_capture_append(&transfer->flight->output, piece.bytes, piece.length);
}

/* Says whether there is room for more. */
static bool keep_body(void *owner, const void *bytes, size_t length)
{
    dw_transfer *transfer = owner;
    const dw_launch *launch = transfer->flight->launch;
    size_t limit = launch->large_handover_max ?: MAX_REPLY_SIZE;
    size_t taken = MIN(length, limit - transfer->reply_length);
    size_t shown = MIN(taken, MAX_REPLY_SIZE - MIN(transfer->reply_length, MAX_REPLY_SIZE));
    if (shown > 0 && !transfer->is_opaque)
        keep(transfer, dw_masker_pass(transfer->masker, bytes, shown));
    if (launch->wants_handover && taken > 0)
        transfer->handover =
            g_byte_array_append(transfer->handover ?: g_byte_array_new(), bytes, taken);
    transfer->reply_length += taken;
    transfer->reply_was_cut = taken < length;
    return !transfer->reply_was_cut;
}

/* Names that are no compression are passed over: some receivers give a character set there. */
static void read_encoding(dw_transfer *transfer)
{
    static const char *const opaque[] = { "br", "zstd", "compress", "x-compress", NULL };
    struct curl_header *header = NULL;
    int layers = 0;
    bool is_deflate = false;
    for (size_t i = 0; curl_easy_header(transfer->easy, "Content-Encoding", i, CURLH_HEADER, -1,
                                        &header) == CURLHE_OK;
         i++) {
        g_autofree char *value = g_ascii_strdown(header->value, -1);
        g_auto(GStrv) names = g_strsplit_set(value, ", \t", -1);
        for (char **name = names; *name; name++) {
            is_deflate |= g_str_equal(*name, "deflate");
            layers += g_str_equal(*name, "deflate") || g_str_has_suffix(*name, "gzip");
            transfer->is_opaque |= g_strv_contains(opaque, *name);
        }
    }
    transfer->is_opaque |= layers > 1;
    if (layers == 1 && !transfer->is_opaque)
        transfer->inflater = dw_inflater_new(is_deflate, keep_body, transfer);
}

/* Taking less than is offered ends the transfer. */
static size_t keep_reply(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *owner)
{
    dw_transfer *transfer = owner;
    if (length > 0 && !transfer->masker) {
        transfer->masker = dw_flight_new_masker(transfer->flight);
        read_encoding(transfer);
    }
    bool goes_on = transfer->inflater ? dw_inflater_pass(transfer->inflater, bytes, length)
                                      : keep_body(transfer, bytes, length);
    return goes_on ? length : 0;
}

static void set_callbacks(CURL *easy, dw_transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, note_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, note_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

dw_transfer *dw_transfer_new(struct dw_sender *sender, const dw_egress *egress)
{
    dw_transfer *transfer = g_new(dw_transfer, 1);
    *transfer = (dw_transfer){ .easy = curl_easy_init(), .sender = sender, .egress = egress };
    g_assert(transfer->easy);
    set_callbacks(transfer->easy, transfer);
    dw_egress_apply(egress, transfer->easy);
    curl_easy_setopt(transfer->easy, CURLOPT_HTTP_CONTENT_DECODING, 0L); /* See inflater.h. */
    return transfer;
}

void dw_transfer_free(dw_transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    g_free(transfer);
}

static void set_method_and_body(CURL *easy, const dw_webhook *webhook)
{
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L); /* Undoes the last request's choice. */
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, webhook->method);
    if (g_str_equal(webhook->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (webhook->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)webhook->body_length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, webhook->body);
    }
}

/* libcurl escapes the bytes beyond ASCII in a path, but not in a query. */
static void set_url(CURL *easy, const char *url)
{
    size_t query = strcspn(url, "?");
    g_autoptr(GString) escaped = g_string_new_len(url, (gssize)query);
    for (const guchar *byte = (const guchar *)url + query; *byte; byte++) {
        if (*byte < 0x80)
            g_string_append_c(escaped, (char)*byte);
        else
            g_string_append_printf(escaped, "%%%02X", *byte);
    }
    curl_easy_setopt(easy, CURLOPT_URL, escaped->str);
}

void dw_transfer_prepare(dw_transfer *transfer, dw_flight *flight)
{
    CURL *easy = transfer->easy;
    const dw_launch *launch = flight->launch;
    const dw_http_action *http = &launch->action->http;
    dw_webhook webhook = dw_webhook_make(launch, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    transfer->flight = flight;
    transfer->headers = webhook.headers;

    set_url(easy, http->url);
    set_method_and_body(easy, &webhook);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, webhook.headers);
    /* libcurl shares this time out among the host's addresses. */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(launch->timeout_ms, INT_MAX));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, http->verify ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, http->verify ? 2L : 0L);
    /* An at-most-once request has no retry if the receiver closes an idle connection just then. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)launch->at_most_once);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)launch->at_most_once);
}

void dw_transfer_reset(dw_transfer *transfer)
{
    curl_slist_free_all(transfer->headers);
    g_clear_pointer(&transfer->masker, dw_masker_free);
    g_clear_pointer(&transfer->handover, g_byte_array_unref);
    g_clear_pointer(&transfer->inflater, dw_inflater_free);
    g_free(transfer->refusal);
    dw_mail_clear(&transfer->mail);
    *transfer = (dw_transfer){ .easy = transfer->easy,
                               .sender = transfer->sender,
                               .egress = transfer->egress };
}

static bool is_output_cut(const dw_transfer *transfer)
{
    return transfer->reply_was_cut || transfer->reply_length > MAX_REPLY_SIZE;
}

static bool has_ok_status(const dw_transfer *transfer)
{
    dw_statuses ok = transfer->flight->launch->action->http.ok;
    return ok.count > 0 ? dw_statuses_have(ok, transfer->status) : transfer->status / 100 == 2;
}

static dw_result refusal_result(const dw_transfer *transfer)
{
    dw_result result = DW_RESULT(DW_REASON_STATUS);
    result.code = transfer->status;
    const char *wait = get_header(transfer, "Retry-After");
    if (wait)
        result.retry_after_ms =
            dw_webhook_retry_after_ms(wait, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    const char *location = get_header(transfer, "Location");
    if (transfer->status / 100 == 3 && location)
        result.error = g_strdup_printf("redirects are not followed: give the job the final URL, or "
                                       "list %d in \"ok\". Location: %s",
                                       transfer->status, location);
    return result;
}

/* The receiver has acted on the request by the time that it sends a status. So that decides, unless
 * a later step needs a body that broke off. */
static bool status_decides(const dw_transfer *transfer, bool is_whole)
{
    return transfer->status != 0 &&
           (is_whole || transfer->reply_was_cut || !has_ok_status(transfer) ||
            !transfer->flight->launch->needs_whole_handover);
}

/* The output shows only the start of a long body, so the rest has not been searched yet. */
static bool may_hold_secret(const dw_transfer *transfer, GBytes *body)
{
    if (transfer->is_opaque)
        return transfer->flight->launch->masked != NULL;
    if (transfer->reply_length <= MAX_REPLY_SIZE)
        return dw_masker_has_masked(transfer->masker);
    g_autoptr(dw_masker) masker = dw_flight_new_masker(transfer->flight);
    return dw_masker_finds_any(masker, body);
}

static dw_result reply_result(dw_transfer *transfer, bool is_whole)
{
    if (!has_ok_status(transfer))
        return refusal_result(transfer);
    dw_result result = DW_RESULT(DW_REASON_SUCCEEDED);
    result.code = transfer->status;
    if (transfer->handover && is_whole)
        result.handover = g_byte_array_free_to_bytes(g_steal_pointer(&transfer->handover));
    result.handover_has_secret = result.handover && may_hold_secret(transfer, result.handover);
    result.handover_was_cut = !is_whole;
    if (transfer->is_opaque)
        result.error = g_strdup("the output is not kept, as the reply is compressed in a way that "
                                "cannot be searched for secrets; ask for gzip");
    else if (is_output_cut(transfer))
        result.error = g_strdup("the output is only the first 64 KiB of the reply");
    else if (!is_whole)
        result.error =
            g_strdup("the output is not whole, as the reply's body broke off or is damaged");
    return result;
}

/* 0 if there are descriptors enough for a name look-up right now, else the error number. */
static int probe_descriptors(void)
{
    int fds[LOOK_UP_DESCRIPTORS];
    int count = 0;
    while (count < LOOK_UP_DESCRIPTORS && (fds[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
        count++;
    int error = count < LOOK_UP_DESCRIPTORS ? errno : 0;
    while (count > 0)
        close(fds[--count]);
    return error;
}

/* The error number that lies behind a failure before sending, or 0 if none is known. */
static int find_system_error(const dw_transfer *transfer, CURLcode ending)
{
    switch (ending) {
    case CURLE_OUT_OF_MEMORY:
        return ENOMEM;
    case CURLE_COULDNT_CONNECT:
        return dw_is_shortage(transfer->socket_errno)
                   ? transfer->socket_errno
                   : (int)get_number(transfer, CURLINFO_OS_ERRNO);
    /* These open files and start threads of their own, and libcurl keeps no error number. */
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_SSL_CACERT_BADFILE:
        return strstr(transfer->error, "thread failed to start") ? EAGAIN : probe_descriptors();
    default:
        return 0;
    }
}

static bool has_secret_url(const dw_action *action)
{
    for (size_t i = 0; i < action->secrets.count; i++) {
        if (action->secrets.uses[i].place == DW_SECRET_AS_URL)
            return true;
    }
    return false;
}

/* libcurl's errors name the host, and some services put their key there. */
static void hide_host(GString *text, const char *url)
{
    CURLU *parts = curl_url();
    char *host = NULL;
    curl_url_set(parts, CURLUPART_URL, url, 0);
    if (curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK)
        g_string_replace(text, host, DW_MASK, 0);
    curl_free(host);
    curl_url_cleanup(parts);
}

static char *describe_failure(const dw_transfer *transfer, CURLcode ending, int system_error)
{
    GString *text = g_string_new(*transfer->error ? transfer->error : curl_easy_strerror(ending));
    const dw_action *action = transfer->flight->launch->action;
    if (has_secret_url(action))
        hide_host(text, action->http.url);
    if (system_error)
        g_string_append_printf(text, " (%s)", strerrordesc_np(system_error));
    if (ending == CURLE_COULDNT_CONNECT && transfer->refusal)
        g_string_append_printf(text, "; of its other addresses, %s", transfer->refusal);
    if (ending == CURLE_PEER_FAILED_VERIFICATION)
        g_string_append(
            text,
            "; install its CA on this machine, name it with --ca-file, or set \"verify\": false");
    return g_string_free(text, false);
}

static dw_result timeout_result(const dw_transfer *transfer)
{
    dw_result result = DW_RESULT(DW_REASON_TIMEOUT);
    long status = get_number(transfer, CURLINFO_RESPONSE_CODE);
    if (!transfer->was_sent)
        result.error = g_strdup("timed out while looking up the host or connecting to it");
    else if (status == 0)
        result.error = g_strdup("timed out while waiting for the reply");
    else
        result.error = g_strdup_printf("timed out while reading a reply with status %ld", status);
    return result;
}

static dw_result failure_result(const dw_transfer *transfer, CURLcode ending)
{
    int system_error = transfer->was_sent ? 0 : find_system_error(transfer, ending);
    bool is_postponed = dw_is_shortage(system_error);
    dw_result result = DW_RESULT(is_postponed ? DW_REASON_LAUNCH : DW_REASON_NETWORK);
    result.postponed = is_postponed;
    result.error = transfer->got_no_reply
                       ? g_strdup("the receiver closed the connection without a reply")
                       : describe_failure(transfer, ending, system_error);
    return result;
}

static void end_output(const dw_transfer *transfer, bool is_whole)
{
    if (transfer->masker)
        keep(transfer, dw_masker_end(transfer->masker, !is_whole || is_output_cut(transfer)));
}

dw_result dw_transfer_interrupt(dw_transfer *transfer)
{
    end_output(transfer, false);
    return status_decides(transfer, false) ? reply_result(transfer, false)
                                           : DW_RESULT(DW_REASON_INTERRUPTED);
}

dw_result dw_transfer_result(dw_transfer *transfer, CURLcode ending)
{
    bool is_badly_packed = transfer->inflater && !dw_inflater_is_whole(transfer->inflater);
    bool is_whole = ending == CURLE_OK && !is_badly_packed;
    end_output(transfer, is_whole);
    if (transfer->refusal && !transfer->has_open_address && !transfer->was_sent)
        return dw_failure(DW_REASON_DENIED, transfer->refusal);
    /* A receiver may close the connection in place of the blank line after its headers. */
    if (is_whole)
        transfer->status = (int)get_number(transfer, CURLINFO_RESPONSE_CODE);
    if (status_decides(transfer, is_whole))
        return reply_result(transfer, is_whole);
    if (is_badly_packed && ending != CURLE_OPERATION_TIMEDOUT)
        g_strlcpy(transfer->error, "the reply's compressed body broke off or is damaged",
                  sizeof transfer->error);
    return ending == CURLE_OPERATION_TIMEDOUT ? timeout_result(transfer)
                                              : failure_result(transfer, ending);
}
