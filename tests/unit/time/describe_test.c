#include "scheduler/time/describe.h"

#include "tests/unit/time/support.h"

static void assert_summary(const dw_schedule *schedule, const char *expected)
{
    g_autofree char *summary = dw_schedule_describe(schedule);
    ck_assert_str_eq(summary, expected);
}

static const struct {
    const char *cron;
    const char *summary;
} crons[] = {
    { "* * * * * *", "Every second" },
    { "*/5 * * * * *", "Every 5 seconds" },
    { "20 * * * * *", "At second 20 of every minute" },
    { "*/10 0,30 * * * *", "Every 10 seconds during minutes 0 and 30 of every hour" },
    { "20 */15 * * * *", "At second 20 of minutes 0, 15, 30 and 45 of every hour" },
    { "*/5 30 1 * * *", "Every 5 seconds from 01:30:00 to 01:30:55, UTC" },
    { "*/30 30 1 * * *", "At 01:30:00 and 01:30:30 every day, UTC" },
    { "* * 9-17 * * *", "Every second from 09:00:00 to 17:59:59, UTC" },
    { "* * * * *", "Every minute" },
    { "0,20,40 * * * *", "Every 20 minutes" },
    { "*/7 * * * *", "At minutes 0, 7, 14 and so on to 56 of every hour" },
    { "1-4,9 * * * *", "At minutes 1 to 4 and 9 of every hour" },
    { "*/15 9-17 * * 1-5", "Every 15 minutes from 09:00 to 17:45 on weekdays, UTC" },
    { "*/5 22-5 * * *", "Every 5 minutes from 22:00 to 05:55, UTC" },
    { "*/10 8-11,14-17 * * *",
      "Every 10 minutes from 08:00 to 11:50 and from 14:00 to 17:50, UTC" },
    { "* */6 * * *", "Every minute during hours 0, 6, 12 and 18, UTC" },
    { "0-30 9 * * *", "Every minute from 09:00 to 09:30, UTC" },
    { "5,35 8-18 * * *", "At minutes 5 and 35 of the hour, from 08:05 to 18:35, UTC" },
    { "@hourly", "Every hour" },
    { "17 * * * *", "At minute 17 of every hour" },
    { "30 8-18 * * *", "Every hour from 08:30 to 18:30, UTC" },
    { "10 */3 * * *", "Every 3 hours from 00:10 to 21:10, UTC" },
    { "0 8-11,14-17 * * *", "Every hour from 08:00 to 11:00 and from 14:00 to 17:00, UTC" },
    { "5 1,8-17 * * *", "At minute 5 of hours 1 and 8 to 17, UTC" },
    { "0 9,17 * * SAT,SUN", "At 09:00 and 17:00 on weekends, UTC" },
    { "0 9 * * 0,1,3", "At 09:00 on Sundays, Mondays and Wednesdays, UTC" },
    { "0 9 * * 1-4", "At 09:00 on Monday to Thursday, UTC" },
    { "0 9 * NOV-FEB *", "At 09:00 every day in November to February, UTC" },
    { "0 9 2,13,22,23 * *", "At 09:00 on the 2nd, 13th, 22nd and 23rd of the month, UTC" },
    { "0 9 1 */3 *", "At 09:00 on the 1st of January, April, July and October, UTC" },
    { "0 9 2/2 * *", "At 09:00 on the even days of the month, UTC" },
    { "0 9 L-2,L * *", "At 09:00 on the 3rd-to-last day and the last day of the month, UTC" },
    { "0 9 11W,LW 6 *",
      "At 09:00 on the weekday nearest the 11th and the last weekday of June, UTC" },
    { "0 9 * * TUE#2,FRIL",
      "At 09:00 on the second Tuesday and the last Friday of the month, UTC" },
    { "0 9 13 * FRI", "At 09:00 on the 13th of the month and also on Fridays, UTC" },
    { "0 9 */2 * MON", "At 09:00 on the odd days of the month, but only on Mondays, UTC" },
    { "0 9 1-31 * MON", "At 09:00 every day, UTC" },
    { "0 0 9 24 12 * 2027,2030", "At 09:00 on the 24th of December in 2027 and 2030, UTC" },
};

TEST_EACH(cron_reads_as_english, G_N_ELEMENTS(crons))
{
    g_autoptr(dw_cron) cron = cron_of(crons[_i].cron, DW_DIALECT_UNSTATED);
    dw_schedule schedule = cron_schedule(cron, "Etc/UTC");
    assert_summary(&schedule, crons[_i].summary);
}
END_TEST

static const struct {
    const char *every;
    const char *zone;
    const char *except;
    const char *summary;
} rates[] = {
    { "500ms", NULL, NULL, "Every 500 milliseconds" },
    { "60s", "Asia/Tokyo", NULL, "Every minute" },
    { "90m", NULL, NULL, "Every 1 hour 30 minutes" },
    { "10d", NULL, NULL, "Every 10 days" },
    { "1d", "Asia/Tokyo", NULL, "Every day at 09:30, Asia/Tokyo time" },
    { "2w", "Asia/Tokyo", NULL, "Every 2 weeks on Monday at 09:30, Asia/Tokyo time" },
    { "1h", NULL, "* * * * 0,6", "Every hour, except on weekends, UTC" },
    { "1h", NULL, "* 22-5 * * *;2027-12-25",
      "Every hour, except on 25 December 2027 and from 22:00 to 05:59, UTC" },
    { "1h", NULL, "0 12 * * MON;* * * AUG *",
      "Every hour, except at 12:00 on Mondays and in August, UTC" },
    { "1h", NULL, "2027-01-01;2027-01-02;2027-01-03;2027-01-04",
      "Every hour, except on 4 dates, UTC" },
    { "1h", NULL, "@daily;@weekly;@monthly;@yearly",
      "Every hour, except when one of 4 cron expressions matches, UTC" },
};

TEST_EACH(rates_read_as_english, G_N_ELEMENTS(rates))
{
    g_autoptr(dw_exceptions) except = exceptions_of(rates[_i].except);
    dw_schedule schedule = every_schedule(rates[_i].every, "2027-03-01T00:30", rates[_i].zone);
    schedule.except = except;
    assert_summary(&schedule, rates[_i].summary);
}
END_TEST

TEST(other_kinds_read_as_english)
{
    dw_schedule schedule = every_schedule("5m", "2027-03-01T00:30:00.25", NULL);
    schedule.kind = DW_SCHEDULE_FIXED_DELAY;
    assert_summary(&schedule, "5 minutes after each run ends");
    schedule.kind = DW_SCHEDULE_ONCE;
    assert_summary(&schedule, "Once, at 00:30:00.250 on 1 March 2027, UTC");
    schedule.kind = DW_SCHEDULE_MANUAL;
    assert_summary(&schedule, "Only when triggered");
    schedule.kind = DW_SCHEDULE_ON_START;
    assert_summary(&schedule, "Each time the server starts");
}
END_TEST

TEST(bounds_are_told_in_local_time)
{
    g_autoptr(dw_cron) cron = cron_of("30 2 * * 1-5", DW_DIALECT_UNSTATED);
    dw_schedule schedule = cron_schedule(cron, "Europe/Berlin");
    assert_summary(&schedule, "At 02:30 on weekdays, Europe/Berlin time");
    schedule.anchor_ms = instant("2027-01-01T00:00+01");
    schedule.until_ms = instant("2027-07-01T12:00+02");
    schedule.times = 20;
    assert_summary(&schedule, "At 02:30 on weekdays, not before 00:00 on 1 January 2027, until "
                              "12:00 on 1 July 2027, Europe/Berlin time, ending after 20 runs");
}
END_TEST

static void assert_warnings(const dw_schedule *schedule, const char *expected)
{
    g_auto(GStrv) warnings = dw_schedule_warnings(schedule, instant("2025-01-01T00:00"));
    g_autofree char *joined = g_strjoinv("\n", warnings);
    ck_assert_str_eq(joined, expected);
}

#define SPRING "On 30 March 2025 clocks in Europe/Berlin go forward 1 hour at 02:00, so "
#define AUTUMN "On 26 October 2025 clocks in Europe/Berlin go back 1 hour at 03:00, so "
#define MOVED SPRING "02:30 does not exist; the job runs at 03:00 instead"
#define NOT_REPEATED AUTUMN "02:30 comes twice; the job runs only the first time"

static const struct {
    const char *cron;
    const char *warnings;
} surprises[] = {
    { "0 3 * * *", "" },
    { "30 2 * * 1-5", "" },
    { "*/60 9-17/5 * * *", "" },
    { "30 2 * * *", MOVED "\n" NOT_REPEATED },
    { "0,30 2 * 3 *", SPRING "2 due times do not exist; the job runs once, at 03:00 instead" },
    { "*/20 * * 3 *", SPRING "3 due times do not exist; those runs are left out" },
    { "0 * * 10 *", AUTUMN "02:00 comes twice; the job runs both times" },
    { "*/7 9 * * *", "The step of 7 in the minute field starts again with each hour, so the "
                     "intervals are not all equal; for a steady interval, use \"every\"" },
    { "0 9 1 */18 *", "The step of 18 in the month field starts again with each year, so it "
                      "matches only its first value" },
    { "0 0 9 * * * 2020", "No due time is left after 2025-01-01T00:00:00.000Z" },
};

TEST_EACH(cron_warns_of_surprises, G_N_ELEMENTS(surprises))
{
    g_autoptr(dw_cron) cron = cron_of(surprises[_i].cron, DW_DIALECT_UNSTATED);
    dw_schedule schedule = cron_schedule(cron, "Europe/Berlin");
    assert_warnings(&schedule, surprises[_i].warnings);
}
END_TEST

TEST(a_grid_warns_only_of_changes_that_touch_it)
{
    dw_schedule schedule = every_schedule("1d", "2025-01-06T02:30+01", "Europe/Berlin");
    assert_warnings(&schedule, MOVED "\n" NOT_REPEATED);
    schedule.until_ms = instant("2025-06-01T00:00");
    assert_warnings(&schedule, MOVED);
    schedule.every_ms = DW_WEEK_MS;
    assert_warnings(&schedule, "");
    schedule.every_ms = DW_HOUR_MS;
    assert_warnings(&schedule, "");
}
END_TEST

TEST(exceptions_that_leave_nothing_get_a_warning)
{
    g_autoptr(dw_exceptions) except = exceptions_of("30 * * * *");
    dw_schedule schedule = every_schedule("1h", "2025-01-01T00:30", NULL);
    schedule.except = except;
    assert_warnings(&schedule,
                    "The exceptions cover every due time in sight after 2025-01-01T00:00:00.000Z");
}
END_TEST
