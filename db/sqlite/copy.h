/* A consistent copy of a database that is being written. */
#pragma once

#include "scheduler/query.h"

/* Gives a descriptor of the copy, which lies beside the database and no longer has a name. */
DW_CHECKED dw_status dw_sqlite_copy(const char *path, dw_patience patience, int *fd, dw_error *err);

/* Removes what a process that died in dw_sqlite_copy() has left. */
void dw_sqlite_discard_copy(const char *path);
