#include "scheduler/executor/worker.h"

#include <errno.h>
#include <string.h>

typedef struct {
    dw_thread *thread;
    GPtrArray *arrivals;
    GQueue active;
    dw_watch wake_watch;
    dw_worker_tools tools;
} worker_state;

static bool open_poller(worker_state *worker)
{
    if (!worker->tools.poller)
        worker->tools.poller = dw_poller_new();
    if (worker->tools.poller)
        dw_poller_watch(worker->tools.poller, &worker->wake_watch, EPOLLIN);
    return worker->tools.poller != NULL;
}

static void close_descriptors(worker_state *worker)
{
    dw_close_action_tools(&worker->tools);
    if (worker->tools.poller)
        dw_poller_watch(worker->tools.poller, &worker->wake_watch, 0);
    g_clear_pointer(&worker->tools.poller, dw_poller_free);
}

static void start_flight(worker_state *worker, dw_flight *flight)
{
    dw_flight_begin(flight, &worker->active);
    bool is_new = !flight->launch->is_adopted;
    if (is_new && flight->kill_at_mono_ms != DW_NEVER_MS)
        dw_flight_finish(flight, DW_RESULT(DW_REASON_INTERRUPTED));
    else if (is_new && dw_flight_table_is_past_deadline(flight->table))
        dw_flight_postpone(flight, "this node has not renewed its lease");
    else if (!open_poller(worker))
        dw_flight_postpone(flight, strerrordesc_np(errno));
    else
        dw_start_action(&worker->tools, flight);
}

static void pass_on_interrupts(const worker_state *worker)
{
    for (GList *link = worker->active.head; link;) {
        dw_flight *flight = link->data;
        link = link->next;
        if (flight->kill_at_mono_ms != DW_NEVER_MS)
            flight->on_interrupt(flight->action_state);
    }
}

static void take_work(worker_state *worker)
{
    if (dw_thread_take(worker->thread, worker->arrivals))
        pass_on_interrupts(worker);
    for (unsigned i = 0; i < worker->arrivals->len; i++)
        start_flight(worker, worker->arrivals->pdata[i]);
    g_ptr_array_set_size(worker->arrivals, 0);
}

static void on_wake(dw_watch *watch, G_GNUC_UNUSED uint32_t events)
{
    take_work(watch->owner);
}

void dw_worker_run(dw_thread *thread, void *settings)
{
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
    worker_state worker = {
        .thread = thread,
        .tools.settings = settings,
        .arrivals = arrivals,
        .wake_watch = { .fd = dw_thread_wake_fd(thread), .on_ready = on_wake, .owner = &worker },
    };
    while (dw_thread_await(thread)) {
        if (dw_thread_take_shortage(thread))
            close_descriptors(&worker);
        take_work(&worker);
        while (worker.active.length > 0)
            dw_poller_turn(worker.tools.poller);
    }
    close_descriptors(&worker);
}
