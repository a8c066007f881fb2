/* The tables of a store, which lie in the connection's current schema. Both calls are for inside a
 * transaction, and refuse a schema that is another program's or from a newer version. */
#pragma once

#include "db/driver.h"

/* 0 if there are no tables yet. */
DW_CHECKED dw_status dw_pg_recognise(dw_connection *connection, int64_t *version, dw_error *err);
/* The caller holds the turn, so of nodes that start together, one does the work. */
DW_CHECKED dw_status dw_pg_migrate(dw_connection *writer, dw_error *err);
