#include "tests/bench/programs/tool.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

long bench_must(long result, const char *what)
{
    if (result < 0)
        err(1, "cannot %s", what);
    return result;
}

struct sockaddr_in bench_loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

int bench_listen(void)
{
    struct sockaddr_in address = bench_loopback(0);
    socklen_t size = sizeof address;
    int fd = bench_must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "open a socket");
    bench_must(bind(fd, (struct sockaddr *)&address, size), "bind");
    bench_must(listen(fd, SOMAXCONN), "listen");
    bench_must(getsockname(fd, (struct sockaddr *)&address, &size), "learn the port");
    dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
    return fd;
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
