/* Reads an object into a struct by a table, with a row for each field:
 *
 *     static const dw_field fields[] = {
 *         { "name", dw_read_text, DW_INTO(token, name), .min = 1, .max = 200, .required = true },
 *         { "role", dw_read_word, DW_INTO(token, role), .words = role_words },
 *         { 0 },
 *     };
 *
 * A field that is absent, null or at fault leaves its member alone, so set the defaults first. */
#pragma once

#include "scheduler/model/json/scan.h"
#include "scheduler/time/zone.h"

typedef struct dw_field dw_field;
typedef void dw_reader(const dw_place *at, json_t *value, const dw_field *field, void *out);

struct dw_field {
    const char *name;
    dw_reader *read;
    size_t offset;
    int64_t min, max;         /* A `max` of 0 is no limit. */
    const char *const *words; /* Ends in NULL. */
    /* For dw_read_object. In a row without a name: more fields of this same object. */
    const dw_field *fields;
    bool required;
};

#define DW_INTO(type, member) .offset = offsetof(type, member)

/* Each reader, and the type of its member. Pointers are borrowed from the tree. */
dw_reader dw_read_text;     /* const char *; min and max count characters. */
dw_reader dw_read_bool;     /* bool */
dw_reader dw_read_int;      /* int */
dw_reader dw_read_int64;    /* int64_t */
dw_reader dw_read_duration; /* int64_t */
dw_reader dw_read_instant;  /* int64_t; it needs an offset. */
dw_reader dw_read_zone;     /* const dw_zone * */
dw_reader dw_read_word;     /* An enum: the index in `words`, in any letter case. */
dw_reader dw_read_object;   /* The struct that `fields` describes. */
dw_reader dw_read_any;      /* json_t *, for the caller to look into. */
dw_reader dw_read_ignored;  /* None: it is read-only. */

/* Also tidies the object: drops nulls and read-only fields, and spells words as their lists do.
 * False, after a fault, if it is no object. */
bool dw_read_fields(const dw_place *at, json_t *object, const dw_field *fields, void *target);

/* For readers of one's own. After a fault, each gives NULL or false. */
const char *dw_expect_text(const dw_place *at, const json_t *value);
bool dw_expect_type(const dw_place *at, const json_t *value, json_type type);
/* `zone` may be NULL. */
bool dw_expect_instant(const dw_place *at, const json_t *value, const dw_zone *zone,
                       int64_t *at_ms);

/* Whether the object has the member, and it is neither null nor false. */
bool dw_states(const json_t *object, const char *name);

/* Parses a body, which may be blank for {}, and reads its fields. The target borrows from `*tree`,
 * which the caller frees whatever the status: hold it in a json_auto_t. */
DW_CHECKED dw_status dw_read_body(dw_json_span body, const dw_field *fields, void *target,
                                  json_t **tree, dw_faults *faults, dw_error *err);
/* The same for a body with verbatim values, which dw_read_text() then reads as their JSON. */
DW_CHECKED dw_status dw_read_body_with(dw_json_span body, const dw_verbatim *verbatim,
                                       const dw_field *fields, void *target, json_t **tree,
                                       dw_faults *faults, dw_error *err);
