#pragma once

#include "scheduler/model/set.h"

/* Writes the set's jobs anew, each with the defaults that it does not state itself, and with the
 * pool of the set's terms. The text of `defaults` may be NULL. */
DW_CHECKED dw_status dw_apply_set_defaults(dw_set *set, dw_json_span defaults, dw_faults *faults,
                                           dw_error *err);
