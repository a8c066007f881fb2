/* Answers webhooks on a free loopback port, over TLS if it is given a certificate. It prints the
 * port, and then `complete` once COUNT have arrived. When stdin ends it checks that COUNT came, no
 * job twice for one due time and none early, and prints each one's due time and arrival, in
 * microseconds since the epoch. It never answers a POST to /hang, answers one to /throttle with
 * 429, and counts neither. Requests to /item are a job's items, which their ids tell apart. */
#include "tests/bench/programs/connection.h"
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    EVENTS_MAX = 256
};

/* Kept as text until the end, so that checking delays no delivery. */
typedef struct {
    const char *job, *due;
    int64_t arrived_us;
} delivery;

typedef struct {
    int epoll_fd, listener_fd;
    gnutls_certificate_credentials_t identity; /* NULL for plain HTTP. */
    unsigned expected;
    GPtrArray *senders;
    GArray *deliveries;
    GStringChunk *texts;
} receiver;

static gnutls_certificate_credentials_t load_identity(const char *file)
{
    gnutls_certificate_credentials_t identity = NULL;
    gnutls_certificate_allocate_credentials(&identity);
    if (gnutls_certificate_set_x509_key_file(identity, file, file, GNUTLS_X509_FMT_PEM) < 0)
        errx(1, "%s does not hold a certificate and its key", file);
    return identity;
}

static const char *keep_header(receiver *self, const bench_connection *sender, const char *name)
{
    const char *value = bench_connection_header(sender, name);
    if (!value)
        errx(1, "a request has no %s header:\n%s", name, sender->message);
    return g_string_chunk_insert_len(self->texts, value, (gssize)strcspn(value, "\r"));
}

static void read_request(receiver *self, bench_connection *sender)
{
    bench_progress progress = bench_connection_read(sender);
    if (progress == BENCH_CLOSED)
        g_ptr_array_remove_fast(self->senders, sender);
    if (progress != BENCH_WHOLE || g_str_has_prefix(sender->message, "POST /hang "))
        return;
    if (g_str_has_prefix(sender->message, "POST /throttle ")) {
        bench_connection_send(sender, "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 600\r\n"
                                      "Content-Length: 0\r\n\r\n");
        return;
    }
    delivery arrival = { .arrived_us = g_get_real_time() };
    bool is_item = g_str_has_prefix(sender->message, "POST /item ");
    arrival.job = keep_header(self, sender, is_item ? "webhook-id" : "Duewheel-Job");
    arrival.due = keep_header(self, sender, "Duewheel-Due");
    g_array_append_val(self->deliveries, arrival);
    bench_connection_send(sender, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
    if (self->deliveries->len == self->expected)
        dprintf(STDOUT_FILENO, "complete\n");
}

static void accept_sender(const receiver *self)
{
    int fd = bench_must(accept(self->listener_fd, NULL, NULL), "accept");
    bench_connection *sender = bench_connection_new(self->epoll_fd, fd);
    if (self->identity)
        bench_connection_accept_tls(sender, self->identity);
    g_ptr_array_add(self->senders, sender);
}

static void serve_until_stdin_ends(receiver *self)
{
    bench_watch(self->epoll_fd, self->listener_fd, self);
    bench_watch(self->epoll_fd, STDIN_FILENO, NULL);
    for (;;) {
        struct epoll_event events[EVENTS_MAX];
        int ready = bench_must(epoll_wait(self->epoll_fd, events, EVENTS_MAX, -1), "wait");
        for (int i = 0; i < ready; i++) {
            void *source = events[i].data.ptr;
            if (!source)
                return;
            if (source == self)
                accept_sender(self);
            else
                read_request(self, source);
        }
    }
}

static int64_t due_us_of(const delivery *arrival)
{
    g_autoptr(GDateTime) due = g_date_time_new_from_iso8601(arrival->due, NULL);
    if (!due)
        errx(1, "job %s is due at \"%s\", which is not a time", arrival->job, arrival->due);
    return g_date_time_to_unix(due) * G_USEC_PER_SEC + g_date_time_get_microsecond(due);
}

static void verify_and_print(const receiver *self)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < self->deliveries->len; i++) {
        const delivery *arrival = &g_array_index(self->deliveries, delivery, i);
        int64_t due_us = due_us_of(arrival);
        if (!g_hash_table_add(seen, g_strconcat(arrival->job, " ", arrival->due, NULL)))
            errx(1, "job %s came twice", arrival->job);
        if (arrival->arrived_us < due_us)
            errx(1, "job %s came %" PRId64 " us early", arrival->job, due_us - arrival->arrived_us);
        printf("%" PRId64 " %" PRId64 "\n", due_us, arrival->arrived_us);
    }
    if (self->deliveries->len != self->expected)
        errx(1, "%u jobs came, not %u", self->deliveries->len, self->expected);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3)
        errx(1, "usage: bench_receiver COUNT [CERTIFICATE_AND_KEY]");
    unsigned expected = bench_number(argv[1], INT_MAX);
    g_autoptr(GPtrArray) senders =
        g_ptr_array_new_with_free_func((GDestroyNotify)bench_connection_free);
    g_autoptr(GArray) deliveries = g_array_sized_new(false, false, sizeof(delivery), expected);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 20);
    receiver self = {
        .epoll_fd = bench_must(epoll_create1(0), "make an epoll"),
        .identity = argv[2] ? load_identity(argv[2]) : NULL,
        .listener_fd = bench_listen(),
        .expected = expected,
        .senders = senders,
        .deliveries = deliveries,
        .texts = texts,
    };
    serve_until_stdin_ends(&self);
    verify_and_print(&self);
    g_clear_pointer(&self.identity, gnutls_certificate_free_credentials);
    return 0;
}
