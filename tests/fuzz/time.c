/* Durations, instants, zones and cron expressions. */
#include "scheduler/time/describe.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"
#include "tests/fuzz/fuzz.h"

static void read_as_duration_or_instant(const char *text, const dw_zone *zone)
{
    dw_error err;
    int64_t value_ms = 0;
    int64_t again_ms = 0;
    if (accepted(dw_duration_parse(text, &value_ms, &err), &err))
        g_assert(dw_duration_parse(dw_duration_format(value_ms).text, &again_ms, &err) == DW_OK &&
                 again_ms == value_ms);
    if (accepted(dw_instant_parse(text, zone, &value_ms, &err), &err))
        g_assert(dw_instant_parse(dw_instant_format(value_ms).text, NULL, &again_ms, &err) ==
                     DW_OK &&
                 again_ms == value_ms);
}

static void read_as_cron(const char *text, dw_dialect dialect, const dw_zone *zone)
{
    g_autoptr(dw_cron) cron = NULL;
    dw_error err;
    if (!accepted(dw_cron_parse(text, dialect, NULL, &cron, &err), &err))
        return;
    dw_schedule schedule = { .kind = DW_SCHEDULE_CRON,
                             .anchor_ms = DW_UNSET_MS,
                             .cron = cron,
                             .zone = dw_cron_prefix_zone(cron) ?: zone,
                             .until_ms = DW_NEVER_MS };
    g_autofree char *summary = dw_schedule_describe(&schedule);
    g_assert(*summary && g_utf8_validate(summary, -1, NULL));
    int64_t next_ms = dw_schedule_next(&schedule, FUZZ_NOW_MS);
    if (next_ms != DW_NEVER_MS)
        g_assert(dw_schedule_previous(&schedule, next_ms + 1) == next_ms &&
                 dw_schedule_previous(&schedule, next_ms) <= FUZZ_NOW_MS &&
                 dw_schedule_count(&schedule, FUZZ_NOW_MS + 1, next_ms) == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    const dw_zone *zone = NULL;
    dw_error err;
    if (!accepted(dw_zone_find(text, &zone, &err), &err))
        g_assert(dw_zone_find("Australia/Lord_Howe", &zone, &err) == DW_OK);
    read_as_duration_or_instant(text, zone);
    for (dw_dialect dialect = DW_DIALECT_UNSTATED; dialect <= DW_DIALECT_AWS; dialect++)
        read_as_cron(text, dialect, zone);
    g_autoptr(dw_exceptions) exceptions = dw_exceptions_new();
    accepted(dw_exceptions_add(exceptions, text, DW_DIALECT_UNSTATED, &err), &err);
    return 0;
}
