#include "scheduler/executor/sender.h"

#include "scheduler/executor/guard.h"
#include "scheduler/executor/system.h"

/* A worker that drives one flight at a time keeps connections to so many receivers. */
#define MIN_CONNECTIONS 4
#define MAX_SPARE_TRANSFERS 256

struct dw_sender {
    dw_poller *poller;
    const dw_egress *egress;
    CURLM *multi;
    dw_alarm alarm;
    GPtrArray *spare_transfers;
};

static void land(dw_transfer *transfer, dw_result result)
{
    dw_sender *sender = transfer->sender;
    dw_flight *flight = transfer->flight;
    dw_poller_set_alarm(sender->poller, &transfer->deadline, DW_NEVER_MS);
    curl_multi_remove_handle(sender->multi, transfer->easy);
    dw_transfer_reset(transfer);
    if (sender->spare_transfers->len < MAX_SPARE_TRANSFERS)
        g_ptr_array_add(sender->spare_transfers, transfer);
    else
        dw_transfer_free(transfer);
    dw_flight_land(flight, result);
}

static void drive(dw_sender *sender, curl_socket_t socket, int readiness)
{
    int count = 0;
    curl_multi_socket_action(sender->multi, socket, readiness, &count);
    for (const CURLMsg *done = NULL; (done = curl_multi_info_read(sender->multi, &count));) {
        dw_transfer *transfer = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &transfer);
        land(transfer, dw_transfer_result(transfer, done->data.result));
    }
}

static void on_socket_ready(dw_watch *watch, uint32_t events)
{
    /* Told to read or write a broken socket, libcurl finds the cause and can name it. */
    bool is_broken = events & (EPOLLERR | EPOLLHUP);
    drive(watch->owner, watch->fd,
          (is_broken || events & EPOLLIN ? CURL_CSELECT_IN : 0) |
              (is_broken || events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
}

static void on_alarm(void *sender)
{
    drive(sender, CURL_SOCKET_TIMEOUT, 0);
}

/* CURLOPT_TIMEOUT_MS will not do: among many transfers, libcurl now and then loses one's timer. */
static void on_deadline(void *transfer)
{
    land(transfer, dw_transfer_result(transfer, CURLE_OPERATION_TIMEDOUT));
}

static void on_interrupt(void *transfer)
{
    land(transfer, DW_RESULT(DW_REASON_INTERRUPTED));
}

static int watch_socket(G_GNUC_UNUSED CURL *easy, curl_socket_t socket, int wanted, void *owner,
                        void *assigned)
{
    dw_sender *sender = owner;
    dw_watch *watch = assigned;
    if (wanted == CURL_POLL_REMOVE) {
        if (watch)
            dw_poller_watch(sender->poller, watch, 0);
        g_free(watch);
        return 0;
    }
    if (!watch) {
        watch = g_new(dw_watch, 1);
        *watch = (dw_watch){ .fd = socket, .on_ready = on_socket_ready, .owner = sender };
        curl_multi_assign(sender->multi, socket, watch);
    }
    dw_poller_watch(sender->poller, watch,
                    (wanted & CURL_POLL_IN ? EPOLLIN : 0) |
                        (wanted & CURL_POLL_OUT ? EPOLLOUT : 0));
    return 0;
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
        .alarm = { .on_time = on_alarm, .owner = sender },
        .spare_transfers = g_ptr_array_new_with_free_func((GDestroyNotify)dw_transfer_free),
    };
    curl_multi_setopt(sender->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(sender->multi, CURLMOPT_SOCKETDATA, sender);
    curl_multi_setopt(sender->multi, CURLMOPT_TIMERFUNCTION, set_alarm);
    curl_multi_setopt(sender->multi, CURLMOPT_TIMERDATA, sender);
    return sender;
}

void dw_sender_free(dw_sender *sender)
{
    g_ptr_array_unref(sender->spare_transfers);
    curl_multi_cleanup(sender->multi);
    dw_poller_set_alarm(sender->poller, &sender->alarm, DW_NEVER_MS);
    g_free(sender);
}

void dw_sender_start(dw_sender *sender, dw_flight *flight)
{
    const dw_launch *launch = flight->launch;
    dw_error err;
    if (sender->egress->proxy &&
        dw_guard_check_proxied(sender->egress->net_rules, launch->public_only,
                               launch->action->http.url, &err) != DW_OK) {
        dw_flight_land(flight, dw_denial(err.message));
        return;
    }
    GPtrArray *spares = sender->spare_transfers;
    dw_transfer *transfer = spares->len > 0 ? g_ptr_array_steal_index_fast(spares, spares->len - 1)
                                            : dw_transfer_new(sender, sender->egress);
    dw_transfer_prepare(transfer, flight);
    transfer->deadline = (dw_alarm){ .on_time = on_deadline, .owner = transfer };
    dw_poller_set_alarm(sender->poller, &transfer->deadline, flight->deadline_mono_ms);
    flight->on_interrupt = on_interrupt;
    flight->action_state = transfer;
    long connections = MAX(flight->loop_capacity, MIN_CONNECTIONS);
    curl_multi_setopt(sender->multi, CURLMOPT_MAXCONNECTS, connections);
    CURLMcode added = curl_multi_add_handle(sender->multi, transfer->easy);
    g_assert(added == CURLM_OK);
}
