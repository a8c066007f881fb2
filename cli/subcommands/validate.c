/* `duewheel validate`: prints each job of a file with its schedule, or each fault. */
#include "cli/shared_flags.h"
#include "cli/subcommand.h"
#include "scheduler/loop/clocks.h"
#include "scheduler/model/follows.h"
#include "scheduler/time/describe.h"
#include "scheduler/time/duration.h"
#include "server/process/process.h"
#include "server/sets/machine.h"
#include "server/sets/set_file.h"
#include "server/sets/set_paths.h"
#include "server/values.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char *file;
    GPtrArray *pass_env;
    const dw_zone *zone;
    char *format; /* As typed. */
} validate_options;

#define INTO(member) .offset = offsetof(validate_options, member)

static const dw_flag flags[] = {
    { "FILE", NULL, &dw_text_flag, INTO(file), .help = "a file of jobs, or a crontab" },
    { DW_PASS_ENV_FLAG, INTO(pass_env) },
    { DW_TIMEZONE_FLAG, INTO(zone) },
    { "--format", "NAME", &dw_text_flag, INTO(format),
      .help = "yaml, json, crontab or system-crontab (default by the file)" },
};

static dw_status parse(const validate_options *options, dw_set_file *file, dw_error *err)
{
    int format = dw_guess_set_format(file->path, file->body);
    if (options->format)
        DW_TRY(dw_value_named(
            "--format", dw_value_word(options->format, dw_set_format_words, &format, err), err));
    dw_clock *clock = dw_system_clock();
    dw_set_terms terms = { .format = format,
                           .now_ms = clock->now_ms(clock),
                           .machine = dw_this_machine(options->pass_env),
                           .cpus = dw_process_cpus() };
    DW_TRY(dw_choose_zone(options->zone, &terms.zone, err));
    return dw_set_file_parse(file, terms, err);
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

static void print_crontab_line(const dw_submission *job, const char *summary)
{
    const dw_spec *spec = job->spec;
    /* The summary leaves out a zone that does not move the due times, and the jitter. */
    const char *zone = dw_zone_name(dw_schedule_zone(&spec->schedule));
    if (spec->schedule.cron && !strstr(summary, zone) && !g_str_has_suffix(summary, "UTC"))
        printf(" (%s)", zone);
    if (spec->jitter_ms > 0)
        printf(", up to %s later", dw_duration_format(spec->jitter_ms).text);
    printf("  as %s: %s", spec->steps[0].action.command.user ?: "the server's user",
           dw_crontab_job_command(job));
}

static void print_job(const dw_set *set, size_t index)
{
    g_auto(dw_submission) job = dw_set_job(set, index);
    dw_schedule schedule = dw_set_schedule_of(set, &job);
    g_autofree char *summary = dw_describe_timing(job.spec, &schedule);
    printf("%s  %s", job.name, summary);
    if (dw_is_crontab(set->terms.format))
        print_crontab_line(&job, summary);
    putchar('\n');
}

static void print_jobs(const dw_set_file *file)
{
    const dw_set *set = file->set;
    for (guint i = 0; i < set->entries->len; i++) {
        const dw_set_entry *entry = &g_array_index(set->entries, dw_set_entry, i);
        printf("%s/%s\n", dw_section_words[entry->section], entry->name);
    }
    for (guint i = 0; i < set->jobs->len; i++)
        print_job(set, i);
    (void)fflush(stdout);
    dw_error err;
    if (set->has_command && dw_set_file_check_rights(file, set->terms.format, &err) != DW_OK)
        (void)fprintf(stderr, "warning: a server would not read this file: %s\n", err.message);
    for (guint i = 0; i < set->warnings->len; i++)
        (void)fprintf(stderr, "warning: %s\n", (const char *)set->warnings->pdata[i]);
    printf("ok: %u job%s\n", set->jobs->len, set->jobs->len == 1 ? "" : "s");
}

static dw_status run(const void *values, dw_error *err)
{
    const validate_options *options = values;
    g_auto(dw_set_file) file = { 0 };
    DW_TRY(dw_value_named(options->file, dw_set_file_read(&file, options->file, err), err));
    dw_status status = parse(options, &file, err);
    if (file.faults.count > 0)
        return print_faults(&file, err);
    if (status == DW_OK)
        print_jobs(&file);
    return status;
}

const dw_subcommand dw_validate_subcommand = {
    .name = "validate",
    .help = "check a file of jobs or a crontab",
    .flags = { DW_FLAGS(flags, validate_options) },
    .run = run,
};
