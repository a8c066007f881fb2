/* The values that flags and query parameters take. A refusal is DW_INVALID, and its message reads
 * on from the name of the flag or parameter and a colon. */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>

/* true, yes, on or 1, and their opposites, in any letter case. */
DW_CHECKED dw_status dw_value_bool(const char *text, bool *value, dw_error *err);
DW_CHECKED dw_status dw_value_int(const char *text, int min, int max, int *value, dw_error *err);
DW_CHECKED dw_status dw_value_duration(const char *text, int64_t max_ms, int64_t *value_ms,
                                       dw_error *err);
/* The index in `words`, which end in NULL, in any letter case. */
DW_CHECKED dw_status dw_value_word(const char *text, const char *const *words, int *index,
                                   dw_error *err);

/* Passes a status on, and puts the name before the message of a refusal. */
DW_CHECKED dw_status dw_value_named(const char *name, dw_status status, dw_error *err);
