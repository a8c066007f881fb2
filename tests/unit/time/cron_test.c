#include "tests/unit/time/support.h"

#define ANY DW_DIALECT_UNSTATED
#define STANDARD DW_DIALECT_STANDARD
#define QUARTZ DW_DIALECT_QUARTZ
#define AWS DW_DIALECT_AWS

/* From the start of Monday, 1 March 2027. */
static const struct {
    const char *text;
    dw_dialect dialect;
    const char *due;
} in_utc[] = {
    { "*/25 * * * *", ANY, "2027-03-01T00:25 2027-03-01T00:50 2027-03-01T01:00" },
    { "\t007  08 * *\ttue\r\n", ANY, "2027-03-02T08:07 2027-03-09T08:07" },
    { "40/15 1 3 * * *", ANY, "2027-03-01T03:01:40 2027-03-01T03:01:55 2027-03-02T03:01:40" },
    { "0 23-3/2 * * *", ANY, "2027-03-01T01:00 2027-03-01T03:00 2027-03-01T23:00" },
    { "0 6 * * Saturday-TUE/2", ANY, "2027-03-01T06:00 2027-03-06T06:00 2027-03-08T06:00" },
    { "0 6 * * 5/2", ANY, "2027-03-05T06:00 2027-03-07T06:00 2027-03-12T06:00" },
    { "0 6 4 * TUE", ANY, "2027-03-02T06:00 2027-03-04T06:00 2027-03-09T06:00" },
    { "0 6 */2 * TUE", ANY, "2027-03-09T06:00 2027-03-23T06:00 2027-04-13T06:00" },
    { "0 6 L,L-2 * *", ANY, "2027-03-29T06:00 2027-03-31T06:00 2027-04-28T06:00" },
    { "0 6 LW 7,10 *", ANY, "2027-07-30T06:00 2027-10-29T06:00" },
    { "0 6 1W 5,8 *", ANY, "2027-05-03T06:00 2027-08-02T06:00" },
    { "0 6 31w 9,10 *", ANY, "2027-10-29T06:00 2028-10-31T06:00" },
    { "0 6 * * wed#5,SUNL", ANY, "2027-03-28T06:00 2027-03-31T06:00 2027-04-25T06:00" },
    { "0 0 6 29 2 ? 2095-2105", ANY, "2096-02-29T06:00 2104-02-29T06:00 end" },
    { "59 59 23 31 12 * 2199", ANY, "2199-12-31T23:59:59 end" },
    { "0 0 0 * * * 1999", ANY, "end" },
    { "0 0 6 ? * 3", STANDARD, "2027-03-03T06:00" },
    { "0 0 6 ? * 3", QUARTZ, "2027-03-02T06:00" },
    { "0 0 6 ? * */3", ANY, "2027-03-03T06:00 2027-03-06T06:00" },
    { "0 0 6 ? * l", QUARTZ, "2027-03-06T06:00" },
    { "Cron( 5 6 ? * 1#2 2029 )", AWS, "2029-01-14T06:05 2029-02-11T06:05" },
    { "@Weekly", QUARTZ, "2027-03-07T00:00" },
    { "@annually", ANY, "2028-01-01T00:00" },
};

TEST_EACH(expressions_fire_when_they_say, G_N_ELEMENTS(in_utc))
{
    g_autoptr(dw_cron) cron = cron_of(in_utc[_i].text, in_utc[_i].dialect);
    dw_schedule schedule = cron_schedule(cron, "UTC");
    assert_due_times(&schedule, "2027-03-01T00:00", in_utc[_i].due);
}
END_TEST

static const struct {
    const char *text;
    const char *zone;
    const char *after;
    const char *due;
} at_changes[] = {
    { "10,40 2 * * *", "Europe/Berlin", "2025-03-29T12:00",
      "2025-03-30T03:00+02 2025-03-31T02:10+02" },
    { "0 2,3 * * *", "Europe/Berlin", "2025-03-29T12:00",
      "2025-03-30T03:00+02 2025-03-31T02:00+02" },
    { "*/30 2 * * *", "Europe/Berlin", "2025-03-29T12:00", "2025-03-31T02:00+02" },
    { "30 2 * * *", "Europe/Berlin", "2025-10-25T12:00",
      "2025-10-26T02:30+02 2025-10-27T02:30+01" },
    { "30 2 * * *", "Europe/Berlin", "2025-10-26T02:10+01", "2025-10-27T02:30+01" },
    { "*/45 2 * * *", "Europe/Berlin", "2025-10-26T02:10+02",
      "2025-10-26T02:45+02 2025-10-26T02:00+01 2025-10-26T02:45+01" },
    { "0 * 2 26 10 * 2025", "Europe/Berlin", "2025-10-26T02:59+02", "2025-10-26T02:00+01" },
    { "15 2 * * *", "Australia/Lord_Howe", "2025-10-04T00:00", "2025-10-05T02:30+11" },
    { "@daily", "America/Santiago", "2024-09-07T12:00", "2024-09-08T01:00-03" },
    { "0 8 * * *", "Pacific/Apia", "2011-12-29T12:00-10", "2011-12-31T08:00+14" },
    { "0 12 1 7 *", "Europe/Dublin", "2040-01-01T00:00", "2040-07-01T12:00+01" },
    { "* 2 * MAR SUNL", "Europe/Berlin", "2025-01-01T00:00", "end" },
};

TEST_EACH(clock_changes_follow_the_rules, G_N_ELEMENTS(at_changes))
{
    g_autoptr(dw_cron) cron = cron_of(at_changes[_i].text, ANY);
    dw_schedule schedule = cron_schedule(cron, at_changes[_i].zone);
    assert_due_times(&schedule, at_changes[_i].after, at_changes[_i].due);
}
END_TEST

static const struct {
    const char *text;
    dw_dialect dialect;
    const char *mentions;
} refused[] = {
    { " ", ANY, "0 fields" },
    { "1 2 3 4", ANY, "4 fields" },
    { "1 2 3 4 5 6 7 8 9", ANY, "9 fields" },
    { "1 2 3 4 5", QUARTZ, "quartz takes 6 or 7" },
    { "1 2 3 4 ? * *", AWS, "aws takes 6" },
    { "1 2 3 4 5 ./run --now please", ANY, "looks like a command" },
    { "61 * * * *", ANY, "minute field is out of range; use 0 to 59" },
    { "* 1-24 * * *", ANY, "use 0 to 23" },
    { "* * 0W * *", ANY, "use 1 to 31" },
    { "* * * 18446744073709551617 *", ANY, "use 1 to 12" },
    { "* * * ? * 0", QUARTZ, "use 1 to 7" },
    { "* * * * * * 1969", ANY, "use 1970 to 2199" },
    { "* * * * * * 2040-2030", ANY, "earlier year first" },
    { "*/0 * * * *", ANY, "step from 1" },
    { "*/10000 * * * *", ANY, "to 9999" },
    { "1/2/3 * * * *", ANY, "cannot be read" },
    { "*-5 * * * *", ANY, "cannot be read" },
    { "-5 * * * *", ANY, "cannot be read" },
    { "1, 2 * * * *", ANY, "comma" },
    { "* * * MON *", ANY, "JAN" },
    { "* * * * THURS", ANY, "MON" },
    { "* * L-2W * *", ANY, "LW" },
    { "* * 5L * *", ANY, "15W" },
    { "* * L-40 * *", ANY, "0 to 30" },
    { "* * * * 2#0", ANY, "1 to 5" },
    { "* * * * 1-2#1", ANY, "cannot be read" },
    { "* * * * L", STANDARD, "write SAT" },
    { "H/5 * * * *", ANY, "jitter" },
    { "? * * * *", ANY, "day fields" },
    { "* * ?,1 * *", ANY, "stand alone" },
    { "* * ? * ?", ANY, "both day fields" },
    { "* * * ? * MON,3", ANY, "quartz" },
    { "* * * 1 * */2", QUARTZ, "make one of them ?" },
    { "* * * * ? *", STANDARD, "aws" },
    { "* * * * * 2030-2040", QUARTZ, "aws" },
    { "cron(* * * * ? *)", QUARTZ, "aws" },
    { "cron(* * * * ? *", AWS, "does not end with )" },
    { "rate(5 minutes)", AWS, "\"every\"" },
    { "@every 5m", ANY, "\"every\"" },
    { "@REBOOT", ANY, "on_start" },
    { "@sometimes", ANY, "@hourly" },
    { "@daily 5", ANY, "stands alone" },
    { "*\u00a0* * * *", ANY, "U+00A0" },
    { "\xff * * * *", ANY, "U+00FF" },
    { "@daily\n@hourly", ANY, "several lines" },
    { "TZ=Nowhere @daily", ANY, "unknown" },
    { "* * 31 2,JUN *", ANY, "never fires" },
    { "* * * ? 2 MON#5 2030", ANY, "never fires" },
};

TEST_EACH(bad_expressions_are_refused_by_cause, G_N_ELEMENTS(refused))
{
    g_autoptr(dw_cron) cron = NULL;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_cron_parse(refused[_i].text, refused[_i].dialect, NULL, &cron, &err),
                     DW_INVALID);
    assert_mentions(err.message, refused[_i].mentions);
}
END_TEST

TEST(an_overlong_expression_is_refused)
{
    g_autofree char *zeros = g_strnfill(5000, '0');
    g_autofree char *text = g_strconcat(zeros, " * * * *", NULL);
    g_autoptr(dw_cron) cron = NULL;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_cron_parse(text, ANY, NULL, &cron, &err), DW_INVALID);
    assert_mentions(err.message, "4096 bytes");
}
END_TEST

TEST(a_prefix_names_the_zone_and_must_agree_with_a_stated_one)
{
    const dw_zone *lima = zone_named("America/Lima");
    g_autoptr(dw_cron) cron = NULL;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_cron_parse("TZ=UTC @daily", ANY, lima, &cron, &err), DW_INVALID);
    assert_mentions(err.message, "America/Lima");
    assert_ok(dw_cron_parse("cron_tz=America/Lima  @daily", ANY, lima, &cron, &err), err);
    ck_assert_ptr_eq(dw_cron_prefix_zone(cron), lima);
    g_autoptr(dw_cron) plain = cron_of("@daily", ANY);
    ck_assert_ptr_null(dw_cron_prefix_zone(plain));
}
END_TEST
