#include "tests/unit/model/json_support.h"

#include "scheduler/model/json/split.h"

static dw_status split_set(dw_json_span body, GArray **jobs, dw_faults *faults, dw_error *err)
{
    g_auto(dw_set_parts) parts = { 0 };
    DW_TRY(dw_json_split_set(body, &parts, faults, err));
    *jobs = g_steal_pointer(&parts.jobs);
    return DW_OK;
}

static const struct {
    const char *text;
    int line, column;
    const char *gist;
} malformed[] = {
    { "", 1, 1, "expected a value, found the end" },
    { "{\"a\":1,}", 1, 8, "drop the comma" },
    { "[1, ]", 1, 5, "drop the comma" },
    { "{'a':1}", 1, 2, "double quotes" },
    { "{“a”:1}", 1, 2, "straight double quotes" },
    { "{every:10s}", 1, 2, "a name in double quotes" },
    { "{\r\n  \"a\": 1\r\n  \"b\": 2\r\n}", 3, 3, "expected ',' or '}'" },
    { "\xEF\xBB\xBF{\"é\" 1}", 1, 6, "expected ':'" },
    { "{\"a\":\"one\ntwo\"}", 1, 10, "closing quote" },
    { "{\"a\":\"C:\\dir\"}", 1, 10, "a backslash itself" },
    { "{\"a\":\"\\u12\"}", 1, 11, "four hex digits" },
    { "{\"a\":\"caf\xE9\"}", 1, 10, "UTF-8, found the byte 0xE9" },
    { "\xFF\xFE{", 1, 1, "UTF-16" },
    { "{\xC2\xA0\"a\":1}", 1, 2, "U+00A0" },
    { "{\"a\":007}", 1, 7, "leading zero" },
    { "{\"a\":1.}", 1, 8, "a digit" },
    { "{\"a\":True}", 1, 6, "a value" },
    { "// note\n{}", 1, 1, "no comments" },
    { "{} {}", 1, 4, "nothing more" },
    { "{\"a\":1,\n\"a\":2}", 2, 3, "duplicate" },
    { "{\"task\": { \"x\" : \"y\",\n\"z\":[ 1 ] },\n\"a\":1,\"a\":2}", 3, 9, "duplicate" },
    { "{\"a\":1,\"a\":2,\"task\":{\"x\":1}}", 1, 10, "duplicate" },
    { "{\"a\":99999999999999999999}", 1, 25, "too big" },
};

TEST_EACH(malformed_text_is_located, G_N_ELEMENTS(malformed))
{
    g_auto(dw_faults) faults = { 0 };
    json_auto_t *tree = NULL;
    dw_error err;
    dw_json_span body = dw_json_body(malformed[_i].text, strlen(malformed[_i].text));
    ck_assert_int_eq(dw_json_parse(body, dw_job_verbatim, &tree, &faults, &err), DW_MALFORMED);
    g_autofree char *where =
        g_strdup_printf("line %d, column %d:", malformed[_i].line, malformed[_i].column);
    assert_mentions(err.message, where);
    assert_mentions(err.message, malformed[_i].gist);
    ck_assert_int_eq(faults.count, 1);
    ck_assert_int_eq(g_array_index(faults.kept, dw_fault, 0).line, malformed[_i].line);
    ck_assert_int_eq(g_array_index(faults.kept, dw_fault, 0).column, malformed[_i].column);
}
END_TEST

static const char *const lifts[][2] = {
    { "{'task': { 'n' : 19.990 ,\r\n 'n':[1e2, null] } }",
      "{'task':'{\\'n\\':19.990,\\'n\\':[1e2,null]}'}" },
    { "{'task':' a \\\\'}", "{'task':'\\' a \\\\\\\\\\''}" },
    { "{'t\\u0061sk':1}", "{'task':'1'}" },
    { "{'task':null,'http':{'json':null}}", "{'task':null,'http':{'json':null}}" },
    { "{'http':{'json':false,'headers':{'json':1}}}",
      "{'http':{'json':'false','headers':{'json':1}}}" },
    { "{'labels':{'task':'x'},'json':1}", "{'labels':{'task':'x'},'json':1}" },
    { "{'steps':[{'task':1},{'http':{'json':[ ]}},{'steps':[{'task':2}]}]}",
      "{'steps':[{'task':'1'},{'http':{'json':'[]'}},{'steps':[{'task':2}]}]}" },
};

TEST_EACH(only_verbatim_values_are_lifted, G_N_ELEMENTS(lifts))
{
    g_auto(dw_faults) faults = { 0 };
    json_auto_t *tree = NULL;
    dw_error err;
    ck_assert_int_eq(dw_json_parse(body_of(lifts[_i][0]), dw_job_verbatim, &tree, &faults, &err),
                     DW_OK);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_json_tree(out, NULL, tree, NULL);
    assert_json(out->str, lifts[_i][1]);
}
END_TEST

static dw_status parse_repeated(const char *start, const char *piece, int count, const char *end,
                                dw_error *err)
{
    g_autoptr(GString) text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append(text, piece);
    g_string_append(text, end);
    g_auto(dw_faults) faults = { 0 };
    json_auto_t *tree = NULL;
    return dw_json_parse(body_of(text->str), dw_job_verbatim, &tree, &faults, err);
}

TEST(nesting_is_limited_also_in_payloads)
{
    dw_error err;
    g_autofree char *closing = g_strnfill(DW_JSON_DEPTH_MAX, ']');
    ck_assert_int_eq(parse_repeated("", "[", DW_JSON_DEPTH_MAX, closing, &err), DW_OK);
    ck_assert_int_eq(parse_repeated("{'task':", "[", DW_JSON_DEPTH_MAX, closing, &err),
                     DW_MALFORMED);
    assert_mentions(err.message, "nesting of at most 64");
    ck_assert_int_eq(parse_repeated("", "[", 1000000, "", &err), DW_MALFORMED);
}
END_TEST

TEST(values_are_limited_outside_payloads)
{
    dw_error err;
    ck_assert_int_eq(parse_repeated("[", "0,", DW_JSON_VALUES_MAX - 2, "0]", &err), DW_OK);
    ck_assert_int_eq(parse_repeated("[", "0,", DW_JSON_VALUES_MAX - 1, "0]", &err), DW_TOO_LARGE);
    ck_assert_int_eq(parse_repeated("{'task':[", "0,", 10 * DW_JSON_VALUES_MAX, "0]}", &err),
                     DW_OK);
}
END_TEST

/* Each job as "line:column text", joined by bars. */
static char *describe_spans(const GArray *spans)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++) {
        dw_json_span span = g_array_index(spans, dw_json_span, i);
        g_string_append_printf(out, "%s%d:%d %.*s", i ? "|" : "", span.line, span.column,
                               (int)span.length, span.text);
    }
    return g_string_free(out, false);
}

static const struct {
    bool is_set;
    const char *text, *spans;
} splits[] = {
    { false, "", "" },
    { false, " [ ] ", "" },
    { false, "[{'a':'é]'}, {}]", "1:2 {'a':'é]'}|1:14 {}" },
    { false, "\xEF\xBB\xBF{}\r\n\r\n{'a':\r\n1}{}\r\n\xEF\xBB\xBF{}",
      "1:1 {}|3:1 {'a':\r\n1}|4:3 {}|5:2 {}" },
    { true, "{'name':'x',\n'j\\u006fbs':[\n{},\n  5]}", "3:1 {}|4:3 5" },
    { true, "{'jobs':[]}", "" },
};

TEST_EACH(bodies_split_into_jobs_with_their_places, G_N_ELEMENTS(splits))
{
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GArray) spans = NULL;
    dw_error err;
    dw_json_span body = body_of(splits[_i].text);
    ck_assert_int_eq(splits[_i].is_set ? split_set(body, &spans, &faults, &err)
                                       : dw_json_split_batch(body, &spans, &faults, &err),
                     DW_OK);
    g_autofree char *found = describe_spans(spans);
    ck_assert_str_eq(found, quoted(splits[_i].spans));
}
END_TEST

static const bad_body bad_sets[] = {
    { "[{}]", "", "{'jobs':[...]}" },
    { "{}", "", "{'jobs':[...]}" },
    { "{'jobs':{}}", "/jobs", "a list" },
    { "{'jobs':[],'jobs':[]}", "/jobs", "twice" },
    { "{'jobs':[],'job':1}", "/job", "did you mean 'jobs'" },
};

TEST_EACH(a_set_has_only_its_list, G_N_ELEMENTS(bad_sets))
{
    g_auto(dw_faults) faults = { 0 };
    GArray *spans = NULL;
    dw_error err;
    assert_only_fault(split_set(body_of(bad_sets[_i].text), &spans, &faults, &err), &faults,
                      &bad_sets[_i]);
}
END_TEST

TEST(faults_in_a_batch_are_placed_in_the_whole_body)
{
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GArray) spans = NULL;
    json_auto_t *tree = NULL;
    dw_error err;
    ck_assert_int_eq(dw_json_split_batch(body_of("{}\n{},\n{}"), &spans, &faults, &err),
                     DW_MALFORMED);
    assert_mentions(err.message, "line 2, column 3");

    ck_assert_int_eq(dw_json_split_batch(body_of("{}\n{} {'a':1,'a':2}"), &spans, &faults, &err),
                     DW_OK);
    dw_json_span third = g_array_index(spans, dw_json_span, 2);
    ck_assert_int_eq(dw_json_parse(third, NULL, &tree, &faults, &err), DW_MALFORMED);
    assert_mentions(err.message, "line 2, column 13");
}
END_TEST

TEST(a_batch_is_limited)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i <= DW_BATCH_JOBS_MAX; i++)
        g_string_append(text, "{}");
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GArray) spans = NULL;
    dw_error err;
    ck_assert_int_eq(dw_json_split_batch(dw_json_body(text->str, text->len), &spans, &faults, &err),
                     DW_TOO_LARGE);
    ck_assert_int_eq(
        dw_json_split_batch(dw_json_body(text->str, text->len - 2), &spans, &faults, &err), DW_OK);
    ck_assert_int_eq(spans->len, DW_BATCH_JOBS_MAX);
}
END_TEST
