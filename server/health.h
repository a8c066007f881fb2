#pragma once

#include "server/address.h"

/* Asks the server that listens there whether it is alive. */
DW_CHECKED dw_status dw_health_check(dw_address listen, dw_error *err);
