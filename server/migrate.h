/* `duewheel migrate`: copies a store from SQLite to PostgreSQL, or back. */
#pragma once

#include "server/flags.h"

DW_CHECKED dw_status dw_migrate_store(const dw_flags *flags, dw_error *err);
