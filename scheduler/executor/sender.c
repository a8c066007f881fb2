#include "scheduler/executor/sender.h"

#include "scheduler/base/system.h"
#include "scheduler/executor/guard.h"
#include "scheduler/executor/smtp.h"
#include "scheduler/executor/sockets.h"

/* A worker that drives one flight at a time keeps connections to so many receivers. */
#define MIN_CONNECTIONS 4
#define MAX_SPARE_TRANSFERS 256

struct dw_sender {
    dw_poller *poller;
    const dw_egress *egress;
    CURLM *multi;
    dw_sockets *sockets;
    dw_alarm alarm;
    GPtrArray *spare_transfers;
};

static void finish(dw_transfer *transfer, dw_result result)
{
    dw_sender *sender = transfer->sender;
    dw_flight *flight = transfer->flight;
    dw_poller_set_alarm(sender->poller, &transfer->deadline, DW_NEVER_MS);
    curl_multi_remove_handle(sender->multi, transfer->easy);
    bool is_reusable = !transfer->is_mail;
    dw_transfer_reset(transfer);
    if (is_reusable && sender->spare_transfers->len < MAX_SPARE_TRANSFERS)
        g_ptr_array_add(sender->spare_transfers, transfer);
    else
        dw_transfer_free(transfer);
    dw_flight_finish(flight, result);
}

static dw_result result_of(dw_transfer *transfer, CURLcode ending)
{
    return transfer->is_mail ? dw_smtp_result(transfer, ending)
                             : dw_transfer_result(transfer, ending);
}

static void drive(void *owner, curl_socket_t socket, int readiness)
{
    dw_sender *sender = owner;
    int count = 0;
    curl_multi_socket_action(sender->multi, socket, readiness, &count);
    for (const CURLMsg *done = NULL; (done = curl_multi_info_read(sender->multi, &count));) {
        dw_transfer *transfer = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(transfer, result_of(transfer, done->data.result));
    }
}

static void on_alarm(void *sender)
{
    drive(sender, CURL_SOCKET_TIMEOUT, 0);
}

/* CURLOPT_TIMEOUT_MS will not do: among many transfers, libcurl now and then loses one's timer. */
static void on_deadline(void *transfer)
{
    finish(transfer, result_of(transfer, CURLE_OPERATION_TIMEDOUT));
}

static void on_interrupt(void *transfer)
{
    finish(transfer, dw_transfer_interrupt(transfer));
}

static int set_alarm(G_GNUC_UNUSED CURLM *multi, long timeout_ms, void *owner)
{
    dw_sender *sender = owner;
    /* The clock rounds down, and an alarm that rings early is a wasted wake-up. */
    int64_t at_mono_ms = dw_mono_ms() + (timeout_ms > 0 ? timeout_ms + 1 : 0);
    dw_poller_set_alarm(sender->poller, &sender->alarm, timeout_ms < 0 ? DW_NEVER_MS : at_mono_ms);
    return 0;
}

dw_sender *dw_sender_new(dw_poller *poller, const dw_egress *egress)
{
    CURLM *multi = curl_multi_init();
    if (!multi)
        return NULL;
    dw_sender *sender = g_new(dw_sender, 1);
    *sender = (dw_sender){
        .poller = poller,
        .egress = egress,
        .multi = multi,
        .sockets = dw_sockets_new(poller, multi, drive, sender),
        .alarm = { .on_time = on_alarm, .owner = sender },
        .spare_transfers = g_ptr_array_new_with_free_func((GDestroyNotify)dw_transfer_free),
    };
    curl_multi_setopt(sender->multi, CURLMOPT_TIMERFUNCTION, set_alarm);
    curl_multi_setopt(sender->multi, CURLMOPT_TIMERDATA, sender);
    return sender;
}

void dw_sender_free(dw_sender *sender)
{
    g_ptr_array_unref(sender->spare_transfers);
    curl_multi_cleanup(sender->multi);
    dw_sockets_free(sender->sockets);
    dw_poller_set_alarm(sender->poller, &sender->alarm, DW_NEVER_MS);
    g_free(sender);
}

static dw_transfer *take_transfer(dw_sender *sender)
{
    GPtrArray *spares = sender->spare_transfers;
    if (spares->len > 0)
        return g_ptr_array_steal_index_fast(spares, spares->len - 1);
    dw_transfer *transfer = dw_transfer_new(sender, sender->egress);
    dw_sockets_adopt(sender->sockets, transfer->easy);
    return transfer;
}

static void begin(dw_transfer *transfer)
{
    dw_sender *sender = transfer->sender;
    dw_flight *flight = transfer->flight;
    transfer->deadline = (dw_alarm){ .on_time = on_deadline, .owner = transfer };
    dw_poller_set_alarm(sender->poller, &transfer->deadline, flight->deadline_mono_ms);
    flight->on_interrupt = on_interrupt;
    flight->action_state = transfer;
    long connections = MAX(flight->loop_capacity, MIN_CONNECTIONS);
    curl_multi_setopt(sender->multi, CURLMOPT_MAXCONNECTS, connections);
    CURLMcode added = curl_multi_add_handle(sender->multi, transfer->easy);
    g_assert(added == CURLM_OK);
}

void dw_sender_start(dw_sender *sender, dw_flight *flight)
{
    const dw_launch *launch = flight->launch;
    dw_error err;
    if (sender->egress->proxy &&
        dw_guard_check_proxied(sender->egress->net_rules, launch->public_only,
                               launch->action->http.url, &err) != DW_OK) {
        dw_flight_finish(flight, dw_failure(DW_REASON_DENIED, err.message));
        return;
    }
    dw_transfer *transfer = take_transfer(sender);
    dw_transfer_prepare(transfer, flight);
    begin(transfer);
}

void dw_sender_start_mail(dw_sender *sender, dw_flight *flight)
{
    dw_transfer *transfer = take_transfer(sender);
    dw_error err;
    if (dw_smtp_prepare(transfer, flight, &err) == DW_OK) {
        begin(transfer);
        return;
    }
    dw_result result = dw_launch_failure(err.message, false);
    result.is_final = err.status == DW_INVALID;
    dw_transfer_reset(transfer);
    dw_transfer_free(transfer);
    dw_flight_finish(flight, result);
}
