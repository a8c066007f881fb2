/* JSON's grammar, for this folder alone. It builds nothing: it only moves over values. */
#pragma once

#include "scheduler/model/json/scan.h"

typedef struct {
    const char *start, *end;
} dw_extent;

typedef struct {
    dw_json_span span;
    const char *at, *end;
    int depth;
    int64_t values; /* Outside verbatim values. */
    GArray *lifted; /* dw_extent for each of the first DW_JSON_VALUES_MAX verbatim ones, or NULL. */
    const char *expected; /* After a failure: what should have stood at `at`. */
} dw_scanner;

dw_scanner dw_scanner_start(dw_json_span span);
void dw_scanner_clear(dw_scanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_scanner, dw_scanner_clear)

/* Moves over white space, and gives the next byte, or -1 at the end. */
int dw_scanner_peek(dw_scanner *scanner);

/* Moves over one member's or item's value. `name` has its quotes, and is empty for an item. */
typedef bool dw_scanner_step(dw_scanner *scanner, dw_extent name, void *context);

/* Each of these is false if the text breaks the grammar. */
bool dw_scanner_value(dw_scanner *scanner, const dw_verbatim *verbatim);
/* These two start on the opening bracket. */
bool dw_scanner_members(dw_scanner *scanner, dw_scanner_step *step, void *context);
bool dw_scanner_items(dw_scanner *scanner, dw_scanner_step *step, void *context);
bool dw_scanner_end(dw_scanner *scanner);

/* Moves over the ASCII characters that stand for themselves in a string. */
static inline const char *dw_skip_plain_characters(const char *at, const char *end)
{
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* A name without its quotes and escapes, or NULL if jansson refuses it. The caller frees it. */
json_t *dw_scanner_decode_name(dw_extent name);

/* The rest of the span, from `at` on. */
dw_json_span dw_span_from(dw_json_span span, const char *at);

/* Each fills the error, lists it, and is DW_MALFORMED. */
dw_status dw_scanner_failure(const dw_scanner *scanner, dw_faults *faults, dw_error *err);
dw_status dw_malformed_at(dw_json_span where, const char *problem, dw_faults *faults,
                          dw_error *err);
