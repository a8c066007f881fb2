/* Sends each line of stdin, `METHOD PATH BODY`, as a request to loopback ports, with the token in
 * DUEWHEEL_TOKEN. Each client waits for its reply before it sends again. Prints the seconds that
 * all took; fails on any reply but 2xx. */
#include "tests/bench/programs/connection.h"
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <stdio.h>
#include <sys/epoll.h>

enum {
    CLIENTS_MAX = 1000,
    PATIENCE_MS = 120000
};

typedef struct {
    GPtrArray *requests;
    unsigned sent, answered;
} workload;

static char *format_request(const char *line, const char *token)
{
    g_auto(GStrv) parts = g_strsplit(line, " ", 3);
    if (g_strv_length(parts) != 3)
        errx(1, "expected METHOD PATH BODY, got \"%s\"", line);
    return g_strdup_printf("%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
                           "Content-Length: %zu\r\n\r\n%s",
                           parts[0], parts[1], token, strlen(parts[2]), parts[2]);
}

static GPtrArray *read_requests(const char *token)
{
    GPtrArray *requests = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        g_ptr_array_add(requests, format_request(line, token));
    return requests;
}

static GPtrArray *connect_clients(int epoll_fd, char **ports, int count)
{
    GPtrArray *clients = g_ptr_array_new_with_free_func((GDestroyNotify)bench_connection_free);
    for (int i = 0; i < count; i++) {
        struct sockaddr_in address =
            bench_loopback(bench_number(ports[i % g_strv_length(ports)], UINT16_MAX));
        int fd = bench_must(socket(AF_INET, SOCK_STREAM, 0), "open a socket");
        bench_must(connect(fd, (struct sockaddr *)&address, sizeof address), "connect");
        g_ptr_array_add(clients, bench_connection_new(epoll_fd, fd));
    }
    return clients;
}

static void send_next(void *client, void *context)
{
    workload *work = context;
    if (work->sent < work->requests->len)
        bench_connection_send(client, work->requests->pdata[work->sent++]);
}

static void read_reply(bench_connection *client, workload *work)
{
    bench_progress progress = bench_connection_read(client);
    if (progress == BENCH_CLOSED)
        errx(1, "the server closed a connection after %u replies", work->answered);
    if (progress == BENCH_PARTIAL)
        return;
    if (!g_str_has_prefix(client->message, "HTTP/1.1 2"))
        errx(1, "the server refused a request:\n%s", client->message);
    work->answered++;
    send_next(client, work);
}

static void await_replies(int epoll_fd, workload *work)
{
    struct epoll_event events[CLIENTS_MAX];
    while (work->answered < work->requests->len) {
        int ready = bench_must(epoll_wait(epoll_fd, events, CLIENTS_MAX, PATIENCE_MS), "wait");
        if (ready == 0)
            errx(1, "the server fell silent after %u replies", work->answered);
        for (int i = 0; i < ready; i++)
            read_reply(events[i].data.ptr, work);
    }
}

int main(int argc, char **argv)
{
    const char *token = g_getenv("DUEWHEEL_TOKEN");
    if (argc < 3 || !token)
        errx(1, "usage: DUEWHEEL_TOKEN=TOKEN bench_load CLIENTS PORT... <REQUESTS");
    g_autoptr(GPtrArray) requests = read_requests(token);
    int epoll_fd = bench_must(epoll_create1(0), "make an epoll");
    g_autoptr(GPtrArray) clients =
        connect_clients(epoll_fd, argv + 2, bench_number(argv[1], CLIENTS_MAX));

    workload work = { .requests = requests };
    int64_t started_mono_us = g_get_monotonic_time();
    g_ptr_array_foreach(clients, send_next, &work);
    await_replies(epoll_fd, &work);
    bench_print_seconds_since(started_mono_us);
    return 0;
}
