#include "server/next.h"

#include "scheduler/loop/clocks.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/preview.h"
#include "scheduler/time/describe.h"
#include "scheduler/time/instant.h"

#include <stdio.h>

/* By way of the body that /v1/preview takes, so that the two cannot disagree. */
static dw_status read_preview(const dw_flags *flags, dw_preview *preview, dw_error *err)
{
    const dw_zone *zone = NULL;
    DW_TRY(dw_flags_zone(flags, &zone, err));
    g_autoptr(GString) body = g_string_new(NULL);
    dw_json_open_object(body, NULL);
    dw_json_string(body, "cron", flags->operand);
    dw_json_string(body, "dialect", flags->dialect);
    dw_json_string(body, "after", flags->after);
    dw_json_int(body, "count", flags->count);
    dw_json_close_object(body);

    dw_clock *clock = dw_system_clock();
    g_auto(dw_faults) faults = { 0 };
    if (dw_parse_preview(dw_json_body(body->str, body->len), zone, clock->now_ms(clock), preview,
                         &faults, err) == DW_OK)
        return DW_OK;
    const dw_fault *fault = &g_array_index(faults.kept, dw_fault, 0);
    if (!*fault->pointer || g_str_equal(fault->pointer, "/cron"))
        return dw_fail(err, DW_INVALID, "%s", fault->detail);
    return dw_fail(err, DW_INVALID, "--%s: %s", fault->pointer + 1, fault->detail);
}

dw_status dw_show_next(const dw_flags *flags, dw_error *err)
{
    g_auto(dw_preview) preview = { 0 };
    DW_TRY(read_preview(flags, &preview, err));
    g_autofree char *summary = dw_schedule_describe(&preview.schedule);
    puts(summary);

    const dw_zone *zone = dw_schedule_zone(&preview.schedule);
    g_autoptr(GArray) times = dw_preview_times(&preview);
    for (guint i = 0; i < times->len; i++) {
        int64_t at_ms = g_array_index(times, int64_t, i);
        printf("%s  %s\n", dw_instant_format_local(at_ms, zone).text,
               dw_instant_format(at_ms).text);
    }

    g_auto(GStrv) warnings = dw_schedule_warnings(&preview.schedule, preview.after_ms);
    for (char **warning = warnings; *warning; warning++)
        (void)fprintf(stderr, "warning: %s\n", *warning);
    return DW_OK;
}
