#include "tests/unit/model/json_support.h"

#include "scheduler/model/json/nearest.h"

#include <math.h>

TEST(the_writer_places_commas_and_nulls)
{
    g_autoptr(GString) out = g_string_new("data: ");
    dw_json_open_object(out, NULL);
    dw_json_members(out, "{}");
    dw_json_string(out, "a\"", "{\n\x01é\xFF");
    dw_json_members(out, "{\"b\":[]}");
    dw_json_open_array(out, "c");
    dw_json_int(out, NULL, INT64_MIN);
    dw_json_int_if(out, NULL, false, 1);
    dw_json_real(out, NULL, 0.1);
    dw_json_real(out, NULL, 0.1 + 0.2);
    dw_json_real(out, NULL, NAN);
    dw_json_bool(out, NULL, false);
    dw_json_string(out, NULL, NULL);
    dw_json_instant(out, NULL, DW_NEVER_MS);
    dw_json_duration(out, NULL, 90 * DW_SECOND_MS);
    dw_json_close_array(out);
    dw_json_close_object(out);
    ck_assert_str_eq(out->str, quoted("data: {'a\\'':'{\\n\\u0001é\uFFFD','b':[],'c':["
                                      "-9223372036854775808,null,0.1,0.30000000000000004,null,"
                                      "false,null,null,'1m30s']}"));
}
END_TEST

TEST(faults_carry_escaped_pointers_and_the_callers_place)
{
    g_auto(dw_faults) faults = { .prefix = "/jobs/3", .line = 7 };
    dw_fault_at(DW_MEMBER(DW_ITEM(DW_MEMBER(DW_ROOT(&faults), "steps"), 2), "a/b~"), "is %s",
                "odd");
    dw_faults_add_error(&faults, &(dw_error){ .pointer = "/pool", .message = "unknown" }, 0, 0);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_json_faults(out, NULL, &faults);
    assert_json(out->str, "[{'pointer':'/jobs/3/steps/2/a~1b~0','detail':'is odd','line':7},"
                          "{'pointer':'/jobs/3/pool','detail':'unknown','line':7}]");

    dw_error err;
    ck_assert_int_eq(dw_faults_status(&faults, 2, &err), DW_OK);
    ck_assert_int_eq(dw_faults_status(&faults, 0, &err), DW_INVALID);
    ck_assert_str_eq(err.message, "/jobs/3/steps/2/a~1b~0: is odd (and 1 more)");
}
END_TEST

TEST(faults_past_the_limit_are_only_counted)
{
    g_auto(dw_faults) faults = { 0 };
    for (int i = 0; i < 150; i++)
        dw_fault_at(DW_ROOT(&faults), "fault %d", i);
    ck_assert_int_eq(faults.count, 150);
    ck_assert_int_eq(faults.kept->len, DW_FAULTS_MAX);
    dw_error err;
    ck_assert_int_eq(dw_faults_status(&faults, 149, &err), DW_INVALID);
}
END_TEST

static const char *const slips[][2] = {
    { "evrey", "every" },
    { "EVERY", "every" },
    { "label", "labels" },
    { "retries", "retry" },
    { "time_zone", "timezone" },
    { "timeout_ms", "timeout" },
    { "onStart", "on_start" },
    { "url", NULL },
    { "x", NULL },
    { "", NULL },
    { "interval", NULL },
};

TEST_EACH(a_slip_finds_its_name, G_N_ELEMENTS(slips))
{
    static const char *const names[] = {
        "at",      "in",    "every",    "labels", "retry", "timezone",
        "timeout", "times", "on_start", "until",  NULL,
    };
    ck_assert_pstr_eq(dw_nearest_name(slips[_i][0], names), slips[_i][1]);
}
END_TEST
