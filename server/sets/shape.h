/* What types each place in a set may have. It is drawn from the set's JSON Schema, so that editors
 * and the reader of YAML agree. */
#pragma once

#include <glib.h>

enum {
    DW_TAKES_TEXT = 1,
    DW_TAKES_NUMBER = 2,
    DW_TAKES_BOOL = 4,
    DW_TAKES_LIST = 8,
    DW_TAKES_MAP = 16,
};

typedef struct dw_shape dw_shape;
struct dw_shape {
    unsigned types;     /* 0 for any. */
    GHashTable *fields; /* dw_shape by name. */
    dw_shape *others;   /* Of a list's items and of a map's other values; may be NULL. */
};

/* It is made once, and never freed. Any thread may call. */
const dw_shape *dw_shape_of_set(void);
