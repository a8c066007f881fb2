#include "server/validate.h"

#include "scheduler/loop/clocks.h"
#include "scheduler/time/describe.h"
#include "server/set_file.h"
#include "server/values.h"

#include <inttypes.h>
#include <stdio.h>

static dw_status parse(const dw_flags *flags, dw_set_file *file, dw_error *err)
{
    bool is_json = g_str_has_suffix(file->path, ".json") || dw_set_looks_like_json(file->body);
    int format = is_json ? DW_SET_JSON : dw_crontab_format_at(file->path);
    if (flags->format)
        DW_TRY(dw_value_named(
            "--format", dw_value_word(flags->format, dw_set_format_words, &format, err), err));
    const dw_zone *zone = NULL;
    DW_TRY(dw_flags_zone(flags, &zone, err));
    dw_clock *clock = dw_system_clock();
    return dw_set_file_parse(file, format, zone, clock->now_ms(clock), err);
}

static dw_status print_faults(const dw_set_file *file, dw_error *err)
{
    for (guint i = 0; i < file->faults.kept->len; i++) {
        g_autofree char *fault = dw_set_file_tell_fault(file, i);
        (void)fprintf(stderr, "%s\n", fault);
    }
    return dw_fail(err, DW_INVALID, "%s has %" PRId64 " fault%s", file->path, file->faults.count,
                   file->faults.count == 1 ? "" : "s");
}

static dw_status print_jobs(dw_set_file *file, dw_error *err)
{
    const dw_set *set = file->set;
    dw_job_context context = dw_set_context(set);
    for (guint i = 0; i < set->jobs->len; i++) {
        g_auto(dw_submission) job = { 0 };
        DW_TRY(dw_parse_job(g_array_index(set->jobs, dw_json_span, i), &context, &job,
                            &file->faults, err));
        g_autofree char *summary = dw_schedule_describe(&job.spec->schedule);
        printf("%s  %s\n", job.name, summary);
    }
    for (guint i = 0; i < set->warnings->len; i++)
        (void)fprintf(stderr, "warning: %s\n", (const char *)set->warnings->pdata[i]);
    printf("ok: %u job%s\n", set->jobs->len, set->jobs->len == 1 ? "" : "s");
    return DW_OK;
}

dw_status dw_validate_file(const dw_flags *flags, dw_error *err)
{
    g_auto(dw_set_file) file = { 0 };
    DW_TRY(dw_value_named(flags->operand, dw_set_file_read(&file, flags->operand, err), err));
    dw_status status = parse(flags, &file, err);
    if (file.faults.count > 0)
        return print_faults(&file, err);
    return status == DW_OK ? print_jobs(&file, err) : status;
}
