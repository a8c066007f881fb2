#include "tests/bench/programs/connection.h"

#include "tests/bench/programs/tool.h"

#include <err.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

void bench_watch(int epoll_fd, int fd, void *data)
{
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = data };
    bench_must(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event), "watch a descriptor");
}

bench_connection *bench_connection_new(int epoll_fd, int fd)
{
    bench_must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)),
               "set a socket up");
    bench_connection *connection = g_new0(bench_connection, 1);
    connection->fd = fd;
    bench_watch(epoll_fd, fd, connection);
    return connection;
}

void bench_connection_accept_tls(bench_connection *connection,
                                 gnutls_certificate_credentials_t identity)
{
    bench_must(gnutls_init(&connection->tls, GNUTLS_SERVER | GNUTLS_NO_SIGNAL), "start TLS");
    gnutls_set_default_priority(connection->tls);
    gnutls_credentials_set(connection->tls, GNUTLS_CRD_CERTIFICATE, identity);
    gnutls_transport_set_int(connection->tls, connection->fd);
    int result = gnutls_handshake(connection->tls);
    if (result < 0)
        errx(1, "a TLS handshake failed: %s", gnutls_strerror(result));
}

void bench_connection_free(bench_connection *connection)
{
    g_clear_pointer(&connection->tls, gnutls_deinit);
    close(connection->fd);
    g_free(connection);
}

static bool is_whole(const bench_connection *connection)
{
    const char *gap = strstr(connection->message, "\r\n\r\n");
    if (!gap)
        return false;
    const char *declared = bench_connection_header(connection, "Content-Length");
    size_t body_length = declared ? g_ascii_strtoull(declared, NULL, 10) : 0;
    return connection->length + connection->dropped >=
           (size_t)(gap + 4 - connection->message) + body_length;
}

static void drop_body(bench_connection *connection)
{
    const char *gap = strstr(connection->message, "\r\n\r\n");
    if (!gap)
        errx(1, "a message's head is longer than %zu bytes", connection->length);
    size_t head_length = gap + 4 - connection->message;
    connection->dropped += connection->length - head_length;
    connection->length = head_length;
}

bench_progress bench_connection_read(bench_connection *connection)
{
    if (connection->length == sizeof connection->message - 1)
        drop_body(connection);
    size_t room = sizeof connection->message - 1 - connection->length;
    char *end = connection->message + connection->length;
    ssize_t count = connection->tls ? gnutls_record_recv(connection->tls, end, room)
                                    : read(connection->fd, end, room);
    if (count <= 0)
        return BENCH_CLOSED;
    connection->length += count;
    connection->message[connection->length] = '\0';
    if (!is_whole(connection))
        return BENCH_PARTIAL;
    connection->length = connection->dropped = 0;
    return BENCH_WHOLE;
}

/* The socket blocks, so a send is whole or fails. */
void bench_connection_send(const bench_connection *connection, const char *text)
{
    bench_must(connection->tls ? gnutls_record_send(connection->tls, text, strlen(text))
                               : send(connection->fd, text, strlen(text), MSG_NOSIGNAL),
               "send");
}

const char *bench_connection_header(const bench_connection *connection, const char *name)
{
    size_t length = strlen(name);
    for (const char *end = strchr(connection->message, '\n'); end && end[1] != '\r';
         end = strchr(end + 1, '\n')) {
        const char *line = end + 1;
        if (g_ascii_strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " ");
    }
    return NULL;
}
