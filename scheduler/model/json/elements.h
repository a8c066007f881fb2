/* Finds the elements of a list that a step with `each` is handed. */
#pragma once

#include "scheduler/base/error.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t offset, length;
} dw_element;

/* Appends a dw_element for each element of a JSON array, or for each line that is not blank. Blank
 * text has none. DW_TOO_LARGE past `limit` of them, and DW_MALFORMED if it is no array. */
DW_CHECKED dw_status dw_find_elements(GBytes *list, bool by_lines, unsigned limit, GArray *elements,
                                      dw_error *err);
