#include "scheduler/executor/actions.h"

static void start_with_sender(dw_worker_tools *tools, dw_flight *flight,
                              void (*start)(dw_sender *sender, dw_flight *flight))
{
    dw_sender **sender = flight->launch->public_only ? &tools->public_sender : &tools->sender;
    if (!*sender)
        *sender = dw_sender_new(tools->poller, &tools->settings->egress);
    if (*sender)
        start(*sender, flight);
    else
        dw_flight_postpone(flight, "libcurl lacks memory or descriptors");
}

static void start_http(dw_worker_tools *tools, dw_flight *flight)
{
    flight->login_url = flight->launch->action->http.url;
    start_with_sender(tools, flight, dw_sender_start);
}

static void start_mail(dw_worker_tools *tools, dw_flight *flight)
{
    flight->login_url = tools->settings->egress.smtp;
    start_with_sender(tools, flight, dw_sender_start_mail);
}

static void start_command(dw_worker_tools *tools, dw_flight *flight)
{
    dw_command_start(tools->settings->keeper, tools->poller, flight);
}

/* Only external pools run tasks, and they have no workers here. */
static void start_task(dw_worker_tools *tools G_GNUC_UNUSED, dw_flight *flight G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

/* It never enters a queue. */
static void start_heartbeat(dw_worker_tools *tools G_GNUC_UNUSED, dw_flight *flight G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

/* A kind that lacks its function does not compile. */
#define ROW(KIND, word) [DW_ACTION_##KIND] = start_##word,
static void (*const starts[])(dw_worker_tools *tools, dw_flight *flight) = { DW_ACTION_KINDS(ROW) };

void dw_start_action(dw_worker_tools *tools, dw_flight *flight)
{
    starts[flight->launch->action->kind](tools, flight);
}

void dw_close_action_tools(dw_worker_tools *tools)
{
    g_clear_pointer(&tools->sender, dw_sender_free);
    g_clear_pointer(&tools->public_sender, dw_sender_free);
}
