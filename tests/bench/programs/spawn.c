/* Runs PROGRAM COUNT times, up to AT_ONCE at a time, and prints the seconds that took. */
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <spawn.h>
#include <sys/wait.h>

static void reap(void)
{
    int status = 0;
    bench_must(wait(&status), "wait for a child");
    if (status != 0)
        errx(1, "a child failed");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(1, "usage: bench_spawn COUNT AT_ONCE PROGRAM");
    int count = bench_number(argv[1], INT_MAX), at_once = bench_number(argv[2], INT_MAX);
    int64_t started_mono_us = g_get_monotonic_time();
    for (int started = 0, ended = 0; ended < count;) {
        if (started < count && started - ended < at_once) {
            int failure = posix_spawn(NULL, argv[3], NULL, NULL, &argv[3], (char *[]){ NULL });
            if (failure)
                errx(1, "cannot start %s: %s", argv[3], g_strerror(failure));
            started++;
        } else {
            reap();
            ended++;
        }
    }
    bench_print_seconds_since(started_mono_us);
    return 0;
}
