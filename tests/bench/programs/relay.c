/* Carries connections from a free loopback port, which it prints, to another, and holds back what
 * goes there by some microseconds. Like a distance, that lengthens each round trip and limits no
 * flow. It ends when its stdin does. */
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    CHUNK_MAX = 1 << 16
};

typedef struct {
    int64_t due_mono_us;
    size_t length, sent;
    char bytes[];
} chunk;

/* One direction of a connection. */
typedef struct {
    int from_fd, to_fd;
    int delay_us;
    GQueue chunks;
} lane;

/* These two say whether the connection goes on. */
static bool take(lane *self)
{
    char bytes[CHUNK_MAX];
    ssize_t length = read(self->from_fd, bytes, sizeof bytes);
    if (length <= 0)
        return false;
    chunk *next = g_malloc(sizeof *next + length);
    *next = (chunk){ g_get_monotonic_time() + self->delay_us, length, 0 };
    memcpy(next->bytes, bytes, length);
    g_queue_push_tail(&self->chunks, next);
    return true;
}

static bool pass_on(lane *self)
{
    for (chunk *first; (first = g_queue_peek_head(&self->chunks)) &&
                       first->due_mono_us <= g_get_monotonic_time();) {
        ssize_t sent = send(self->to_fd, first->bytes + first->sent, first->length - first->sent,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EAGAIN;
        first->sent += sent;
        if (first->sent == first->length)
            g_free(g_queue_pop_head(&self->chunks));
    }
    return true;
}

static bool carry_some(lane lanes[2])
{
    struct pollfd ends[] = { { lanes[0].from_fd, POLLIN, 0 }, { lanes[1].from_fd, POLLIN, 0 } };
    int64_t wait_us = G_USEC_PER_SEC - 1;
    for (int i = 0; i < 2; i++) {
        const chunk *first = g_queue_peek_head(&lanes[i].chunks);
        int64_t left_us = first ? first->due_mono_us - g_get_monotonic_time() : wait_us;
        if (left_us > 0)
            wait_us = MIN(wait_us, left_us);
        else
            ends[1 - i].events |= POLLOUT;
    }
    bench_must(ppoll(ends, 2, &(struct timespec){ .tv_nsec = wait_us * 1000 }, NULL), "wait");
    for (int i = 0; i < 2; i++)
        if ((ends[i].revents & ~POLLOUT && !take(&lanes[i])) || !pass_on(&lanes[i]))
            return false;
    return true;
}

static void *carry(void *context)
{
    g_autofree lane *lanes = context;
    for (int i = 0; i < 2; i++)
        setsockopt(lanes[i].to_fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    while (carry_some(lanes))
        continue;
    for (int i = 0; i < 2; i++) {
        g_queue_clear_full(&lanes[i].chunks, g_free);
        close(lanes[i].to_fd);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(1, "usage: bench_relay PORT MICROSECONDS");
    struct sockaddr_in address = bench_loopback(bench_number(argv[1], UINT16_MAX));
    int delay_us = bench_number(argv[2], G_USEC_PER_SEC - 1);
    prctl(PR_SET_TIMERSLACK, 1);
    struct pollfd sources[] = { { bench_listen(), POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };
    while (bench_must(poll(sources, 2, -1), "wait") && !sources[1].revents) {
        int near_fd = bench_must(accept(sources[0].fd, NULL, NULL), "accept");
        int far_fd = bench_must(socket(AF_INET, SOCK_STREAM, 0), "open a socket");
        bench_must(connect(far_fd, (struct sockaddr *)&address, sizeof address), "connect");
        lane lanes[] = { { near_fd, far_fd, delay_us, G_QUEUE_INIT },
                         { far_fd, near_fd, 0, G_QUEUE_INIT } };
        g_thread_unref(g_thread_new("carrier", carry, g_memdup2(lanes, sizeof lanes)));
    }
    return 0;
}
