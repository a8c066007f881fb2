#include "tests/unit/time/support.h"

#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

const dw_zone *zone_named(const char *name)
{
    const dw_zone *zone = NULL;
    dw_error err = { 0 };
    if (name)
        assert_ok(dw_zone_find(name, &zone, &err), err);
    return zone;
}

int64_t instant(const char *text)
{
    int64_t at_ms = 0;
    dw_error err = { 0 };
    assert_ok(dw_instant_parse(text, dw_zone_utc(), &at_ms, &err), err);
    return at_ms;
}

dw_cron *cron_of(const char *text, dw_dialect dialect)
{
    dw_cron *cron = NULL;
    dw_error err = { 0 };
    assert_ok(dw_cron_parse(text, dialect, NULL, &cron, &err), err);
    return cron;
}

dw_exceptions *exceptions_of(const char *texts)
{
    if (!texts)
        return NULL;
    dw_exceptions *exceptions = dw_exceptions_new();
    g_auto(GStrv) parts = g_strsplit(texts, ";", -1);
    dw_error err = { 0 };
    for (char **part = parts; *part; part++)
        assert_ok(dw_exceptions_add(exceptions, *part, DW_DIALECT_UNSTATED, &err), err);
    return exceptions;
}

dw_schedule cron_schedule(const dw_cron *cron, const char *zone)
{
    return (dw_schedule){
        .kind = DW_SCHEDULE_CRON,
        .anchor_ms = DW_UNSET_MS,
        .cron = cron,
        .zone = zone_named(zone),
        .until_ms = DW_NEVER_MS,
    };
}

dw_schedule every_schedule(const char *every, const char *anchor, const char *zone)
{
    dw_schedule schedule = {
        .kind = DW_SCHEDULE_FIXED_RATE,
        .anchor_ms = instant(anchor),
        .zone = zone_named(zone),
        .until_ms = DW_NEVER_MS,
    };
    dw_error err = { 0 };
    assert_ok(dw_duration_parse(every, &schedule.every_ms, &err), err);
    return schedule;
}

void assert_due_times(const dw_schedule *schedule, const char *after, const char *expected)
{
    g_auto(GStrv) times = g_strsplit(expected, " ", -1);
    int64_t last_ms = instant(after);
    for (int index = 0; times[index]; index++) {
        int64_t next_ms = dw_schedule_next(schedule, last_ms);
        if (g_str_equal(times[index], "end")) {
            ck_assert_int_eq(next_ms, DW_NEVER_MS);
            ck_assert_int_eq(dw_schedule_count(schedule, last_ms + 1, DW_NEVER_MS), 0);
            return;
        }
        ck_assert_msg(next_ms == instant(times[index]), "expected %s, got %s", times[index],
                      next_ms == DW_NEVER_MS ? "none" : dw_instant_format(next_ms).text);
        ck_assert(dw_schedule_is_due_at(schedule, next_ms));
        ck_assert(!dw_schedule_is_due_at(schedule, next_ms + 1));
        ck_assert_int_eq(dw_schedule_count(schedule, instant(after) + 1, next_ms), index + 1);
        if (index > 0)
            ck_assert_int_eq(dw_schedule_previous(schedule, next_ms), last_ms);
        last_ms = next_ms;
    }
}

GStrv all_zone_names(void)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents("/usr/share/zoneinfo/tzdata.zi", &text, NULL, NULL));
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line != 'Z' && *line != 'L')
            continue;
        g_auto(GStrv) words = g_strsplit(line, " ", 4);
        g_strv_builder_add(names, words[*line == 'Z' ? 1 : 2]);
    }
    return g_strv_builder_end(names);
}
