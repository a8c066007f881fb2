/* What the SQL in db/ needs from a database. That SQL is what SQLite and PostgreSQL have in common;
 * a driver brings the connections. Every failure is DW_UNAVAILABLE; see also DW_STORE_REFUSED. */
#pragma once

#include "scheduler/query.h"
#include "scheduler/store.h"

#include <stdint.h>

/* The most columns that a statement may select. */
#define DW_COLUMNS_MAX 64
/* How many connections a driver lends at once. */
#define DW_READERS (DW_SCANS_MAX + 1)

typedef enum {
    DW_SQL_NULL,
    DW_SQL_INTEGER,
    DW_SQL_TEXT,
    DW_SQL_BYTES,
} dw_value_type;

/* The members that its type does not use are 0 or NULL. Text ends in a NUL. */
typedef struct {
    dw_value_type type;
    int64_t integer;
    const char *data;
    size_t length; /* Of bytes. */
} dw_value;

/* Borrows the row, and may not use the connection. It returns false to get no more rows. */
typedef bool (*dw_row_fn)(const dw_value *row, void *context);

typedef struct {
    /* Its parameters are $1, $2 and so on, in any order. The driver keeps it prepared under its
     * address, so it is a literal or an interned string, unless it `is_passing`. */
    const char *sql;
    bool is_passing;
    const dw_value *values;
    size_t value_count;
    dw_row_fn on_row; /* If NULL, the driver may put it off, and its failure, until the commit. */
    void *context;
    /* The driver may hold it back, and its rows, until a statement that wants rows and cannot
     * wait. */
    bool can_wait;
    /* If set, PostgreSQL's driver may run this once in place of consecutive uses of `sql`, which
     * must not change the same row. db/compose.h makes it. Each parameter is an array with an
     * element for each use, and each row that it selects begins with its use's number, from 1. */
    const char *sql_for_many;
} dw_statement;

/* One thread at a time may use a connection. */
typedef struct dw_connection dw_connection;
struct dw_connection {
    dw_status (*run)(dw_connection *connection, const dw_statement *statement, dw_error *err);
    dw_patience patience; /* Optional, for a borrowed one: it ends a statement that takes long. */
};

typedef struct dw_driver dw_driver;

/* What several nodes on one store need. It goes with a table feed (number, at_ms, entry), and with
 * a begin() that waits until no other node is writing. Only the writer's thread may call. */
typedef struct {
    /* Like begin(), but it waits for nobody, and only reads, from one snapshot. */
    dw_status (*begin_snapshot)(dw_driver *driver, dw_connection **reader, dw_error *err);
    /* In either kind of transaction. Rows that were put off come first. */
    dw_status (*tell_time)(dw_driver *driver, int64_t *now_ms, dw_error *err);
    /* In the write transaction: says whether this node follows the feed though it is no member yet,
     * or asks whether another does. A node that loses its connection no longer follows. The answer
     * may be put off. */
    dw_status (*set_following)(dw_driver *driver, bool is_following, dw_error *err);
    dw_status (*has_follower)(dw_driver *driver, int64_t *has_follower, dw_error *err);
    /* Has the other nodes hear the number, once the transaction has been committed. */
    dw_status (*announce)(dw_driver *driver, int64_t number, dw_error *err);
    /* The highest number heard since the last call, or 0. It does not block. */
    int64_t (*listen)(dw_driver *driver, int *fd);
} dw_sharing;

/* To inject faults, put a driver that forwards to the real one in front of dw_database_new(). */
struct dw_driver {
    /* The one write transaction. After any failure in it, nothing more runs before rollback(). */
    dw_status (*begin)(dw_driver *driver, dw_connection **writer, dw_error *err);
    dw_status (*commit)(dw_driver *driver, dw_error *err);
    void (*rollback)(dw_driver *driver); /* Does nothing outside a transaction. */

    /* Lends a connection that reads one snapshot. Any thread may call, and may block. */
    dw_status (*borrow)(dw_driver *driver, dw_connection **reader, dw_error *err);
    void (*give_back)(dw_driver *driver, dw_connection *reader);

    void (*close)(dw_driver *driver);

    /* See dw_store_room_bytes(). NULL if the database cannot tell. */
    int64_t (*room_bytes)(dw_driver *driver);
    /* Gives a descriptor of a consistent copy. Any thread may call, but only one at a time. */
    dw_status (*copy)(dw_driver *driver, dw_patience patience, int *fd, dw_error *err);
    /* See dw_store_tidy(). NULL if the database does that by itself. */
    int64_t (*tidy)(dw_driver *driver);

    /* In the write transaction: runs a script of db/migrations, but does not set the version. */
    dw_status (*run_migration)(dw_driver *driver, int index, dw_error *err);

    bool is_remote;            /* A statement that wants rows costs a round trip. */
    bool appends_counters;     /* See db/store/counters.h. */
    const dw_sharing *sharing; /* NULL for a store that is one node's alone. */
};
