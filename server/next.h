/* `duewheel next`. */
#pragma once

#include "server/flags.h"

/* Prints the expression in English, and its next due times; warnings go to stderr. */
DW_CHECKED dw_status dw_show_next(const dw_flags *flags, dw_error *err);
