#include "scheduler/model/json/rate.h"

#include "scheduler/model/json/write.h"
#include "scheduler/time/duration.h"

#include <inttypes.h>
#include <string.h>

#define COUNT_MAX 1000000
#define PERIOD_MAX_MS DW_WEEK_MS

static bool parse_rate(const char *text, dw_rate *rate)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_signed(g_strstrip(parts[0]), 10, 1, COUNT_MAX, &rate->count, NULL))
        return false;
    const char *unit = g_strstrip(parts[1]);
    g_autofree char *period = g_strconcat(g_ascii_isdigit(*unit) ? "" : "1", unit, NULL);
    dw_error err;
    return dw_duration_parse(period, &rate->period_ms, &err) == DW_OK && rate->period_ms > 0 &&
           rate->period_ms <= PERIOD_MAX_MS;
}

void dw_read_rate(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED, void *out)
{
    const char *text = json_is_string(value) ? dw_expect_text(at, value) : "";
    dw_rate rate;
    if (text && parse_rate(text, &rate))
        *(dw_rate *)out = rate;
    else if (text)
        dw_fault_at(at,
                    "must be 1 to %d starts in a time of up to a week, such as \"100/s\", "
                    "\"30/m\" or \"5/10s\"",
                    COUNT_MAX);
}

void dw_json_rate(GString *out, const char *name, dw_rate rate)
{
    if (rate.count == 0) {
        dw_json_null(out, name);
        return;
    }
    dw_short_text period = dw_duration_format(rate.period_ms);
    bool is_one_unit = period.text[0] == '1' && !strpbrk(period.text + 1, "0123456789");
    g_autofree char *text =
        g_strdup_printf("%" PRId64 "/%s", rate.count, period.text + is_one_unit);
    dw_json_string(out, name, text);
}
