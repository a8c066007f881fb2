/* One SQLite connection, with its prepared statements. */
#pragma once

#include "db/driver.h"

#include <sqlite3.h>

#define DW_DAMAGED_FILE                                                                            \
    "the store's file is damaged; restore it from a backup, or move it away to start with no jobs"

typedef struct {
    dw_connection base;
    sqlite3 *handle;
    GHashTable *prepared; /* sqlite3_stmt, by the address of its SQL. */
} dw_sqlite;

/* `flags` are sqlite3_open_v2()'s. It reads nothing yet. */
DW_CHECKED dw_status dw_sqlite_connect(const char *path, int flags, dw_sqlite **connection,
                                       dw_error *err);
void dw_sqlite_disconnect(dw_sqlite *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_sqlite, dw_sqlite_disconnect)

/* Runs any number of statements, once. */
DW_CHECKED dw_status dw_sqlite_script(dw_sqlite *connection, const char *script, dw_error *err);

/* Ends the transaction, unless there is none or a failure has ended it. */
void dw_sqlite_rollback(dw_sqlite *connection);

/* Folds as much of the log into the file as no reader needs. */
DW_CHECKED dw_status dw_sqlite_checkpoint(dw_sqlite *writer, dw_error *err);
