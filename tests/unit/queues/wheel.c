#include "scheduler/queues/wheel.h"
#include "tests/unit/suite.h"

enum {
    TIMERS = 64
};
static const int64_t start_ms = INT64_C(1800000000000);

/* The model is a list of due times, scanned whole. */
typedef struct {
    dw_wheel *wheel;
    GRand *random;
    int64_t now_ms;
    dw_timer timers[TIMERS];
    bool armed[TIMERS];
    int64_t due_at_ms[TIMERS];
} world;

/* A distance of any magnitude; at the ends of the range it wraps around. */
static int64_t random_time(world *w, int bits_max, bool backwards)
{
    uint64_t bits = (uint64_t)g_rand_int(w->random) << 32 | g_rand_int(w->random);
    uint64_t distance = bits >> (63 - g_rand_int_range(w->random, 0, bits_max));
    return (int64_t)((uint64_t)w->now_ms + (backwards ? -distance : distance));
}

static int64_t earliest_ms(const world *w)
{
    int64_t earliest = DW_NEVER_MS;
    for (int i = 0; i < TIMERS; i++)
        if (w->armed[i])
            earliest = MIN(earliest, w->due_at_ms[i]);
    return earliest;
}

static void advance(world *w, int64_t now_ms)
{
    if (now_ms == DW_NEVER_MS)
        return;
    w->now_ms = now_ms;
    dw_wheel_advance(w->wheel, now_ms);
}

static void pop(world *w)
{
    dw_timer *timer = dw_wheel_pop(w->wheel);
    ck_assert_int_eq(timer != NULL, earliest_ms(w) <= w->now_ms);
    if (!timer)
        return;
    ptrdiff_t i = timer - w->timers;
    ck_assert(w->armed[i]);
    ck_assert_int_eq(timer->due_at_ms, w->due_at_ms[i]);
    ck_assert_int_le(timer->due_at_ms, w->now_ms);
    w->armed[i] = false;
}

static void act_at_random(world *w, int bits_max)
{
    int i = g_rand_int_range(w->random, 0, TIMERS);
    int dice = g_rand_int_range(w->random, 0, 100);
    if (dice < 30) {
        w->armed[i] = true;
        w->due_at_ms[i] = random_time(w, bits_max, dice < 4);
        dw_wheel_arm(w->wheel, &w->timers[i], w->due_at_ms[i]);
    } else if (dice < 40) {
        w->armed[i] = false;
        dw_wheel_cancel(w->wheel, &w->timers[i]);
    } else if (dice < 52) {
        advance(w, random_time(w, bits_max, dice < 45));
    } else if (dice < 62) {
        advance(w, dw_wheel_next_wake_ms(w->wheel));
    } else {
        pop(w);
    }
}

static void check_against_model(const world *w)
{
    /* The earliest time cannot tell, since a timer may be armed for DW_NEVER_MS. */
    bool is_empty = true;
    for (int i = 0; i < TIMERS; i++) {
        g_assert(dw_timer_is_armed(&w->timers[i]) == w->armed[i]);
        is_empty = is_empty && !w->armed[i];
    }
    int64_t earliest = earliest_ms(w);
    int64_t wake_ms = dw_wheel_next_wake_ms(w->wheel);
    if (earliest <= w->now_ms)
        ck_assert_int_eq(wake_ms, w->now_ms);
    else if (is_empty)
        ck_assert_int_eq(wake_ms, DW_NEVER_MS);
    else
        ck_assert(w->now_ms < wake_ms && wake_ms <= earliest);
}

TEST_EACH(wheel_agrees_with_a_scan, dw_test_size(16, 400))
{
    const int64_t starts_ms[] = { start_ms, 0, INT64_MIN, INT64_C(1) << 36 };
    const int bits_max[] = { 4, 14, 40, 64 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(dw_wheel) wheel = dw_wheel_new(starts_ms[_i % 4]);
    world w = { .wheel = wheel, .random = random, .now_ms = starts_ms[_i % 4] };
    for (int step = 0; step < 5000; step++) {
        act_at_random(&w, bits_max[_i / 4 % 4]);
        check_against_model(&w);
    }
}
END_TEST

TEST(a_distant_timer_is_reached_to_the_millisecond_in_a_few_wakes)
{
    g_autoptr(dw_wheel) wheel = dw_wheel_new(start_ms);
    dw_timer timer = { 0 };
    dw_wheel_arm(wheel, &timer, DW_END_OF_TIME_MS - 1);
    int64_t now_ms = start_ms;
    for (int wakes = 0; !dw_wheel_pop(wheel); wakes++) {
        ck_assert_int_lt(wakes, 8);
        now_ms = dw_wheel_next_wake_ms(wheel);
        dw_wheel_advance(wheel, now_ms);
    }
    ck_assert_int_eq(now_ms, DW_END_OF_TIME_MS - 1);
    ck_assert_int_eq(dw_wheel_next_wake_ms(wheel), DW_NEVER_MS);
}
END_TEST

TEST(a_step_back_makes_a_due_timer_wait_again)
{
    g_autoptr(dw_wheel) wheel = dw_wheel_new(start_ms);
    dw_timer early = { 0 }, late = { 0 };
    dw_wheel_arm(wheel, &early, start_ms + 10);
    dw_wheel_arm(wheel, &late, start_ms + 11);
    dw_wheel_advance(wheel, start_ms + DW_HOUR_MS);
    dw_wheel_advance(wheel, start_ms + 10);
    ck_assert_ptr_eq(dw_wheel_pop(wheel), &early);
    ck_assert_ptr_null(dw_wheel_pop(wheel));
    dw_wheel_advance(wheel, start_ms + 11);
    ck_assert_ptr_eq(dw_wheel_pop(wheel), &late);
}
END_TEST

TEST(the_ends_of_the_range_are_ordinary_times)
{
    g_autoptr(dw_wheel) wheel = dw_wheel_new(INT64_MIN);
    dw_timer timer = { 0 };
    dw_wheel_arm(wheel, &timer, INT64_MAX);
    dw_wheel_advance(wheel, INT64_MAX - 1);
    ck_assert_ptr_null(dw_wheel_pop(wheel));
    dw_wheel_advance(wheel, INT64_MAX);
    ck_assert_ptr_eq(dw_wheel_pop(wheel), &timer);
}
END_TEST
