/* Arms COUNT timers at random times within a day, cancels every other one, and lets the rest
 * expire, in the timer wheel or in a binary heap. Prints the seconds of each of the three. */
#include "scheduler/queues/wheel.h"

#include "scheduler/queues/heap.h"
#include "tests/bench/programs/tool.h"

#include <err.h>

typedef struct {
    dw_timer timer;
    dw_heap_node node;
} entry;

/* The wheel, or for NULL the heap. */
typedef struct {
    dw_wheel *wheel;
    dw_heap heap;
} timers;

static int64_t due_of(const dw_heap_node *node)
{
    return DW_OWNER(node, entry, node)->timer.due_at_ms;
}

static bool is_due_before(const dw_heap_node *a, const dw_heap_node *b)
{
    return due_of(a) < due_of(b);
}

static void arm(timers *all, entry *one)
{
    if (all->wheel)
        dw_wheel_arm(all->wheel, &one->timer, one->timer.due_at_ms);
    else
        dw_heap_add(&all->heap, &one->node);
}

static void cancel(timers *all, entry *one)
{
    if (all->wheel)
        dw_wheel_cancel(all->wheel, &one->timer);
    else
        dw_heap_remove(&all->heap, &one->node);
}

/* The due time of the timer that it has taken out, or DW_NEVER_MS. */
static int64_t expire_next(timers *all)
{
    if (!all->wheel) {
        dw_heap_node *first = dw_heap_first(&all->heap);
        if (first)
            dw_heap_remove(&all->heap, first);
        return first ? due_of(first) : DW_NEVER_MS;
    }
    for (int64_t wake_ms; (wake_ms = dw_wheel_next_wake_ms(all->wheel)) != DW_NEVER_MS;) {
        dw_wheel_advance(all->wheel, wake_ms);
        const dw_timer *due = dw_wheel_pop(all->wheel);
        if (due)
            return due->due_at_ms;
    }
    return DW_NEVER_MS;
}

static void expire_all(timers *all, int expected)
{
    int expired = 0;
    for (int64_t last_ms = 0, due_ms; (due_ms = expire_next(all)) != DW_NEVER_MS; expired++) {
        if (due_ms < last_ms)
            errx(1, "a timer expired out of order");
        last_ms = due_ms;
    }
    if (expired != expected)
        errx(1, "%d timers expired, not %d", expired, expected);
}

int main(int argc, char **argv)
{
    if (argc != 3 || !g_strv_contains((const char *[]){ "wheel", "heap", NULL }, argv[1]))
        errx(1, "usage: bench_wheel wheel|heap COUNT");
    int count = bench_number(argv[2], INT_MAX);
    g_autofree entry *entries = g_new0(entry, count);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int i = 0; i < count; i++)
        entries[i].timer.due_at_ms = g_rand_int_range(dice, 1, DW_DAY_MS);
    g_autoptr(dw_wheel) wheel = g_str_equal(argv[1], "wheel") ? dw_wheel_new(0) : NULL;
    timers all = { wheel, { .before = is_due_before } };

    int64_t started_mono_us = g_get_monotonic_time();
    for (int i = 0; i < count; i++)
        arm(&all, &entries[i]);
    bench_print_seconds_since(started_mono_us);

    started_mono_us = g_get_monotonic_time();
    for (int i = 0; i < count; i += 2)
        cancel(&all, &entries[i]);
    bench_print_seconds_since(started_mono_us);

    started_mono_us = g_get_monotonic_time();
    expire_all(&all, count / 2);
    bench_print_seconds_since(started_mono_us);
    dw_heap_clear(&all.heap);
    return 0;
}
