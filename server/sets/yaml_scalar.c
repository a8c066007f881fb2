#include "server/sets/yaml_scalar.h"

#include "scheduler/model/json/write.h"
#include "server/sets/shape.h"

#define DIGITS "0123456789"
#define IS_ANY_OF(text, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, text)

bool dw_yaml_is_null(const dw_yaml_node *node)
{
    return node->kind == DW_YAML_SCALAR && node->is_plain &&
           IS_ANY_OF(node->text, "", "~", "null", "Null", "NULL");
}

/* A field that takes only a switch also takes the words of YAML 1.1. */
static bool write_bool(GString *out, const char *text, bool is_for_field)
{
    g_autofree char *lower =
        is_for_field && strlen(text) <= strlen("false") ? g_ascii_strdown(text, -1) : NULL;
    bool is_true =
        lower ? IS_ANY_OF(lower, "true", "yes", "on") : IS_ANY_OF(text, "true", "True", "TRUE");
    bool is_false =
        lower ? IS_ANY_OF(lower, "false", "no", "off") : IS_ANY_OF(text, "false", "False", "FALSE");
    if (is_true || is_false)
        g_string_append(out, is_true ? "true" : "false");
    return is_true || is_false;
}

static bool write_in_other_base(GString *out, const char *text)
{
    guint base = g_str_has_prefix(text, "0x") ? 16 : g_str_has_prefix(text, "0o") ? 8 : 0;
    guint64 number = 0;
    if (!base || !g_ascii_string_to_unsigned(text + 2, base, 0, G_MAXUINT64, &number, NULL))
        return false;
    g_string_append_printf(out, "%" G_GUINT64_FORMAT, number);
    return true;
}

/* It keeps each digit that JSON can have. */
static bool write_number(GString *out, const char *text)
{
    const char *whole = text + (*text == '-' || *text == '+');
    size_t whole_length = strspn(whole, DIGITS);
    const char *fraction = whole + whole_length;
    size_t fraction_length = *fraction == '.' ? 1 + strspn(fraction + 1, DIGITS) : 0;
    const char *exponent = fraction + fraction_length;
    const char *power = *exponent == 'e' || *exponent == 'E'
                            ? exponent + 1 + (exponent[1] == '-' || exponent[1] == '+')
                            : NULL;
    bool ends_well = power ? *power && !power[strspn(power, DIGITS)] : !*exponent;
    if (!ends_well || (whole_length == 0 && fraction_length <= 1))
        return write_in_other_base(out, text);
    size_t zeros = strspn(whole, "0");
    g_string_append_printf(out, "%s%s%.*s%.*s%s%s", *text == '-' ? "-" : "",
                           zeros == whole_length ? "0" : "", (int)(whole_length - zeros),
                           whole + zeros, (int)fraction_length, fraction,
                           fraction_length == 1 ? "0" : "", exponent);
    return true;
}

static bool is_beyond_json(const char *text)
{
    return IS_ANY_OF(text + (*text == '-' || *text == '+'), ".inf", ".Inf", ".INF") ||
           IS_ANY_OF(text, ".nan", ".NaN", ".NAN");
}

bool dw_yaml_write_scalar(GString *out, const dw_yaml_node *node, unsigned types)
{
    /* Quotes make text of it, unless the field takes none. */
    bool may_convert = (node->is_plain || (types && !(types & DW_TAKES_TEXT))) &&
                       strlen(node->text) == node->length;
    if (may_convert && (!types || types & DW_TAKES_BOOL) && write_bool(out, node->text, types))
        return true;
    if (may_convert && (!types || types & DW_TAKES_NUMBER) && write_number(out, node->text))
        return true;
    if (may_convert && !types && is_beyond_json(node->text))
        return false;
    g_autoptr(GString) quoted = g_string_new(NULL);
    dw_json_text(quoted, NULL, node->text, node->length);
    g_string_append_len(out, quoted->str, (gssize)quoted->len);
    return true;
}
