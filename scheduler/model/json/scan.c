#include "scheduler/model/json/scanner.h"

#include <string.h>

#define BOM "\xEF\xBB\xBF"
#define JANSSON_FLAGS (JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL)

dw_json_span dw_json_body(const char *text, size_t length)
{
    size_t bom = length >= strlen(BOM) && memcmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
    return (dw_json_span){ length > 0 ? text + bom : "", length - bom, .line = 1, .column = 1 };
}

bool dw_json_is_blank(dw_json_span span)
{
    dw_scanner scanner = dw_scanner_start(span);
    return dw_scanner_end(&scanner);
}

/* Appends a valid value, less its white space, as a JSON string. */
static void append_quoted(GString *out, dw_extent value)
{
    bool in_string = false, is_escaped = false;
    g_string_append_c(out, '"');
    for (const char *c = value.start; c < value.end; c++) {
        if (!in_string && g_ascii_isspace(*c))
            continue;
        if (*c == '"' || *c == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
        in_string ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
    }
    g_string_append_c(out, '"');
}

/* Appends the text with its verbatim values quoted, but stops once `out` is `length_max` long.
 * Gives the place in the text that it has reached. */
static const char *quote_lifted(const dw_scanner *scanner, GString *out, size_t length_max)
{
    const char *copied = scanner->span.text;
    for (guint i = 0; scanner->lifted && i < scanner->lifted->len; i++) {
        dw_extent value = g_array_index(scanner->lifted, dw_extent, i);
        if (out->len + (value.start - copied) >= length_max)
            break;
        g_string_append_len(out, copied, value.start - copied);
        append_quoted(out, value);
        copied = value.end;
    }
    size_t rest = MIN((size_t)(scanner->end - copied), length_max - MIN(length_max, out->len));
    g_string_append_len(out, copied, (gssize)rest);
    return copied + rest;
}

static json_t *build_tree(const dw_scanner *scanner, json_error_t *error)
{
    if (!scanner->lifted)
        return json_loadb(scanner->span.text, scanner->span.length, JANSSON_FLAGS, error);
    g_autoptr(GString) text = g_string_sized_new(scanner->span.length + scanner->span.length / 4);
    quote_lifted(scanner, text, G_MAXSIZE);
    return json_loadb(text->str, text->len, JANSSON_FLAGS, error);
}

/* What the grammar allows and jansson does not: a name given twice, a number out of range, half of
 * a surrogate pair. */
static dw_status report_refusal(const dw_scanner *scanner, const json_error_t *error,
                                dw_faults *faults, dw_error *err)
{
    g_autoptr(GString) read = g_string_new(NULL);
    const char *at = quote_lifted(scanner, read, MAX(error->position, 1) - 1);
    return dw_malformed_at(dw_span_from(scanner->span, at), error->text, faults, err);
}

dw_status dw_json_parse(dw_json_span span, const dw_verbatim *verbatim, json_t **tree,
                        dw_faults *faults, dw_error *err)
{
    g_auto(dw_scanner) scanner = dw_scanner_start(span);
    if (!dw_scanner_value(&scanner, verbatim) || !dw_scanner_end(&scanner))
        return dw_scanner_failure(&scanner, faults, err);
    if (scanner.values > DW_JSON_VALUES_MAX) {
        dw_error_set(err, DW_TOO_LARGE, NULL, NULL,
                     "this holds more than %d JSON values, besides its payloads",
                     DW_JSON_VALUES_MAX);
        dw_faults_add_error(faults, err, 0, 0);
        return DW_TOO_LARGE;
    }
    json_error_t error;
    *tree = build_tree(&scanner, &error);
    return *tree ? DW_OK : report_refusal(&scanner, &error, faults, err);
}

json_t *dw_json_load(const char *text, size_t length, const dw_verbatim *verbatim)
{
    g_auto(dw_scanner) scanner = dw_scanner_start(dw_json_body(text, length));
    return dw_scanner_value(&scanner, verbatim) ? build_tree(&scanner, NULL) : NULL;
}
