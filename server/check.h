/* `duewheel check`. */
#pragma once

#include "server/flags.h"

/* Prints what it finds in the stopped store at --data, and fails if that is any fault. */
DW_CHECKED dw_status dw_check_store(const dw_flags *flags, dw_error *err);
