#include "tests/unit/model/json_support.h"

#include "scheduler/model/parse/bodies.h"

static const char *const inputs[][2] = {
    { " \r\n", NULL },
    { "{'input':null}", NULL },
    { "{'input':''}", "" },
    { "{'input':'a\\n\\u00e9'}", "a\né" },
    { "{'input': { 'n' : 1.10 }}", "{'n':1.10}" },
    { "{'input':12345678901234567890}", "12345678901234567890" },
};

TEST_EACH(an_input_is_text_or_stands_for_its_own, G_N_ELEMENTS(inputs))
{
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GBytes) input = NULL;
    dw_error err;
    ck_assert_int_eq(dw_parse_run_now(body_of(inputs[_i][0]), &input, &faults, &err), DW_OK);
    const char *text = inputs[_i][1];
    g_autoptr(GBytes) expected = text ? g_bytes_new(quoted(text), strlen(text)) : NULL;
    ck_assert(expected ? input && g_bytes_equal(input, expected) : !input);
}
END_TEST

TEST(lease_bodies_have_defaults)
{
    g_auto(dw_faults) faults = { 0 };
    dw_json_span blank = dw_json_body(NULL, 0);
    g_auto(dw_lease_body) lease = { 0 };
    g_auto(dw_lease_report) report = { 0 };
    dw_pool_state state;
    dw_error err;
    ck_assert(dw_parse_lease(blank, &lease, &faults, &err) == DW_OK && lease.max == 1);
    ck_assert(lease.wait_ms == 0 && lease.ttl_ms == DW_UNSET_MS);
    ck_assert(dw_parse_lease_report(blank, DW_LEASE_FAIL, &report, &faults, &err) == DW_OK);
    ck_assert(!report.error && report.retry && report.in_ms == 0 && report.ttl_ms == DW_UNSET_MS);
    ck_assert(dw_parse_shutdown(blank, &state, &faults, &err) == DW_OK);
    ck_assert_int_eq(state, DW_POOL_DRAINING);
}
END_TEST

static dw_lease_report report_of(dw_lease_verb verb, const char *text)
{
    g_auto(dw_faults) faults = { 0 };
    dw_lease_report report = { 0 };
    dw_error err;
    ck_assert(dw_parse_lease_report(body_of(text), verb, &report, &faults, &err) == DW_OK);
    return report;
}

TEST(lease_bodies_are_read)
{
    g_auto(dw_faults) faults = { 0 };
    g_auto(dw_lease_body) lease = { 0 };
    dw_error err;
    dw_json_span body = body_of("{'worker':'w','max':5,'wait':'5m','ttl':'2s'}");
    ck_assert(dw_parse_lease(body, &lease, &faults, &err) == DW_OK && lease.max == 5);
    ck_assert(g_str_equal(lease.worker, "w") && lease.wait_ms == 300000 && lease.ttl_ms == 2000);
    g_auto(dw_lease_report) complete = report_of(DW_LEASE_COMPLETE, "{'output':'a\\u0000b'}");
    ck_assert_int_eq(g_bytes_get_size(complete.output), 3);
    g_auto(dw_lease_report) failure = report_of(DW_LEASE_FAIL, "{'error':'e','retry':false}");
    ck_assert(g_str_equal(failure.error, "e") && !failure.retry);
    ck_assert_int_eq(report_of(DW_LEASE_RELEASE, "{'in':'1s'}").in_ms, 1000);
    ck_assert_int_eq(report_of(DW_LEASE_EXTEND, "{'ttl':'3s'}").ttl_ms, 3000);
}
END_TEST

TEST(modes_and_times_are_read)
{
    g_auto(dw_faults) faults = { 0 };
    dw_pool_state finish, now;
    int64_t from_ms, to_ms;
    dw_error err;
    ck_assert(dw_parse_shutdown(body_of("{'mode':'Finish'}"), &finish, &faults, &err) == DW_OK);
    ck_assert(dw_parse_shutdown(body_of("{'mode':'now'}"), &now, &faults, &err) == DW_OK);
    ck_assert(finish == DW_POOL_STOPPED && now == DW_POOL_CANCELLING);

    dw_json_span range = body_of("{'from':5,'to':'2027-01-01 01:00'}");
    ck_assert(dw_parse_backfill(range, server_context().zone, &from_ms, &to_ms, &faults, &err) ==
              DW_OK);
    ck_assert(from_ms == 5000 && to_ms == NOW_MS);

    ck_assert(dw_parse_clock(body_of("{'advance':'24h'}"), NOW_MS, &to_ms, &faults, &err) == DW_OK);
    ck_assert_int_eq(to_ms, NOW_MS + DW_DAY_MS);
    ck_assert(dw_parse_clock(body_of("{'to':1900000000}"), NOW_MS, &to_ms, &faults, &err) == DW_OK);
    ck_assert_int_eq(to_ms, 1900000000000);
}
END_TEST

static dw_status try_complete(dw_json_span body, dw_faults *faults, dw_error *err)
{
    g_auto(dw_lease_report) report = { 0 };
    return dw_parse_lease_report(body, DW_LEASE_COMPLETE, &report, faults, err);
}

static dw_status try_lease(dw_json_span body, dw_faults *faults, dw_error *err)
{
    g_auto(dw_lease_body) lease = { 0 };
    return dw_parse_lease(body, &lease, faults, err);
}

static dw_status try_backfill(dw_json_span body, dw_faults *faults, dw_error *err)
{
    int64_t from_ms, to_ms;
    return dw_parse_backfill(body, NULL, &from_ms, &to_ms, faults, err);
}

static dw_status try_clock(dw_json_span body, dw_faults *faults, dw_error *err)
{
    int64_t to_ms;
    return dw_parse_clock(body, NOW_MS, &to_ms, faults, err);
}

static dw_status try_preview(dw_json_span body, dw_faults *faults, dw_error *err)
{
    g_auto(dw_preview) preview = { 0 };
    return dw_parse_preview(body, dw_zone_utc(), NULL, NOW_MS, &preview, faults, err);
}

static const struct {
    dw_status (*parse)(dw_json_span body, dw_faults *faults, dw_error *err);
    bad_body bad;
} bad_bodies[] = {
    { try_complete, { "{'output':'a','ouput':1}", "/ouput", "did you mean 'output'" } },
    { try_complete, { "{'output':'\\ud800'}", "/output", "not valid text" } },
    { try_complete, { "'done'", "", "an object, not text" } },
    { try_lease, { "{'max':0}", "/max", "1 to 1000" } },
    { try_lease, { "{'wait':30}", "/wait", "'30s'" } },
    { try_lease, { "{'wait':'6m'}", "/wait", "at most 5m" } },
    { try_backfill, { "{'from':1}", "/to", "required" } },
    { try_backfill, { "{'from':2,'to':1}", "/to", "before 'from'" } },
    { try_clock, { "{}", "", "either" } },
    { try_clock, { "{'advance':'1s','to':1900000000}", "", "either" } },
    { try_clock, { "{'to':1}", "/to", "2027-01-01T00:00:00.000Z" } },
    { try_clock, { "{'advance':'360000d'}", "/advance", "year 3000" } },
    { try_preview, { "{'cron':'@daily','count':0}", "/count", "1 to 1000" } },
    { try_preview, { "{'cron':'@daily','command':'x'}", "/command", "unknown field" } },
    { try_preview, { "{'cron':'60 * * * *'}", "/cron", "60" } },
};

TEST_EACH(a_bad_body_gets_one_fault, G_N_ELEMENTS(bad_bodies))
{
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    const bad_body *bad = &bad_bodies[_i].bad;
    assert_only_fault(bad_bodies[_i].parse(body_of(bad->text), &faults, &err), &faults, bad);
}
END_TEST
