/* Appends compact JSON to a GString, and puts in the commas. `name` is the member's, or NULL for an
 * array's item or the top value. Invalid UTF-8 is replaced. */
#pragma once

#include "scheduler/model/json/scan.h"

void dw_json_open_object(GString *out, const char *name);
void dw_json_close_object(GString *out);
void dw_json_open_array(GString *out, const char *name);
void dw_json_close_array(GString *out);

void dw_json_null(GString *out, const char *name);
void dw_json_bool(GString *out, const char *name, bool value);
void dw_json_int(GString *out, const char *name, int64_t value);
/* Null unless it applies. */
void dw_json_int_if(GString *out, const char *name, bool applies, int64_t value);
/* The shortest form that reads back the same; null unless it is finite. */
void dw_json_real(GString *out, const char *name, double value);

/* Each of these is null for NULL. */
void dw_json_string(GString *out, const char *name, const char *text);
void dw_json_text(GString *out, const char *name, const char *text, size_t length);
void dw_json_base64(GString *out, const char *name, GBytes *bytes);
/* A list that ends in NULL. */
void dw_json_strings(GString *out, const char *name, const char *const *texts);
/* Text that is JSON already. */
void dw_json_raw(GString *out, const char *name, const char *json);
/* The strings that stand for verbatim values become those values again; `verbatim` may be NULL. */
void dw_json_tree(GString *out, const char *name, const json_t *tree, const dw_verbatim *verbatim);

/* Adds the members of an object, given as compact JSON, to the object that is open. */
void dw_json_members(GString *out, const char *object);

/* Each of these is null for DW_UNSET_MS and DW_NEVER_MS. */
void dw_json_instant(GString *out, const char *name, int64_t at_ms);
void dw_json_duration(GString *out, const char *name, int64_t duration_ms);

/* [{pointer, detail}], each with its `line` and `column` if it has them. */
void dw_json_faults(GString *out, const char *name, const dw_faults *faults);
