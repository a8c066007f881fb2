/* An HTTP server on a loopback port. The path says how it answers:
 *   /echo          200, with the request as it arrived for a body
 *   /status/N      N, with a Location and the request's X-Retry-After as Retry-After
 *   /bytes/N       200, with a body of N bytes
 *   /endless       200, with a body that never ends
 *   /half          200, with half of the body that it promised
 *   /drop          by closing the connection
 *   /hang          never */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    char url[32];
    _Atomic int connection_count, request_count;

    int listener;
    pthread_t acceptor;
    GPtrArray *connections;
} receiver;

receiver *receiver_new(void);
void receiver_free(receiver *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(receiver, receiver_free)

/* A socket on a free loopback port, not listening yet. Fills in its "http://HOST:PORT". */
int bind_loopback(char url[static 32]);
