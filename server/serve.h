/* `duewheel serve`: puts the parts of the service together, and takes them apart again. */
#pragma once

#include "server/flags.h"

/* Returns once a signal has stopped it, or if it cannot start. */
DW_CHECKED dw_status dw_serve(const dw_flags *flags, dw_error *err);
