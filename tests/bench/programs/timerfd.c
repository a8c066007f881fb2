/* Sleeps on a timerfd until each of COUNT milliseconds in a row, and prints how many microseconds
 * late it woke for each: what the kernel alone gives. */
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/timerfd.h>
#include <unistd.h>

static int64_t sleep_until(int fd, int64_t due_us)
{
    struct itimerspec due = { .it_value = { due_us / G_USEC_PER_SEC,
                                            due_us % G_USEC_PER_SEC * 1000 } };
    uint64_t expirations = 0;
    bench_must(timerfd_settime(fd, TFD_TIMER_ABSTIME, &due, NULL), "set the timer");
    bench_must(read(fd, &expirations, sizeof expirations), "wait for the timer");
    return g_get_real_time() - due_us;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(1, "usage: bench_timerfd COUNT");
    int count = bench_number(argv[1], INT_MAX);
    int fd = bench_must(timerfd_create(CLOCK_REALTIME, 0), "make a timer");
    int64_t due_us = g_get_real_time();
    for (int i = 0; i < count; i++) {
        due_us += G_TIME_SPAN_MILLISECOND;
        printf("%" PRId64 "\n", sleep_until(fd, due_us));
    }
    return 0;
}
