#include "server/http/connections.h"

#include <sys/socket.h>

/* One without a seat is there only to be told so, and must not crowd out the next. */
#define STANDING_TIME_MS (2 * DW_SECOND_MS)

int64_t dw_mono_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

void dw_connection_open(dw_connections *all, dw_connection *connection, int fd)
{
    *connection = (dw_connection){ .fd = fd, .link.data = connection };
    g_queue_push_tail_link(&all->open, &connection->link);
    dw_connection_seat(all, connection);
    dw_connection_allow(connection, DW_REQUEST_TIME_MS);
}

void dw_connection_close(dw_connections *all, dw_connection *connection)
{
    all->seats_taken -= connection->has_seat;
    g_queue_unlink(&all->open, &connection->link);
}

bool dw_connection_seat(dw_connections *all, dw_connection *connection)
{
    if (!connection->has_seat && all->seats_taken < all->seats) {
        connection->has_seat = true;
        all->seats_taken++;
    }
    return connection->has_seat;
}

void dw_connection_allow(dw_connection *connection, int64_t time_ms)
{
    if (!connection->has_seat)
        time_ms = STANDING_TIME_MS;
    connection->deadline_mono_ms = time_ms == DW_NEVER_MS ? DW_NEVER_MS : dw_mono_ms() + time_ms;
}

void dw_connections_sweep(dw_connections *all)
{
    int64_t now_mono_ms = dw_mono_ms();
    for (GList *link = all->open.head; link; link = link->next) {
        const dw_connection *connection = link->data;
        if (connection->deadline_mono_ms <= now_mono_ms)
            shutdown(connection->fd, SHUT_RDWR);
    }
}
