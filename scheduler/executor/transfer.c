#include "scheduler/executor/transfer.h"

#include "scheduler/executor/guard.h"
#include "scheduler/executor/system.h"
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

/* After a refusal, libcurl goes on to the host's next address. */
static curl_socket_t open_socket(void *owner, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *address)
{
    dw_transfer *transfer = owner;
    if (!passes_guard(transfer, &address->addr))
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
    transfer->was_sent = true;
    return CURL_PREREQFUNC_OK;
}

static void keep(const dw_transfer *transfer, dw_masked piece)
{
    if (piece.length > 0)
        dw_capture_append(&transfer->flight->output, piece.bytes, piece.length);
}

/* Taking less than is offered ends the transfer. */
static size_t keep_reply(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *owner)
{
    dw_transfer *transfer = owner;
    size_t taken = MIN(length, MAX_REPLY_SIZE - transfer->reply_length);
    keep(transfer, dw_masker_pass(transfer->masker, bytes, taken));
    transfer->reply_length += taken;
    transfer->reply_was_cut = taken < length;
    return taken;
}

static void set_callbacks(CURL *easy, dw_transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, note_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static void set_policy(CURL *easy, const char *proxy)
{
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* With a connection for each request, no attempt shares the fate of another. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise ending a transfer blocks the loop until its name look-up returns. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* A CA path turns the CA cache off, and each connection would read the bundle again. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, NULL);
    /* Left unset, each of these is taken from the environment. */
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
}

dw_transfer *dw_transfer_new(struct dw_sender *sender, const dw_egress *egress)
{
    dw_transfer *transfer = g_new(dw_transfer, 1);
    *transfer = (dw_transfer){ .easy = curl_easy_init(), .sender = sender, .egress = egress };
    g_assert(transfer->easy);
    set_callbacks(transfer->easy, transfer);
    set_policy(transfer->easy, egress->proxy);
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
    transfer->masker = dw_masker_new(launch->masked);

    set_url(easy, http->url);
    set_method_and_body(easy, &webhook);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, webhook.headers);
    /* libcurl shares this time out among the host's addresses. */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(launch->timeout_ms, INT_MAX));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, http->verify ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, http->verify ? 2L : 0L);
    /* libcurl sends a request again if a connection that it reused dies before the reply. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)launch->at_most_once);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)launch->at_most_once);
}

void dw_transfer_reset(dw_transfer *transfer)
{
    curl_slist_free_all(transfer->headers);
    dw_masker_free(transfer->masker);
    g_free(transfer->refusal);
    *transfer = (dw_transfer){ .easy = transfer->easy,
                               .sender = transfer->sender,
                               .egress = transfer->egress };
}

static long get_number(const dw_transfer *transfer, CURLINFO info)
{
    long number = 0;
    curl_easy_getinfo(transfer->easy, info, &number);
    return number;
}

static int64_t get_retry_after_ms(const dw_transfer *transfer)
{
    struct curl_header *header = NULL;
    if (curl_easy_header(transfer->easy, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return DW_UNSET_MS;
    return dw_webhook_retry_after_ms(header->value, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
}

static dw_result reply_result(const dw_transfer *transfer)
{
    int status = (int)get_number(transfer, CURLINFO_RESPONSE_CODE);
    dw_result result = DW_RESULT(status / 100 == 2 ? DW_REASON_SUCCEEDED : DW_REASON_STATUS);
    result.code = status;
    if (result.outcome == DW_REASON_STATUS)
        result.retry_after_ms = get_retry_after_ms(transfer);
    if (status / 100 == 3)
        result.error = g_strdup("redirects are not followed: give the job the final URL");
    if (transfer->flight->launch->wants_handover) {
        result.handover = dw_capture_read_all(&transfer->flight->output);
        result.handover_was_cut = transfer->reply_was_cut;
    }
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

static char *describe_failure(const dw_transfer *transfer, CURLcode ending, int system_error)
{
    GString *text = g_string_new(*transfer->error ? transfer->error : curl_easy_strerror(ending));
    if (system_error)
        g_string_append_printf(text, " (%s)", strerrordesc_np(system_error));
    if (ending == CURLE_COULDNT_CONNECT && transfer->refusal)
        g_string_append_printf(text, "; of its other addresses, %s", transfer->refusal);
    if (ending == CURLE_PEER_FAILED_VERIFICATION)
        g_string_append(text, "; install its CA on this machine, or set \"verify\": false");
    g_autofree char *raw = g_string_free(text, false);
    return g_utf8_make_valid(raw, -1);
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
    result.error = describe_failure(transfer, ending, system_error);
    return result;
}

dw_result dw_transfer_result(dw_transfer *transfer, CURLcode ending)
{
    keep(transfer, dw_masker_end(transfer->masker, ending != CURLE_OK));
    if (transfer->refusal && !transfer->has_open_address && !transfer->was_sent)
        return dw_denial(transfer->refusal);
    if (ending == CURLE_OK || transfer->reply_was_cut)
        return reply_result(transfer);
    return ending == CURLE_OPERATION_TIMEDOUT ? timeout_result(transfer)
                                              : failure_result(transfer, ending);
}
