/* The open connections: how many are served, and until when each may take to send its request.
 * For the HTTP thread. */
#pragma once

#include "scheduler/base/units.h"

#include <glib.h>
#include <stdbool.h>

#define DW_REQUEST_TIME_MS (30 * DW_SECOND_MS)

typedef struct dw_connection {
    int fd;
    bool has_seat;        /* It counts towards --max-connections. */
    bool has_unread_body; /* It was answered before its request was whole. */
    int64_t deadline_mono_ms;
    GList link;
} dw_connection;

typedef struct {
    int seats, seats_taken;
    GQueue open;
} dw_connections;

/* The caller owns the connection's memory. */
void dw_connection_open(dw_connections *all, dw_connection *connection, int fd);
void dw_connection_close(dw_connections *all, dw_connection *connection);

/* Gives it a seat if it has none and one is free. Says whether it has one. */
bool dw_connection_seat(dw_connections *all, dw_connection *connection);

/* It is cut off in time_ms, unless this is called again; DW_NEVER_MS for never. */
void dw_connection_allow(dw_connection *connection, int64_t time_ms);

/* Shuts down those that are past their deadline; the HTTP library then closes them. */
void dw_connections_sweep(dw_connections *all);

int64_t dw_mono_ms(void);
