#include "tests/bench/tool.h"

#include <err.h>
#include <stdio.h>

long bench_must(long result, const char *what)
{
    if (result < 0)
        err(1, "cannot %s", what);
    return result;
}

int bench_number(const char *text, int max)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, 1, max, &number, NULL))
        errx(1, "expected a number from 1 to %d, got \"%s\"", max, text);
    return (int)number;
}

void bench_print_seconds_since(int64_t started_mono_us)
{
    printf("%.6f\n", (double)(g_get_monotonic_time() - started_mono_us) / G_USEC_PER_SEC);
}
