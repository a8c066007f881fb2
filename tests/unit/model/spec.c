#include "tests/unit/model/json_support.h"

static const struct {
    const char *a, *b;
    bool equal, same_timing, same_actions;
} pairs[] = {
    { "{'every':'1m','task':1}", "{'task':1,'in':'1s','every':'1m'}", true, true, true },
    { "{'every':'1m','task':1}", "{'every':'60s','task':1}", false, true, true },
    { "{'every':'1m','task':1}", "{'every':'2m','task':2}", false, false, false },
    { "{'every':'1m','task':1}", "{'every':'1m','mode':'fixed_delay','task':1}", false, false,
      true },
    { "{'every':'1m','task':1}", "{'every':'1m','timezone':'UTC','task':1}", false, true, true },
    { "{'every':'1d','task':1}", "{'every':'1d','timezone':'Asia/Tokyo','task':1}", false, false,
      true },
    { "{'cron':'@daily','task':1}", "{'cron':'@hourly','task':1}", false, false, true },
    { "{'cron':'@daily','task':1}", "{'cron':'@daily','timezone':'UTC','task':1}", false, false,
      true },
    { "{'task':{'a':1,'b':2}}", "{'task':{'b':2,'a':1}}", false, true, false },
    { "{'task':1}", "{'steps':[{'task':1,'timeout':'1s'}]}", false, true, true },
    { "{'task':1}", "{'steps':[{'task':1},{'task':1}]}", false, true, false },
    { "{'command':'http://h'}", "{'http':'http://h'}", false, true, false },
};

TEST_EACH(specs_compare_by_part, G_N_ELEMENTS(pairs))
{
    g_auto(dw_submission) a = sound_job(pairs[_i].a);
    g_auto(dw_submission) b = sound_job(pairs[_i].b);
    ck_assert_int_eq(dw_spec_equal(a.spec, b.spec), pairs[_i].equal);
    ck_assert_int_eq(dw_spec_same_timing(a.spec, b.spec), pairs[_i].same_timing);
    ck_assert_int_eq(dw_spec_same_actions(a.spec, b.spec), pairs[_i].same_actions);
}
END_TEST

static dw_spec *load(const char *text)
{
    return dw_spec_load(1, quoted(text), strlen(text));
}

TEST(a_zone_that_is_gone_becomes_utc)
{
    g_autoptr(dw_spec) spec = load("{'cron':'@daily','timezone':'Lost/City','command':'x'}");
    assert_mentions(spec->fault, "Lost/City");
    ck_assert(spec->schedule.kind == DW_SCHEDULE_CRON && spec->schedule.zone == dw_zone_utc());
    ck_assert_str_eq(spec->steps[0].action.command.argv[2], "x");
}
END_TEST

TEST(what_is_damaged_is_never_due_and_starts_nothing)
{
    g_autoptr(dw_spec) cut = load("{'every':'1s','comm");
    assert_mentions(cut->fault, "damaged");
    ck_assert_int_eq(cut->schedule.kind, DW_SCHEDULE_MANUAL);
    ck_assert_str_eq(cut->steps[0].action.http.url, "");

    g_autoptr(dw_spec) odd = load("{'cron':'x','command':{'run':'rm x','user':5}}");
    ck_assert(odd->fault && odd->has_command && odd->schedule.kind == DW_SCHEDULE_MANUAL);
    ck_assert_str_eq(odd->steps[0].action.command.argv[0], "");
}
END_TEST
