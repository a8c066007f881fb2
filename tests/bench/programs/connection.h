/* Just enough HTTP/1.1 to cost little beside the server under test: a kept-alive loopback
 * connection with one message under way at a time, framed by Content-Length. */
#pragma once

#include <gnutls/gnutls.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int fd;
    gnutls_session_t tls; /* NULL for plain HTTP. */
    size_t length;
    size_t dropped;      /* Of a body that does not fit. */
    char message[16384]; /* Ends with a NUL. */
} bench_connection;

typedef enum {
    BENCH_PARTIAL,
    BENCH_WHOLE, /* The message stays until the next read. */
    BENCH_CLOSED,
} bench_progress;

/* Has epoll report `data` whenever the descriptor can be read. */
void bench_watch(int epoll_fd, int fd, void *data);

/* Takes over the socket, and has epoll report the connection. */
bench_connection *bench_connection_new(int epoll_fd, int fd);
/* Answers the handshake of a client that has just connected; it blocks. */
void bench_connection_accept_tls(bench_connection *connection,
                                 gnutls_certificate_credentials_t identity);
void bench_connection_free(bench_connection *connection);
/* Reads once. */
bench_progress bench_connection_read(bench_connection *connection);
void bench_connection_send(const bench_connection *connection, const char *text);
/* Where a header's value starts in the message, or NULL. It ends at a CR. */
const char *bench_connection_header(const bench_connection *connection, const char *name);
