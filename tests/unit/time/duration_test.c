#include "scheduler/time/duration.h"

#include "tests/unit/time/support.h"

static const struct {
    const char *text;
    int64_t duration_ms;
} readable[] = {
    { "500ms", 500 },         { "0s", 0 },
    { "90s", 90000 },         { "1h30m", 5400000 },
    { "1H30M", 5400000 },     { "1.5h", 5400000 },
    { ".5s", 500 },           { "1.2346s", 1235 },
    { "14d", 1209600000 },    { "2w", 1209600000 },
    { "5 Minutes", 300000 },  { "1 hour 30 mins", 5400000 },
    { " 10 SEC\r\n", 10000 }, { "250 milliseconds", 250 },
    { "1m5ms", 60005 },       { "007s", 7000 },
    { "PT90S", 90000 },       { "PT1M", 60000 },
    { "pt0.25s", 250 },       { "P1DT2H3M4S", 93784000 },
    { "P2W", 1209600000 },    { "365250d", 365250 * DW_DAY_MS },
};

TEST_EACH(durations_are_read, G_N_ELEMENTS(readable))
{
    int64_t duration_ms = -1;
    dw_error err = { 0 };
    assert_ok(dw_duration_parse(readable[_i].text, &duration_ms, &err), err);
    ck_assert_int_eq(duration_ms, readable[_i].duration_ms);
}
END_TEST

static const struct {
    const char *text;
    const char *mentions;
} refused[] = {
    { "", "a number and a unit" },
    { "h", "a number and a unit" },
    { "P", "a number and a unit" },
    { "P1DT", "a number and a unit" },
    { "1.s", "a number and a unit" },
    { "90", "without a unit" },
    { "0", "without a unit" },
    { "1h30", "without a unit" },
    { "1M", "minutes or months" },
    { "1mo", "months and years" },
    { "2 Months", "months and years" },
    { "1y", "months and years" },
    { "P1M", "months and years" },
    { "P1Y2D", "months and years" },
    { "-5s", "sign" },
    { "+5s", "sign" },
    { "1,5h", "point" },
    { "5 fortnights", "unknown unit" },
    { "1e3s", "unknown unit" },
    { "5ss", "unknown unit" },
    { "30m1h", "largest first" },
    { "1m1m", "largest first" },
    { "365251d", "1,000 years" },
    { "365250d1ms", "1,000 years" },
    { "99999999999999999999999w", "1,000 years" },
    { "99999999999999999999999ms", "1,000 years" },
};

TEST_EACH(bad_durations_are_refused_by_cause, G_N_ELEMENTS(refused))
{
    int64_t duration_ms = 0;
    dw_error err = { 0 };
    ck_assert_int_eq(dw_duration_parse(refused[_i].text, &duration_ms, &err), DW_INVALID);
    assert_mentions(err.message, refused[_i].mentions);
}
END_TEST

TEST(durations_are_written_by_unit)
{
    ck_assert(g_str_equal(dw_duration_format(0).text, "0s"));
    ck_assert(g_str_equal(dw_duration_format(5400000).text, "1h30m"));
    ck_assert(g_str_equal(dw_duration_format(DW_WEEK_MS).text, "7d"));
    ck_assert(g_str_equal(dw_duration_format(93784005).text, "1d2h3m4s5ms"));
}
END_TEST

TEST(written_and_spelled_durations_read_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        int64_t duration_ms = (int64_t)g_rand_int(random) >> round % 33 << round % 12;
        g_autoptr(GString) spelled = g_string_new(NULL);
        dw_duration_spell(spelled, duration_ms);
        int64_t read_ms = -1;
        dw_error err = { 0 };
        assert_ok(dw_duration_parse(dw_duration_format(duration_ms).text, &read_ms, &err), err);
        ck_assert_int_eq(read_ms, duration_ms);
        assert_ok(dw_duration_parse(spelled->str, &read_ms, &err), err);
        ck_assert_int_eq(read_ms, duration_ms);
    }
}
END_TEST
