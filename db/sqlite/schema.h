#pragma once

#include "db/sqlite/connection.h"

/* The write connection to a file that is ours, or new, with its schema brought up to date. It
 * writes nothing to any other. */
DW_CHECKED dw_status dw_sqlite_open_writer(const char *path, dw_sqlite **writer, dw_error *err);
