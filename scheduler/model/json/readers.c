/* The readers of single values. All have one signature, of which most need only a part. */
#include "scheduler/model/json/fields.h"

#include "scheduler/model/json/nearest.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const type_names[] = {
    [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "text",
    [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
    [JSON_FALSE] = "false",      [JSON_NULL] = "null",
};

static void report_type(const dw_place *at, const json_t *value, const char *wanted)
{
    dw_fault_at(at, "must be %s, not %s", wanted, type_names[json_typeof(value)]);
}

bool dw_expect_type(const dw_place *at, const json_t *value, json_type type)
{
    if (json_typeof(value) == type)
        return true;
    report_type(at, value, type == JSON_STRING ? "text in quotes" : type_names[type]);
    return false;
}

const char *dw_expect_text(const dw_place *at, const json_t *value)
{
    if (!dw_expect_type(at, value, JSON_STRING))
        return NULL;
    const char *text = json_string_value(value);
    if (strlen(text) == json_string_length(value))
        return text;
    dw_fault_at(at, "must not hold a NUL character");
    return NULL;
}

/* Some encoders write every number with a fraction: 5.0 is whole. */
static bool get_whole(const json_t *value, int64_t *number)
{
    double real = json_real_value(value);
    *number = json_integer_value(value);
    if (json_is_real(value) && fabs(real) < 1e18 && real == trunc(real))
        *number = (int64_t)real;
    else if (!json_is_integer(value))
        return false;
    return true;
}

static bool passes(const dw_place *at, dw_status status, const dw_error *err)
{
    if (status != DW_OK)
        dw_fault_at(at, "%s", err->message);
    return status == DW_OK;
}

bool dw_expect_instant(const dw_place *at, const json_t *value, const dw_zone *zone, int64_t *at_ms)
{
    dw_error err;
    int64_t seconds;
    if (get_whole(value, &seconds))
        return passes(at, dw_instant_from_unix(seconds, at_ms, &err), &err);
    if (!json_is_string(value)) {
        dw_fault_at(at, "must be a time such as \"2027-03-28T01:00:00Z\", or whole Unix seconds");
        return false;
    }
    const char *text = dw_expect_text(at, value);
    return text && passes(at, dw_instant_parse(text, zone, at_ms, &err), &err);
}

void dw_read_text(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    const char *text = dw_expect_text(at, value);
    if (!text)
        return;
    int64_t length = field->min || field->max ? g_utf8_strlen(text, -1) : 0;
    if (length == 0 && field->min > 0)
        dw_fault_at(at, "must not be empty");
    else if (length < field->min)
        dw_fault_at(at, "must have at least %" PRId64 " characters", field->min);
    else if (field->max && length > field->max)
        dw_fault_at(at, "must have at most %" PRId64 " characters", field->max);
    else
        *(const char **)out = text;
}

void dw_read_bool(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED, void *out)
{
    if (json_is_boolean(value))
        *(bool *)out = json_is_true(value);
    else
        report_type(at, value, "true or false");
}

static bool expect_whole(const dw_place *at, const json_t *value, int64_t min, int64_t max,
                         int64_t *number)
{
    if (!json_is_number(value))
        report_type(at, value, "a whole number");
    else if (!get_whole(value, number) || *number < min || *number > max)
        dw_fault_at(at, "must be a whole number from %" PRId64 " to %" PRId64, min, max);
    else
        return true;
    return false;
}

void dw_read_int(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    int64_t number;
    if (expect_whole(at, value, field->min, field->max ? field->max : INT_MAX, &number))
        *(int *)out = (int)number;
}

void dw_read_int64(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    int64_t number;
    if (expect_whole(at, value, field->min, field->max ? field->max : INT64_MAX, &number))
        *(int64_t *)out = number;
}

void dw_read_duration(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    if (json_is_number(value)) {
        dw_fault_at(at, "a bare number is ambiguous; give it a unit, as in \"%.15gs\"",
                    fabs(json_number_value(value)));
        return;
    }
    const char *text = dw_expect_text(at, value);
    dw_error err;
    int64_t duration_ms;
    if (!text || !passes(at, dw_duration_parse(text, &duration_ms, &err), &err))
        return;
    if (duration_ms < field->min)
        dw_fault_at(at, "must be at least %s", dw_duration_format(field->min).text);
    else if (field->max && duration_ms > field->max)
        dw_fault_at(at, "must be at most %s", dw_duration_format(field->max).text);
    else
        *(int64_t *)out = duration_ms;
}

void dw_read_instant(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                     void *out)
{
    int64_t at_ms;
    if (dw_expect_instant(at, value, NULL, &at_ms))
        *(int64_t *)out = at_ms;
}

void dw_read_zone(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED, void *out)
{
    const char *name = dw_expect_text(at, value);
    const dw_zone *zone;
    dw_error err;
    if (name && passes(at, dw_zone_find(name, &zone, &err), &err))
        *(const dw_zone **)out = zone;
}

void dw_read_word(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    const char *text = dw_expect_text(at, value);
    if (!text)
        return;
    for (int i = 0; field->words[i]; i++) {
        if (g_ascii_strcasecmp(text, field->words[i]) != 0)
            continue;
        if (strcmp(text, field->words[i]) != 0)
            json_string_set(value, field->words[i]);
        *(int *)out = i;
        return;
    }
    g_autofree char *message = dw_unknown_name_message("value", text, field->words);
    dw_fault_at(at, "%s", message);
}

void dw_read_object(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    dw_read_fields(at, value, field->fields, out);
}

void dw_read_any(const dw_place *at G_GNUC_UNUSED, json_t *value,
                 const dw_field *field G_GNUC_UNUSED, void *out)
{
    *(json_t **)out = value;
}

/* dw_read_fields() knows this one by its address, and drops the field. */
void dw_read_ignored(const dw_place *at G_GNUC_UNUSED, json_t *value G_GNUC_UNUSED,
                     const dw_field *field G_GNUC_UNUSED, void *out G_GNUC_UNUSED)
{
}
