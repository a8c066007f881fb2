#include "cli/client/times.h"

#include "cli/client/requests.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"
#include "server/values.h"

int64_t dw_instant_at(const json_t *object, const char *name)
{
    const char *text = dw_text_at(object, name);
    int64_t at_ms = 0;
    dw_error ignored;
    return text && dw_instant_parse(text, NULL, &at_ms, &ignored) == DW_OK ? at_ms : DW_UNSET_MS;
}

dw_short_text dw_local_time_at(const json_t *object, const char *name)
{
    dw_short_text shown = { "" };
    int64_t at_ms = dw_instant_at(object, name);
    if (at_ms == DW_UNSET_MS)
        return shown;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(at_ms / DW_SECOND_MS);
    g_autofree char *text = g_date_time_format(time, "%F %T");
    g_strlcpy(shown.text, text, sizeof shown.text);
    return shown;
}

dw_short_text dw_time_taken(const json_t *run_or_attempt)
{
    int64_t start_ms = dw_instant_at(run_or_attempt, "started_at");
    int64_t end_ms = dw_instant_at(run_or_attempt, "finished_at");
    if (start_ms == DW_UNSET_MS || end_ms == DW_UNSET_MS)
        return (dw_short_text){ "" };
    int64_t taken_ms = MAX(0, end_ms - start_ms);
    return dw_duration_format(taken_ms < DW_SECOND_MS ? taken_ms
                                                      : taken_ms - taken_ms % DW_SECOND_MS);
}

static dw_status read_time_of_day(const char *text, const dw_zone *zone, int64_t now_ms,
                                  dw_looking direction, int64_t *at_ms, dw_error *err)
{
    const char *padding = text[1] == ':' ? "0" : "";
    /* Steps of under a day, so that none passes over one that a clock change has shortened. */
    for (int64_t day_ms = now_ms;; day_ms += direction * 12 * DW_HOUR_MS) {
        g_autofree char *whole = g_strdup_printf(
            "%.10sT%s%s", dw_instant_format_local(day_ms, zone).text, padding, text);
        DW_TRY(dw_instant_parse(whole, zone, at_ms, err));
        if (direction == DW_LOOKING_AHEAD ? *at_ms > now_ms : *at_ms <= now_ms)
            return DW_OK;
    }
}

/* Now is the server's, which may have a test clock. */
static dw_status read_time(dw_client *client, const char *text, dw_looking direction,
                           int64_t *at_ms, dw_error *err)
{
    const dw_zone *zone = NULL;
    const char *stated_zone = dw_text_at(client->fields, "timezone");
    DW_TRY(stated_zone ? dw_zone_flag.read(NULL, stated_zone, (void *)&zone, err)
                       : dw_zone_of_machine(&zone, err));
    int64_t duration_ms = 0;
    bool is_duration = dw_duration_parse(text, &duration_ms, err) == DW_OK;
    if (!is_duration && !(zone && g_regex_match_simple("^\\d?\\d:\\d\\d(:\\d\\d)?$", text, 0, 0)))
        return dw_instant_parse(text, zone, at_ms, err);

    g_auto(dw_answer) status = { 0 };
    DW_TRY(dw_ask(client, (dw_question){ .list = "status" }, &status, err));
    int64_t now_ms = MAX(0, dw_instant_at(status.json, "time"));
    *at_ms = CLAMP(now_ms + direction * duration_ms, 0, DW_END_OF_TIME_MS - 1);
    return is_duration ? DW_OK : read_time_of_day(text, zone, now_ms, direction, at_ms, err);
}

dw_status dw_resolve_time(dw_client *client, const char *field, dw_looking direction, dw_error *err)
{
    const char *text = dw_text_at(client->fields, field);
    if (!text)
        return DW_OK;
    int64_t at_ms = 0;
    g_autofree char *flag = g_strconcat("--", field, NULL);
    DW_TRY(dw_value_named(flag, read_time(client, text, direction, &at_ms, err), err));
    json_object_set_new(client->fields, field, json_string(dw_instant_format(at_ms).text));
    return DW_OK;
}

static gboolean put_local_time(const GMatchInfo *match, GString *out, void *context G_GNUC_UNUSED)
{
    g_autofree char *instant = g_match_info_fetch(match, 0);
    json_auto_t *holder = json_pack("{ss}", "at", instant);
    g_string_append(out, dw_local_time_at(holder, "at").text);
    return false;
}

char *dw_with_local_times(const char *sentence)
{
    g_autoptr(GRegex) instant = g_regex_new("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z", 0, 0, NULL);
    return g_regex_replace_eval(instant, sentence ?: "", -1, 0, 0, put_local_time, NULL, NULL);
}
