/* A store and its queries, over any driver. */
#pragma once

#include "scheduler/query.h"
#include "scheduler/store.h"

typedef struct dw_driver dw_driver;

typedef struct {
    dw_store *store;
    dw_query *query;
    dw_driver *driver;
} dw_database;

/* It takes over the driver. */
dw_database *dw_database_new(dw_driver *driver);

/* No call on the store or the query may be under way. */
void dw_database_close(dw_database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_database, dw_database_close)
