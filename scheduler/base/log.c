#include "scheduler/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static const char *const level_names[] = { "info", "warning", "error" };

static void append_time(GString *line)
{
    gint64 now_us = g_get_real_time();
    time_t seconds = now_us / G_USEC_PER_SEC;
    struct tm utc;
    char text[32];
    (void)strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &utc));
    g_string_append_printf(line, "%s.%03dZ", text, (int)(now_us / 1000 % 1000));
}

void dw_log(dw_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = g_string_new(NULL);
    append_time(line);
    g_string_append_printf(line, " %s ", level_names[level]);
    for (const char *c = message; *c; c++) {
        if (g_ascii_iscntrl(*c))
            g_string_append_printf(line, "\\x%02x", *c);
        else
            g_string_append_c(line, *c);
    }
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}
