/* JSON's grammar, for this folder alone. It builds nothing: it only moves over values. */
#pragma once

#include "scheduler/model/json/scan.h"

#include <string.h>

typedef struct {
    const char *start, *end;
} dw_extent;

typedef struct {
    dw_json_span span;
    const char *at, *end;
    int depth;
    size_t spaces;        /* How much white space it has moved over. */
    const char *expected; /* After a failure: what should have stood at `at`. */
} dw_scanner;

dw_scanner dw_scanner_start(dw_json_span span);

/* Moves over white space, and gives the next byte, or -1 at the end. */
int dw_scanner_peek(dw_scanner *scanner);

/* Moves over one member's or item's value. `name` has its quotes, and is empty for an item. */
typedef bool dw_scanner_step(dw_scanner *scanner, dw_extent name, void *context);

/* Each of these is false if the text breaks the grammar. */
bool dw_scanner_value(dw_scanner *scanner);
/* These three start on the opening bracket. The first takes either, and limits the depth. */
bool dw_scanner_container(dw_scanner *scanner, dw_scanner_step *step, void *context);
bool dw_scanner_members(dw_scanner *scanner, dw_scanner_step *step, void *context);
bool dw_scanner_items(dw_scanner *scanner, dw_scanner_step *step, void *context);
bool dw_scanner_end(dw_scanner *scanner);

typedef signed char dw_block __attribute__((vector_size(16)));
typedef uint64_t dw_halves __attribute__((vector_size(16)));

/* Moves over the ASCII characters that stand for themselves in a string. */
static inline const char *dw_skip_plain_characters(const char *at, const char *end)
{
    /* Sixteen at a time, since payloads are long and mostly plain. */
    for (dw_block block; end - at >= 16; at += 16) {
        memcpy(&block, at, sizeof block);
        dw_halves special = (dw_halves)((block < ' ') | (block == '"') | (block == '\\'));
        if (special[0] | special[1])
            break;
    }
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
