/* One connection to PostgreSQL. Statements go out in a pipeline, so only one that wants its rows at
 * once costs a round trip. Any failure closes the connection, which ends its transaction. */
#pragma once

#include "db/postgres/batch.h"
#include "db/postgres/server.h"

typedef struct {
    dw_connection base;
    dw_pg_server *server;
    int patience_ms; /* For how long the server may be silent. */

    PGconn *handle; /* NULL while it is closed. */
    dw_pg_dial *dial;
    GHashTable *prepared;   /* By the address of the SQL. */
    dw_pg_batch *gathering; /* Not sent yet. */
    GQueue awaited;         /* What has been sent, and is not answered yet. */
    size_t awaited_bytes;
    int64_t planned_at_us;
} dw_pg;

/* It is closed at first. */
dw_pg *dw_pg_new(dw_pg_server *server, int patience_ms);
void dw_pg_free(dw_pg *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_pg, dw_pg_free)

/* Outside a transaction. It also notices, without a round trip, that the server has hung up. */
bool dw_pg_is_open(dw_pg *connection);
/* With `waits_long` it waits for as long as the URL says; else only as long as a request should. */
DW_CHECKED dw_status dw_pg_open(dw_pg *connection, bool waits_long, dw_error *err);
void dw_pg_close(dw_pg *connection);

#define DW_PG_BEGIN_SNAPSHOT "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

/* `sql` is some form of BEGIN, which goes out with whatever follows it. */
DW_CHECKED dw_status dw_pg_begin(dw_pg *connection, const char *sql, dw_error *err);
/* Waits until all that was put off has been done. */
DW_CHECKED dw_status dw_pg_catch_up(dw_pg *connection, dw_error *err);
DW_CHECKED dw_status dw_pg_commit(dw_pg *connection, dw_error *err);
/* Does not wait for the answer. */
void dw_pg_rollback(dw_pg *connection);
