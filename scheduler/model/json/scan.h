/* Reads users' JSON. A scanner of our own builds jansson's tree, so that a hostile body cannot
 * make it large, and a value that has to stay as it was written does. */
#pragma once

#include "scheduler/model/json/faults.h"

#include <jansson.h>

#define DW_JSON_DEPTH_MAX 64
/* In one document, besides what verbatim values hold. */
#define DW_JSON_VALUES_MAX 20000

/* A part of a body, and where in the body it starts. The text is borrowed, and needs no NUL. */
typedef struct {
    const char *text;
    size_t length;
    int line, column;
} dw_json_span;

/* A whole body, less its BOM. `text` may be NULL if `length` is 0. */
dw_json_span dw_json_body(const char *text, size_t length);
bool dw_json_is_blank(dw_json_span span);

/* Where a document's verbatim values lie: a list that ends in { 0 }. */
typedef struct dw_verbatim dw_verbatim;
struct dw_verbatim {
    const char *name; /* A member, or DW_EACH_ITEM of an array. */
    /* NULL: this is the value. In a row without a name: more rows of this same list. */
    const dw_verbatim *inside;
};

#define DW_EACH_ITEM "[]"

/* The row for a member or for DW_EACH_ITEM, or NULL. `list` may be NULL. */
const dw_verbatim *dw_verbatim_find(const dw_verbatim *list, const char *name, size_t length);

/* Parses one value. In the tree, each verbatim value other than null is a string that holds its
 * text as written, less white space; `verbatim` may be NULL. Strings may hold NUL, which the field
 * readers refuse. The caller frees the tree. */
DW_CHECKED dw_status dw_json_parse(dw_json_span span, const dw_verbatim *verbatim, json_t **tree,
                                   dw_faults *faults, dw_error *err);

/* The same with another limit than DW_JSON_VALUES_MAX. */
DW_CHECKED dw_status dw_json_parse_up_to(int values_max, dw_json_span span,
                                         const dw_verbatim *verbatim, json_t **tree,
                                         dw_faults *faults, dw_error *err);

/* The same for text that we stored, which is under no limit of values. NULL if it is damaged. */
json_t *dw_json_load(const char *text, size_t length, const dw_verbatim *verbatim);

/* The reverse of dw_json_base64(). NULL for NULL. */
static inline GBytes *dw_bytes_of_base64(const char *text)
{
    gsize size = 0;
    guchar *bytes = text ? g_base64_decode(text, &size) : NULL;
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}
