/* How the nodes of a store wake each other: NOTIFY, with the number of a commit. */
#pragma once

#include "db/postgres/connection.h"

typedef struct {
    dw_pg *listener; /* It does nothing else, so its socket is readable only when there is word. */
    char name[32];
} dw_pg_channel;

/* Listens, unless it does already, and forgets what it has heard so far. */
DW_CHECKED dw_status dw_pg_channel_tune_in(dw_pg_channel *channel, dw_error *err);
/* As in dw_sharing. */
DW_CHECKED dw_status dw_pg_channel_send(const dw_pg_channel *channel, dw_pg *writer, int64_t number,
                                        dw_error *err);
int64_t dw_pg_channel_receive(dw_pg_channel *channel, int *fd);
