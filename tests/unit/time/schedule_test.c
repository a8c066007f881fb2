#include "tests/unit/time/support.h"

static const struct {
    const char *every;
    const char *anchor;
    const char *zone;
    const char *due;
} grids[] = {
    { "250ms", "2025-03-29T00:00", NULL, "2025-03-29T00:00 2025-03-29T00:00:00.25" },
    { "1d", "2025-03-29T02:30+01", NULL, "2025-03-29T02:30+01 2025-03-30T03:30+02" },
    { "36h", "2025-03-29T00:00", "Europe/Berlin", "2025-03-29T00:00 2025-03-30T12:00" },
    { "1d", "2025-03-29T02:30+01", "Europe/Berlin",
      "2025-03-29T02:30+01 2025-03-30T03:00+02 2025-03-31T02:30+02" },
    { "1w", "2025-10-19T02:30+02", "Europe/Berlin",
      "2025-10-19T02:30+02 2025-10-26T02:30+02 2025-11-02T02:30+01" },
    { "1d", "2025-10-26T02:30+01", "Europe/Berlin", "2025-10-26T02:30+01 2025-10-27T02:30+01" },
    { "1d", "2011-12-29T00:00-10", "Pacific/Apia",
      "2011-12-29T00:00-10 2011-12-31T00:00+14 2012-01-01T00:00+14" },
    { "1d", "2011-12-29T08:00-10", "Pacific/Apia",
      "2011-12-29T08:00-10 2011-12-31T00:00+14 2011-12-31T08:00+14" },
    { "365250d", "2025-01-01T00:00", "Europe/Berlin", "2025-01-01T00:00 end" },
    { "1d", "2999-12-30T12:00", "Europe/Berlin", "2999-12-30T12:00 2999-12-31T12:00 end" },
};

TEST_EACH(a_grid_starts_at_its_anchor, G_N_ELEMENTS(grids))
{
    dw_schedule schedule = every_schedule(grids[_i].every, grids[_i].anchor, grids[_i].zone);
    assert_due_times(&schedule, "2000-01-01T00:00", grids[_i].due);
    ck_assert_int_eq(dw_schedule_previous(&schedule, schedule.anchor_ms), DW_UNSET_MS);
    schedule.kind = DW_SCHEDULE_FIXED_DELAY;
    assert_due_times(&schedule, "2000-01-01T00:00", grids[_i].due);
}
END_TEST

TEST(a_one_shot_is_due_once)
{
    dw_schedule once = { DW_SCHEDULE_ONCE, instant("2027-01-01T00:00"), .until_ms = DW_NEVER_MS };
    assert_due_times(&once, "2000-01-01T00:00", "2027-01-01T00:00 end");
    ck_assert_int_eq(dw_schedule_previous(&once, DW_NEVER_MS), once.anchor_ms);
    ck_assert_int_eq(dw_schedule_previous(&once, once.anchor_ms), DW_UNSET_MS);
}
END_TEST

TEST_EACH(manual_and_on_start_are_never_due, 2)
{
    dw_schedule schedule = { _i ? DW_SCHEDULE_MANUAL : DW_SCHEDULE_ON_START, DW_UNSET_MS,
                             .until_ms = DW_NEVER_MS };
    ck_assert_int_eq(dw_schedule_next(&schedule, DW_UNSET_MS), DW_NEVER_MS);
    ck_assert_int_eq(dw_schedule_previous(&schedule, DW_NEVER_MS), DW_UNSET_MS);
    ck_assert_int_eq(dw_schedule_count(&schedule, DW_UNSET_MS, DW_NEVER_MS), 0);
}
END_TEST

TEST(not_before_and_until_are_both_included)
{
    g_autoptr(dw_cron) cron = cron_of("@hourly", DW_DIALECT_UNSTATED);
    dw_schedule schedule = cron_schedule(cron, "UTC");
    schedule.anchor_ms = instant("2027-01-01T05:00");
    schedule.until_ms = instant("2027-01-01T06:00");
    assert_due_times(&schedule, "2000-01-01T00:00", "2027-01-01T05:00 2027-01-01T06:00 end");
    ck_assert_int_eq(dw_schedule_previous(&schedule, DW_NEVER_MS), schedule.until_ms);
    ck_assert_int_eq(dw_schedule_previous(&schedule, schedule.anchor_ms), DW_UNSET_MS);
}
END_TEST

TEST(cron_spans_1970_to_2199_by_the_local_clock)
{
    g_autoptr(dw_cron) cron = cron_of("* * * * * *", DW_DIALECT_UNSTATED);
    dw_schedule west = cron_schedule(cron, "America/New_York");
    int64_t first_ms = instant("1970-01-01T00:00-05");
    int64_t last_ms = instant("2199-12-31T23:59:59-05");
    ck_assert_int_eq(dw_schedule_next(&west, DW_UNSET_MS), first_ms);
    ck_assert_int_eq(dw_schedule_previous(&west, first_ms), DW_UNSET_MS);
    ck_assert_int_eq(dw_schedule_previous(&west, DW_NEVER_MS), last_ms);
    ck_assert_int_eq(dw_schedule_next(&west, DW_NEVER_MS), DW_NEVER_MS);
    ck_assert_int_eq(dw_schedule_count(&west, DW_UNSET_MS, DW_NEVER_MS),
                     (last_ms - first_ms) / DW_SECOND_MS + 1);
    dw_schedule east = cron_schedule(cron, "Asia/Tokyo");
    ck_assert_int_eq(dw_schedule_next(&east, DW_UNSET_MS), 0);
    ck_assert_int_eq(dw_schedule_previous(&east, 0), DW_UNSET_MS);
}
END_TEST

static const char *const changing_zones[] = { "Europe/Berlin", "America/New_York",
                                              "Australia/Lord_Howe" };

TEST_EACH(a_daily_job_is_due_once_each_day_of_a_year, G_N_ELEMENTS(changing_zones))
{
    g_autoptr(dw_cron) cron = cron_of("30 2 * * *", DW_DIALECT_UNSTATED);
    dw_schedule schedule = cron_schedule(cron, changing_zones[_i]);
    int64_t midnight_wall_ms = instant("2025-01-01T00:00");
    for (int day = 0; day < 365; day++, midnight_wall_ms += DW_DAY_MS) {
        int64_t start_ms = dw_zone_instant(schedule.zone, midnight_wall_ms);
        int64_t end_ms = dw_zone_instant(schedule.zone, midnight_wall_ms + DW_DAY_MS);
        ck_assert_int_eq(dw_schedule_count(&schedule, start_ms, end_ms - 1), 1);
    }
}
END_TEST

/* Around an excepted time of a schedule that is due every 10 ms. */
static const struct {
    const char *except;
    const char *at;
    const char *kept_before;
    const char *kept_after;
} gaps[] = {
    { "2025-12-26; 2025-12-25\r\n;2025-12-26", "2025-12-25T12:00", "2025-12-24T23:59:59.99+01",
      "2025-12-27T00:00+01" },
    { "2025-03-30", "2025-03-30T12:00", "2025-03-29T23:59:59.99+01", "2025-03-31T00:00+02" },
    { "* * * * SAT,SUN", "2025-10-26T12:00", "2025-10-24T23:59:59.99+02", "2025-10-27T00:00+01" },
    { "* 2 * * *", "2025-10-26T02:30+02", "2025-10-26T01:59:59.99+02", "2025-10-26T03:00+01" },
    { "* * * 1-11 *", "2025-06-01T00:00", "2024-12-31T23:59:59.99+01", "2025-12-01T00:00+01" },
    { "5 * * * *", "2025-01-01T00:05:30", "2025-01-01T00:04:59.99", "2025-01-01T00:06" },
    { "7 * * * * *", "2025-01-01T00:00:07.5", "2025-01-01T00:00:06.99", "2025-01-01T00:00:08" },
    { "@daily;2024-12-31", "2025-01-01T00:00+01", "2024-12-30T23:59:59.99+01",
      "2025-01-01T00:01+01" },
};

TEST_EACH(kept_times_lie_on_both_sides_of_an_exception, G_N_ELEMENTS(gaps))
{
    g_autoptr(dw_exceptions) except = exceptions_of(gaps[_i].except);
    dw_schedule schedule = every_schedule("10ms", "2020-01-01T00:00", "Europe/Berlin");
    schedule.except = except;
    int64_t at_ms = instant(gaps[_i].at);
    ck_assert(dw_schedule_is_excepted(&schedule, at_ms));
    ck_assert(dw_schedule_is_due_at(&schedule, at_ms));
    ck_assert_int_eq(dw_schedule_previous_kept(&schedule, at_ms), instant(gaps[_i].kept_before));
    ck_assert_int_eq(dw_schedule_next_kept(&schedule, at_ms), instant(gaps[_i].kept_after));
}
END_TEST

TEST(a_search_through_endless_exceptions_gives_up)
{
    g_autoptr(dw_exceptions) except = exceptions_of("*/2 * * * * *;1/2 * * * * *");
    dw_schedule schedule = every_schedule("10ms", "1970-01-01T00:00", NULL);
    schedule.except = except;
    ck_assert_int_eq(dw_schedule_next_kept(&schedule, instant("2027-01-01T00:00")), DW_NEVER_MS);
    ck_assert_int_eq(dw_schedule_previous_kept(&schedule, instant("2027-01-01T00:00")),
                     DW_UNSET_MS);
}
END_TEST

static const struct {
    const char *text;
    const char *mentions;
} bad_exceptions[] = {
    { "", "not a date" },
    { "2027-02-29", "not a date" },
    { "25.12.2027", "2027-12-25" },
    { "2027-12-25 10:00", "not a date" },
    { "25 December 2027", "not a date" },
    { "* * *", "3 fields" },
    { "* 25 * * *", "hour field" },
    { "TZ=UTC * * * * *", "job's time zone" },
};

TEST_EACH(bad_exceptions_are_refused_by_cause, G_N_ELEMENTS(bad_exceptions))
{
    g_autoptr(dw_exceptions) except = dw_exceptions_new();
    dw_error err = { 0 };
    ck_assert_int_eq(dw_exceptions_add(except, bad_exceptions[_i].text, DW_DIALECT_UNSTATED, &err),
                     DW_INVALID);
    assert_mentions(err.message, bad_exceptions[_i].mentions);
}
END_TEST
