#include "tests/unit/executor/receiver.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    receiver *server;
    int fd;
    pthread_t thread;
} connection;

static long number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

static bool is_whole(const GString *request)
{
    const char *head_end = strstr(request->str, "\r\n\r\n");
    if (!head_end)
        return false;
    g_autofree char *head = g_strndup(request->str, head_end - request->str);
    return request->len >= strlen(head) + 4 + number_after(head, "\r\nContent-Length: ");
}

static bool read_request(int fd, GString *request)
{
    g_string_truncate(request, 0);
    while (!is_whole(request)) {
        char bytes[65536];
        ssize_t length = read(fd, bytes, sizeof bytes);
        if (length <= 0)
            return false;
        g_string_append_len(request, bytes, length);
    }
    return true;
}

static bool send_bytes(int fd, const char *bytes, size_t length)
{
    return send(fd, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

static bool send_text(int fd, const char *text)
{
    return send_bytes(fd, text, strlen(text));
}

static bool reply(int fd, const GString *request, long status, const char *body, size_t length)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "HTTP/1.1 %ld X\r\nContent-Length: %zu\r\nLocation: /echo\r\n", status,
                    length);
    const char *wish = strstr(request->str, "X-Retry-After: ");
    if (wish)
        g_string_append_len(text, wish + 2, strchr(wish, '\n') - wish - 1);
    g_string_append(text, "\r\n");
    if (!g_str_has_prefix(request->str, "HEAD "))
        g_string_append_len(text, body, (gssize)length);
    return send_bytes(fd, text->str, text->len);
}

/* Returns whether the connection stays open. */
static bool answer(int fd, const GString *request)
{
    g_autofree char *line = g_strndup(request->str, strcspn(request->str, "\r"));
    if (strstr(line, "/echo"))
        return reply(fd, request, 200, request->str, request->len);
    if (strstr(line, "/status/"))
        return reply(fd, request, number_after(line, "/status/"), "", 0);
    if (strstr(line, "/bytes/")) {
        g_autofree char *body = g_strnfill(number_after(line, "/bytes/"), 'x');
        return reply(fd, request, 200, body, strlen(body));
    }
    if (strstr(line, "/endless") && send_text(fd, "HTTP/1.1 200 OK\r\n\r\n"))
        while (send_bytes(fd, request->str, request->len))
            continue;
    if (strstr(line, "/half"))
        send_text(fd, "HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf");
    return strstr(line, "/hang") != NULL;
}

static void *serve(void *data)
{
    connection *peer = data;
    g_autoptr(GString) request = g_string_new(NULL);
    while (read_request(peer->fd, request)) {
        peer->server->request_count++;
        if (!answer(peer->fd, request))
            break;
    }
    shutdown(peer->fd, SHUT_RDWR);
    return NULL;
}

static void *accept_all(void *data)
{
    receiver *server = data;
    for (int fd = 0; (fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        connection *peer = g_new(connection, 1);
        *peer = (connection){ .server = server, .fd = fd };
        g_ptr_array_add(server->connections, peer);
        server->connection_count++;
        pthread_create(&peer->thread, NULL, serve, peer);
    }
    return NULL;
}

static void end_connection(void *data)
{
    connection *peer = data;
    shutdown(peer->fd, SHUT_RDWR);
    pthread_join(peer->thread, NULL);
    close(peer->fd);
    g_free(peer);
}

int bind_loopback(char url[static 32])
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof address;
    bool is_bound = bind(fd, (struct sockaddr *)&address, size) == 0 &&
                    getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    g_assert(is_bound);
    g_snprintf(url, 32, "http://127.0.0.1:%d", ntohs(address.sin_port));
    return fd;
}

receiver *receiver_new(void)
{
    receiver *server = g_new0(receiver, 1);
    server->listener = bind_loopback(server->url);
    listen(server->listener, SOMAXCONN);
    server->connections = g_ptr_array_new_with_free_func(end_connection);
    pthread_create(&server->acceptor, NULL, accept_all, server);
    return server;
}

void receiver_free(receiver *server)
{
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->acceptor, NULL);
    close(server->listener);
    g_ptr_array_unref(server->connections);
    g_free(server);
}
