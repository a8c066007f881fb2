/* The schema, as numbered scripts that serve every database. They are in SQLite's words, which
 * db/postgres/schema.c translates. A store's version counts those that it has had. */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>

extern const char *const dw_migrations[];
extern const int dw_latest_version;

/* Refuses a store that is newer than this program. */
DW_CHECKED dw_status dw_check_version(int64_t version, dw_error *err);
