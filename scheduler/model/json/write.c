#include "scheduler/model/json/write.h"

#include "scheduler/model/json/scanner.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#include <math.h>
#include <string.h>

/* Replies are made of many short pieces, for which a call into GLib costs more than the copy. */
static inline void append(GString *out, const char *text, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, text, length);
    out->len += length;
    out->str[out->len] = '\0';
}

static void append_escape(GString *out, char c)
{
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    static const char digits[] = "0123456789abcdef";
    const char *found = memchr(plain, c, sizeof plain - 1);
    if (found)
        append(out, (char[]){ '\\', escaped[found - plain] }, 2);
    else
        append(out, (char[]){ '\\', 'u', '0', '0', digits[c >> 4], digits[c & 15] }, 6);
}

/* Appends a character that is not printable ASCII, and gives the next. */
static const char *append_special(GString *out, const char *at, const char *end)
{
    if ((unsigned char)*at < 0x80) {
        append_escape(out, *at);
        return at + 1;
    }
    if (!g_unichar_validate(g_utf8_get_char_validated(at, end - at))) {
        g_string_append_unichar(out, 0xFFFD);
        return at + 1;
    }
    const char *next = g_utf8_next_char(at);
    append(out, at, next - at);
    return next;
}

static void append_quoted(GString *out, const char *text, size_t length)
{
    g_string_append_c(out, '"');
    for (const char *at = text, *end = text + length; at < end;) {
        const char *start = at;
        at = dw_skip_plain_characters(at, end);
        append(out, start, at - start);
        if (at < end)
            at = append_special(out, at, end);
    }
    g_string_append_c(out, '"');
}

static bool ends_in_value(const GString *out)
{
    char last = out->len > 0 ? out->str[out->len - 1] : ' ';
    return last != '{' && last != '[' && last != ':' && last != ' ' && last != '\n';
}

static void begin_value(GString *out, const char *name)
{
    if (ends_in_value(out))
        g_string_append_c(out, ',');
    if (name) {
        append_quoted(out, name, strlen(name));
        g_string_append_c(out, ':');
    }
}

void dw_json_raw(GString *out, const char *name, const char *json)
{
    begin_value(out, name);
    const char *text = json ? json : "null";
    append(out, text, strlen(text));
}

void dw_json_members(GString *out, const char *object)
{
    size_t length = strlen(object) - strlen("{}");
    if (length == 0)
        return;
    begin_value(out, NULL);
    append(out, object + 1, length);
}

void dw_json_open_object(GString *out, const char *name)
{
    dw_json_raw(out, name, "{");
}

void dw_json_close_object(GString *out)
{
    g_string_append_c(out, '}');
}

void dw_json_open_array(GString *out, const char *name)
{
    dw_json_raw(out, name, "[");
}

void dw_json_close_array(GString *out)
{
    g_string_append_c(out, ']');
}

void dw_json_null(GString *out, const char *name)
{
    dw_json_raw(out, name, NULL);
}

void dw_json_bool(GString *out, const char *name, bool value)
{
    dw_json_raw(out, name, value ? "true" : "false");
}

void dw_json_int(GString *out, const char *name, int64_t value)
{
    char digits[24] = { 0 };
    char *start = &digits[sizeof digits - 1];
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = '0' + rest % 10;
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    dw_json_raw(out, name, start);
}

void dw_json_real(GString *out, const char *name, double value)
{
    if (fabs(value) < 1e15 && value == trunc(value)) {
        dw_json_int(out, name, (int64_t)value);
        return;
    }
    static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], value), NULL) == value)
            break;
    dw_json_raw(out, name, isfinite(value) ? text : NULL);
}

void dw_json_text(GString *out, const char *name, const char *text, size_t length)
{
    if (!text) {
        dw_json_null(out, name);
        return;
    }
    begin_value(out, name);
    append_quoted(out, text, length);
}

void dw_json_string(GString *out, const char *name, const char *text)
{
    dw_json_text(out, name, text, text ? strlen(text) : 0);
}

void dw_json_strings(GString *out, const char *name, const char *const *texts)
{
    if (!texts) {
        dw_json_null(out, name);
        return;
    }
    dw_json_open_array(out, name);
    for (; *texts; texts++)
        dw_json_string(out, NULL, *texts);
    dw_json_close_array(out);
}

/* NOLINTBEGIN(misc-no-recursion): the scanner has limited the depth. */
static void write_child(GString *out, const char *name, const json_t *child,
                        const dw_verbatim *verbatim)
{
    const char *row_name = name ? name : DW_EACH_ITEM;
    const dw_verbatim *row = dw_verbatim_find(verbatim, row_name, strlen(row_name));
    if (row && !row->inside)
        dw_json_raw(out, name, json_string_value(child));
    else
        dw_json_tree(out, name, child, row ? row->inside : NULL);
}

void dw_json_tree(GString *out, const char *name, const json_t *tree, const dw_verbatim *verbatim)
{
    const char *member;
    const json_t *child;
    size_t i;
    switch (tree ? json_typeof(tree) : JSON_NULL) {
    case JSON_OBJECT:
        dw_json_open_object(out, name);
        json_object_foreach ((json_t *)tree, member, child)
            write_child(out, member, child, verbatim);
        dw_json_close_object(out);
        break;
    case JSON_ARRAY:
        dw_json_open_array(out, name);
        json_array_foreach (tree, i, child)
            write_child(out, NULL, child, verbatim);
        dw_json_close_array(out);
        break;
    case JSON_STRING:
        dw_json_text(out, name, json_string_value(tree), json_string_length(tree));
        break;
    case JSON_INTEGER:
        dw_json_int(out, name, json_integer_value(tree));
        break;
    case JSON_REAL:
        dw_json_real(out, name, json_real_value(tree));
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        dw_json_bool(out, name, json_is_true(tree));
        break;
    case JSON_NULL:
        dw_json_null(out, name);
        break;
    }
}
/* NOLINTEND(misc-no-recursion) */

static bool is_stated(int64_t ms)
{
    return ms != DW_UNSET_MS && ms != DW_NEVER_MS;
}

void dw_json_instant(GString *out, const char *name, int64_t at_ms)
{
    if (is_stated(at_ms))
        dw_json_string(out, name, dw_instant_format(at_ms).text);
    else
        dw_json_null(out, name);
}

void dw_json_duration(GString *out, const char *name, int64_t duration_ms)
{
    if (is_stated(duration_ms))
        dw_json_string(out, name, dw_duration_format(duration_ms).text);
    else
        dw_json_null(out, name);
}

void dw_json_int_if(GString *out, const char *name, bool applies, int64_t value)
{
    if (applies)
        dw_json_int(out, name, value);
    else
        dw_json_null(out, name);
}

void dw_json_faults(GString *out, const char *name, const dw_faults *faults)
{
    dw_json_open_array(out, name);
    for (guint i = 0; faults->kept && i < faults->kept->len; i++) {
        const dw_fault *fault = &g_array_index(faults->kept, dw_fault, i);
        dw_json_open_object(out, NULL);
        dw_json_string(out, "pointer", fault->pointer);
        dw_json_string(out, "detail", fault->detail);
        if (fault->line > 0)
            dw_json_int(out, "line", fault->line);
        if (fault->column > 0)
            dw_json_int(out, "column", fault->column);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

void dw_json_base64(GString *out, const char *name, GBytes *bytes)
{
    g_autofree char *text =
        bytes ? g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    dw_json_string(out, name, text);
}
