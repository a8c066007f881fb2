#include "scheduler/base/log.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

const char *const dw_log_level_words[] = { "debug", "info", "warning", "error", NULL };
const char *const dw_log_format_words[] = { "text", "json", NULL };

static dw_log_format chosen_format = DW_LOG_TEXT;
static dw_log_level least_level = DW_LOG_INFO;

void dw_log_configure(dw_log_format format, dw_log_level least)
{
    chosen_format = format;
    least_level = least;
}

bool dw_log_shows(dw_log_level level)
{
    return level >= least_level;
}

static char *time_now(void)
{
    gint64 now_us = g_get_real_time();
    time_t seconds = now_us / G_USEC_PER_SEC;
    struct tm utc;
    char text[32];
    (void)strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &utc));
    return g_strdup_printf("%s.%03dZ", text, (int)(now_us / 1000 % 1000));
}

static char *as_text(const char *time, dw_log_level level, dw_log_subject subject,
                     const char *message)
{
    GString *line = g_string_new(time);
    g_string_append_printf(line, " %s ", dw_log_level_words[level]);
    if (subject.job)
        g_string_append_printf(line, "job=%s ", subject.job);
    if (subject.run)
        g_string_append_printf(line, "run=%s ", subject.run);
    for (const char *c = message; *c; c++) {
        if (g_ascii_iscntrl(*c))
            g_string_append_printf(line, "\\x%02x", *c);
        else
            g_string_append_c(line, *c);
    }
    return g_string_free(line, false);
}

static char *as_json(const char *time, dw_log_level level, dw_log_subject subject,
                     const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    json_auto_t *line =
        json_pack("{ss ss ss* ss* ss}", "time", time, "level", dw_log_level_words[level], "job",
                  subject.job, "run", subject.run, "message", valid);
    return json_dumps(line, JSON_COMPACT);
}

void dw_log_about(dw_log_subject subject, dw_log_level level, const char *format, ...)
{
    if (!dw_log_shows(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *time = time_now();
    g_autofree char *line =
        (chosen_format == DW_LOG_JSON ? as_json : as_text)(time, level, subject, message);
    /* In one write, so that a line stays whole in a pipe that others share. */
    g_autofree char *ended = g_strconcat(line, "\n", NULL);
    (void)fputs(ended, stderr);
}
