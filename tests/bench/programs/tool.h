/* What the benchmark's programs share. On any failure they say why and exit with status 1. */
#pragma once

#include <glib.h>
#include <netinet/in.h>
#include <stdint.h>

/* The result of a system call, unless it failed. */
long bench_must(long result, const char *what);
struct sockaddr_in bench_loopback(int port);
/* Listens on a free loopback port, and prints the port. */
int bench_listen(void);
/* A command-line argument as a number from 1 to `max`. */
int bench_number(const char *text, int max);
/* The result of a timed program: the seconds since a g_get_monotonic_time(). */
void bench_print_seconds_since(int64_t started_mono_us);
