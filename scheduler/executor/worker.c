#include "scheduler/executor/worker.h"

#include "scheduler/executor/sender.h"

typedef struct {
    dw_thread *thread;
    const dw_workplace *workplace;
    GPtrArray *arrivals;
    GQueue aloft;
    dw_watch wake_watch;
    /* Each holds descriptors, so each is made when it is first needed. */
    dw_poller *poller;
    dw_sender *sender, *public_sender; /* The second is for while the pool is `public_only`. */
} worker_state;

static bool open_poller(worker_state *worker)
{
    if (!worker->poller)
        worker->poller = dw_poller_new();
    if (worker->poller)
        dw_poller_watch(worker->poller, &worker->wake_watch, EPOLLIN);
    return worker->poller != NULL;
}

static void give_back_descriptors(worker_state *worker)
{
    g_clear_pointer(&worker->sender, dw_sender_free);
    g_clear_pointer(&worker->public_sender, dw_sender_free);
    if (worker->poller)
        dw_poller_watch(worker->poller, &worker->wake_watch, 0);
    g_clear_pointer(&worker->poller, dw_poller_free);
}

static void start_action(worker_state *worker, dw_flight *flight)
{
    if (flight->launch->action->kind == DW_ACTION_COMMAND) {
        dw_process_start(&worker->workplace->host, worker->poller, flight);
        return;
    }
    g_assert(flight->launch->action->kind == DW_ACTION_HTTP);
    dw_sender **sender = flight->launch->public_only ? &worker->public_sender : &worker->sender;
    if (!*sender)
        *sender = dw_sender_new(worker->poller, &worker->workplace->egress);
    if (*sender)
        dw_sender_start(*sender, flight);
    else
        dw_flight_postpone(flight, "libcurl lacks memory or descriptors");
}

static void start_flight(worker_state *worker, dw_flight *flight)
{
    dw_flight_begin(flight, &worker->aloft);
    if (flight->kill_at_mono_ms != DW_NEVER_MS)
        dw_flight_land(flight, DW_RESULT(DW_REASON_INTERRUPTED));
    else if (dw_board_is_past_deadline(flight->board))
        dw_flight_postpone(flight, "this node has not renewed its lease");
    else if (!open_poller(worker))
        dw_flight_postpone(flight, strerrordesc_np(errno));
    else
        start_action(worker, flight);
}

static void pass_on_interrupts(const worker_state *worker)
{
    for (GList *link = worker->aloft.head; link;) {
        dw_flight *flight = link->data;
        link = link->next;
        if (flight->kill_at_mono_ms != DW_NEVER_MS)
            flight->on_interrupt(flight->action_state);
    }
}

static void take_news(worker_state *worker)
{
    if (dw_thread_take(worker->thread, worker->arrivals))
        pass_on_interrupts(worker);
    for (unsigned i = 0; i < worker->arrivals->len; i++)
        start_flight(worker, worker->arrivals->pdata[i]);
    g_ptr_array_set_size(worker->arrivals, 0);
}

static void on_wake(dw_watch *watch, G_GNUC_UNUSED uint32_t events)
{
    take_news(watch->owner);
}

void dw_worker_run(dw_thread *thread, void *workplace)
{
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
    worker_state worker = {
        .thread = thread,
        .workplace = workplace,
        .arrivals = arrivals,
        .wake_watch = { .fd = dw_thread_wake_fd(thread), .on_ready = on_wake, .owner = &worker },
    };
    while (dw_thread_await(thread)) {
        if (dw_thread_take_shortage(thread))
            give_back_descriptors(&worker);
        take_news(&worker);
        while (worker.aloft.length > 0)
            dw_poller_turn(worker.poller);
    }
    give_back_descriptors(&worker);
}
