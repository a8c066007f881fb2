#include "server/values.h"

#include "scheduler/model/json/nearest.h"
#include "scheduler/time/duration.h"

static int find_word(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return i;
    }
    return -1;
}

dw_status dw_value_bool(const char *text, bool *value, dw_error *err)
{
    static const char *const yes[] = { "true", "yes", "on", "1", NULL };
    static const char *const no[] = { "false", "no", "off", "0", NULL };
    bool is_yes = find_word(text, yes) >= 0;
    if (!is_yes && find_word(text, no) < 0)
        return dw_fail(err, DW_INVALID, "must be true or false, not \"%s\"", text);
    *value = is_yes;
    return DW_OK;
}

dw_status dw_value_int(const char *text, int min, int max, int *value, dw_error *err)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, min, max, &number, NULL))
        return dw_fail(err, DW_INVALID, "must be a whole number from %d to %d, not \"%s\"", min,
                       max, text);
    *value = (int)number;
    return DW_OK;
}

dw_status dw_value_duration(const char *text, int64_t max_ms, int64_t *value_ms, dw_error *err)
{
    DW_TRY(dw_duration_parse(text, value_ms, err));
    if (*value_ms > max_ms)
        return dw_fail(err, DW_INVALID, "must be at most %s, not \"%s\"",
                       dw_duration_format(max_ms).text, text);
    return DW_OK;
}

dw_status dw_value_word(const char *text, const char *const *words, int *index, dw_error *err)
{
    *index = find_word(text, words);
    if (*index >= 0)
        return DW_OK;
    g_autofree char *message = dw_unknown_name_message("value", text, words);
    return dw_fail(err, DW_INVALID, "%s", message);
}

dw_status dw_value_named(const char *name, dw_status status, dw_error *err)
{
    if (status != DW_OK)
        dw_error_set(err, status, err->code, NULL, "%s: %s", name, err->message);
    return status;
}
