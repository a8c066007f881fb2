/* What a server can run, and where. One never changes, and threads share it by reference. */
#pragma once

#include "scheduler/model/pool.h"
#include "scheduler/model/spec.h"

typedef struct {
    GHashTable *pools; /* dw_pool by name. */
    bool allow_commands;
    int references;
} dw_catalog;

/* Takes its own reference to each pool in the array. */
dw_catalog *dw_catalog_new(const GPtrArray *pools, bool allow_commands);
/* As it would be once these pools have been put. */
dw_catalog *dw_catalog_with(const dw_catalog *catalog, const GPtrArray *pools);
dw_catalog *dw_catalog_ref(dw_catalog *catalog);
void dw_catalog_unref(dw_catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_catalog, dw_catalog_unref)

/* Sorted. The caller frees the list, and borrows the names. */
GList *dw_catalog_pool_names(const dw_catalog *catalog);

/* The pool that the step names or inherits, if that can run it; else its action's default. */
const dw_pool *dw_catalog_place(const dw_catalog *catalog, const dw_step *step);

/* Whether the step needs --allow-commands in that pool, which may be NULL. */
bool dw_runs_command_on_server(const dw_step *step, const dw_pool *pool);

/* Whether work with this spec may be submitted: DW_FORBIDDEN for a command that is not allowed,
 * DW_INVALID for a pool that is unknown or unfit, DW_CONFLICT for one that is shut down. */
DW_CHECKED dw_status dw_catalog_check(const dw_catalog *catalog, const dw_spec *spec,
                                      dw_error *err);

/* Says that there is no such pool, and which may have been meant. The caller frees it. */
char *dw_catalog_unknown_pool_message(const dw_catalog *catalog, const char *name);
