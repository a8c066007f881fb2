#include "scheduler/time/instant.h"

#include "scheduler/time/calendar.h"
#include "tests/unit/time/support.h"

#include <time.h>

static const struct {
    const char *text;
    const char *zone;
    const char *utc;
} readable[] = {
    { "2027-03-28T01:00:00Z", NULL, "2027-03-28T01:00:00.000Z" },
    { " 2027-03-28t01:00:00.5z\r\n", NULL, "2027-03-28T01:00:00.500Z" },
    { "2027-03-28T01:00:00.123999999999Z", NULL, "2027-03-28T01:00:00.123Z" },
    { "2027-03-28 03:00+02:00", "Asia/Tokyo", "2027-03-28T01:00:00.000Z" },
    { "2027-03-28T00:00:00-09:30", NULL, "2027-03-28T09:30:00.000Z" },
    { "2027-03-28 03:00:00 +0200", NULL, "2027-03-28T01:00:00.000Z" },
    { "2027-03-28 03:00:00+02", NULL, "2027-03-28T01:00:00.000Z" },
    { "2027-03-28 03:00:00 UTC", NULL, "2027-03-28T03:00:00.000Z" },
    { "2016-12-31T23:59:60Z", NULL, "2017-01-01T00:00:00.000Z" },
    { "1969-12-31T23:00:00-01:00", NULL, "1970-01-01T00:00:00.000Z" },
    { "2999-12-31T23:59:59.999Z", NULL, "2999-12-31T23:59:59.999Z" },
    { "1800000000", NULL, "2027-01-15T08:00:00.000Z" },
    { "2027-07-01 12:00", "Europe/Berlin", "2027-07-01T10:00:00.000Z" },
    { "2027-03-28T02:30", "Europe/Berlin", "2027-03-28T01:00:00.000Z" },
    { "2027-10-31T02:30", "Europe/Berlin", "2027-10-31T00:30:00.000Z" },
    { "2027-10-31T03:00", "Europe/Berlin", "2027-10-31T02:00:00.000Z" },
    { "2027-11-07T01:30", "America/New_York", "2027-11-07T05:30:00.000Z" },
    { "2011-12-30T12:00", "Pacific/Apia", "2011-12-30T10:00:00.000Z" },
};

TEST_EACH(instants_are_read, G_N_ELEMENTS(readable))
{
    int64_t at_ms = -1;
    dw_error err = { 0 };
    assert_ok(dw_instant_parse(readable[_i].text, zone_named(readable[_i].zone), &at_ms, &err),
              err);
    dw_short_text utc = dw_instant_format(at_ms);
    ck_assert_str_eq(utc.text, readable[_i].utc);
}
END_TEST

static const struct {
    const char *text;
    const char *zone;
    const char *mentions;
} refused[] = {
    { "", NULL, "cannot be read" },
    { "tomorrow", NULL, "cannot be read" },
    { "28/03/2027 09:00", NULL, "cannot be read" },
    { "2027-03-28T9:00Z", NULL, "cannot be read" },
    { "1800000000.5", NULL, "whole Unix seconds" },
    { "2027-03-28", "UTC", "add a time of day" },
    { "2027-03-28T09:00", NULL, "timezone" },
    { "2027-02-29T09:00Z", NULL, "date that does not" },
    { "2027-28-03T09:00Z", NULL, "year, month, day" },
    { "2027-03-28T24:00Z", NULL, "time of day" },
    { "2027-03-28T09:00:00 02:00", NULL, "%2B" },
    { "2027-03-28T09:00 CET", NULL, "offset" },
    { "2027-03-28T09:00+24:00", NULL, "offset" },
    { "2027-03-28T09:00Z x", NULL, "offset" },
    { "1969-12-31T23:59:59Z", NULL, "1970" },
    { "0000-01-01T00:00", "Asia/Tokyo", "1970" },
    { "3000-01-01T00:00Z", NULL, "2999" },
    { "9999-12-31T23:59", "Europe/Berlin", "2999" },
    { "1800000000000", NULL, "milliseconds" },
    { "99999999999999999999999", NULL, "milliseconds" },
};

TEST_EACH(bad_instants_are_refused_by_cause, G_N_ELEMENTS(refused))
{
    int64_t at_ms = 0;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_instant_parse(refused[_i].text, zone_named(refused[_i].zone), &at_ms, &err),
                     DW_INVALID);
    assert_mentions(err.message, refused[_i].mentions);
}
END_TEST

TEST(unix_seconds_lie_between_1970_and_3000)
{
    int64_t at_ms = 0;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_instant_from_unix(-1, &at_ms, &err), DW_INVALID);
    ck_assert_int_eq(dw_instant_from_unix(INT64_MAX, &at_ms, &err), DW_INVALID);
    ck_assert_int_eq(dw_instant_from_unix(32503680000, &at_ms, &err), DW_INVALID);
    assert_ok(dw_instant_from_unix(32503679999, &at_ms, &err), err);
    ck_assert_int_eq(at_ms, DW_END_OF_TIME_MS - DW_SECOND_MS);
}
END_TEST

static const struct {
    const char *utc;
    const char *zone;
    const char *local;
} local_times[] = {
    { "2027-03-28T01:00Z", "Europe/Berlin", "2027-03-28T03:00:00+02:00" },
    { "2027-01-01T00:00:00.25Z", "America/St_Johns", "2026-12-31T20:30:00.250-03:30" },
    { "2027-01-01T00:00Z", "UTC", "2027-01-01T00:00:00+00:00" },
    { "1970-01-01T00:00Z", "Africa/Monrovia", "1969-12-31T23:16:00-00:44" },
};

TEST_EACH(local_times_carry_their_offset, G_N_ELEMENTS(local_times))
{
    int64_t at_ms = instant(local_times[_i].utc);
    dw_short_text local = dw_instant_format_local(at_ms, zone_named(local_times[_i].zone));
    ck_assert_str_eq(local.text, local_times[_i].local);
    ck_assert_int_eq(instant(local.text), at_ms);
}
END_TEST

TEST(the_calendar_agrees_with_libc_on_every_day)
{
    for (int64_t day = -400; day < DW_END_OF_TIME_MS / DW_DAY_MS + 400; day++) {
        struct tm expected;
        gmtime_r(&(time_t){ day * 86400 }, &expected);
        dw_date date = dw_date_of_day(day);
        if (date.year != expected.tm_year + 1900 || date.month != expected.tm_mon + 1 ||
            date.day != expected.tm_mday || dw_weekday_of_day(day) != expected.tm_wday ||
            dw_day_of_date(date) != day || !dw_date_exists(date))
            ck_abort_msg("day %" G_GINT64_FORMAT " differs", day);
    }
}
END_TEST
