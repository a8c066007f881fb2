#include "scheduler/executor/webhook.h"
#include "tests/unit/suite.h"

static const struct {
    const char *text;
    bool is_json;
} bodies[] = {
    { "{}", true },
    { " [1, -2.5e+3, true, false, null]\r\n", true },
    { "{\"a\":{\"b\":[\"}\\\"\", \"\\\\\"]}}", true },
    { "", false },
    { "42", false },
    { "\"text\"", false },
    { "[INFO] done [ok]", false },
    { "{name}", false },
    { "{}\n{}\n", false },
    { "{\"a\":1", false },
    { "[\"open\\", false },
    { "[tru", false },
};

TEST_EACH(json_is_told_from_text, G_N_ELEMENTS(bodies))
{
    size_t length = strlen(bodies[_i].text);
    g_autofree char *unterminated = g_malloc(MAX(length, 1));
    memcpy(unterminated, bodies[_i].text, length);
    ck_assert_int_eq(dw_webhook_looks_like_json(unterminated, length), bodies[_i].is_json);
}
END_TEST

static const struct {
    const char *value;
    int64_t wait_ms;
} retry_afters[] = {
    { "0", 0 },
    { "120", 120000 },
    { "99999999999999999999999", DW_END_OF_TIME_MS },
    { "Sun, 28 Mar 2027 01:01:00 GMT", 59750 },
    { "Sunday, 28-Mar-27 01:01:00 GMT", 59750 },
    { "Sun Mar 28 01:01:00 2027", 59750 },
    { "Sat, 27 Mar 2027 01:00:00 GMT", 0 },
    { "", DW_UNSET_MS },
    { "-5", DW_UNSET_MS },
    { "soon", DW_UNSET_MS },
};

TEST_EACH(retry_after_is_seconds_or_a_date, G_N_ELEMENTS(retry_afters))
{
    int64_t now_ms = INT64_C(1806195600250); /* 2027-03-28T01:00:00.250Z */
    ck_assert_int_eq(dw_webhook_retry_after_ms(retry_afters[_i].value, now_ms),
                     retry_afters[_i].wait_ms);
}
END_TEST
