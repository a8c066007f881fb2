#include "scheduler/model/json/fields.h"

#include "scheduler/model/json/nearest.h"

#include <string.h>

static bool is_row(const dw_field *field)
{
    return field->name || field->fields;
}

/* NOLINTBEGIN(misc-no-recursion): tables include each other only as deep as they are written. */

/* Adds to `offset` where the field lies in the target. */
static const dw_field *find_field(const dw_field *fields, const char *name, size_t *offset)
{
    for (const dw_field *row = fields; is_row(row); row++) {
        const dw_field *found = NULL;
        if (!row->name)
            found = find_field(row->fields, name, offset);
        else if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
            found = row;
        if (found) {
            *offset += row->offset;
            return found;
        }
    }
    return NULL;
}

static void list_names(const dw_field *fields, GPtrArray *names)
{
    for (const dw_field *row = fields; is_row(row); row++) {
        if (!row->name)
            list_names(row->fields, names);
        else if (row->read != dw_read_ignored)
            g_ptr_array_add(names, (char *)row->name);
    }
}

static void check_required(const dw_place *at, const json_t *object, const dw_field *fields)
{
    for (const dw_field *row = fields; is_row(row); row++) {
        if (!row->name)
            check_required(at, object, row->fields);
        else if (row->required && !json_object_get(object, row->name))
            dw_fault_at(DW_MEMBER(at, row->name), "\"%s\" is required", row->name);
    }
}

/* NOLINTEND(misc-no-recursion) */

static void report_unknown(const dw_place *at, const dw_field *fields)
{
    /* Past a full list, the search for a near name would be wasted. */
    if (at->faults->count >= DW_FAULTS_MAX) {
        dw_fault_at(at, "unknown field");
        return;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    list_names(fields, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *message =
        dw_unknown_name_message("field", at->name, (const char *const *)names->pdata);
    dw_fault_at(at, "%s", message);
}

bool dw_read_fields(const dw_place *at, json_t *object, const dw_field *fields, void *target)
{
    if (!dw_expect_type(at, object, JSON_OBJECT))
        return false;
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (object, next, name, value) {
        size_t offset = 0;
        const dw_field *field = find_field(fields, name, &offset);
        if (!field)
            report_unknown(DW_MEMBER(at, name), fields);
        else if (json_is_null(value) || field->read == dw_read_ignored)
            json_object_del(object, name);
        else
            field->read(DW_MEMBER(at, name), value, field, (char *)target + offset);
    }
    check_required(at, object, fields);
    return true;
}

bool dw_states(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return value && !json_is_null(value) && !json_is_false(value);
}

dw_status dw_read_body_with(dw_json_span body, const dw_verbatim *verbatim, const dw_field *fields,
                            void *target, json_t **tree, dw_faults *faults, dw_error *err)
{
    int64_t since = faults->count;
    if (dw_json_is_blank(body))
        *tree = json_object();
    else
        DW_TRY(dw_json_parse(body, verbatim, tree, faults, err));
    dw_read_fields(DW_ROOT(faults), *tree, fields, target);
    return dw_faults_status(faults, since, err);
}

dw_status dw_read_body(dw_json_span body, const dw_field *fields, void *target, json_t **tree,
                       dw_faults *faults, dw_error *err)
{
    return dw_read_body_with(body, NULL, fields, target, tree, faults, err);
}
