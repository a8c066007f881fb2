/* `duewheel validate`. */
#pragma once

#include "server/flags.h"

/* Prints each job of the file with its schedule, or each fault. */
DW_CHECKED dw_status dw_validate_file(const dw_flags *flags, dw_error *err);
