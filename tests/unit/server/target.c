#include "server/http/target.h"

#include "tests/unit/suite.h"

/* Segments in brackets, then parameters in braces. */
static char *describe(const dw_target *target)
{
    GString *out = g_string_new(NULL);
    for (int i = 0; i < target->segment_count; i++)
        g_string_append_printf(out, "[%s]", target->segments[i]);
    for (int i = 0; i < target->param_count; i++)
        g_string_append_printf(out, "{%s|%s}", target->params[i].name, target->params[i].value);
    return g_string_free(out, false);
}

static const dw_pair good[] = {
    { "/", "[]" },
    { "/v1/jobs/", "[v1][jobs][]" },
    { "/keys/https%3A%2F%2Fa.example", "[keys][https://a.example]" },
    { "/a+b/c%2Bd/%252F", "[a+b][c+d][%2F]" },
    { "/caf%c3%A9/..", "[café][..]" },
    { "/a%3Fb?c=d?e", "[a?b]{c|d?e}" },
    { "/j?label=user=42&label=a%26b%3Dc", "[j]{label|user=42}{label|a&b=c}" },
    { "/j?key=a+b%2Bc", "[j]{key|a b+c}" },
    { "/j?&bare&&empty=&", "[j]{bare|}{empty|}" },
    { "http://host:8421/v1/jobs?next=http://other/", "[v1][jobs]{next|http://other/}" },
};

TEST_EACH(target_is_split_before_it_is_decoded, G_N_ELEMENTS(good))
{
    g_autofree char *text = g_strdup(good[_i].name);
    dw_target target;
    dw_error err;
    ck_assert_int_eq(dw_target_parse(text, &target, &err), DW_OK);
    g_autofree char *parts = describe(&target);
    ck_assert_str_eq(parts, good[_i].value);
}
END_TEST

static const dw_pair bad[] = {
    { "", "start with /" },   { "*", "start with /" }, { "http://host", "start with /" },
    { "/a%", "%25" },         { "/a%4", "%25" },       { "/a?b=100%zz", "%25" },
    { "/a%00b", "%00" },      { "/a?b=c%00", "%00" },  { "/a%ff", "UTF-8" },
    { "/a?\xc3=1", "UTF-8" },
};

TEST_EACH(target_that_is_not_text_is_refused, G_N_ELEMENTS(bad))
{
    g_autofree char *text = g_strdup(bad[_i].name);
    dw_target target;
    dw_error err;
    dw_status refusal = strchr(text, '?') ? DW_INVALID : DW_NOT_FOUND;
    ck_assert_int_eq(dw_target_parse(text, &target, &err), refusal);
    ck_assert_ptr_nonnull(strstr(err.message, bad[_i].value));
}
END_TEST

static dw_status parse_repeated(const char *start, const char *part, int count)
{
    g_autoptr(GString) text = g_string_new(start);
    while (count--)
        g_string_append(text, part);
    dw_target target;
    dw_error err;
    return dw_target_parse(text->str, &target, &err);
}

TEST(target_has_a_limit_of_segments_and_of_parameters)
{
    ck_assert_int_eq(parse_repeated("", "/a", DW_SEGMENTS_MAX), DW_OK);
    ck_assert_int_eq(parse_repeated("", "/a", DW_SEGMENTS_MAX + 1), DW_NOT_FOUND);
    ck_assert_int_eq(parse_repeated("/?", "a=b&", DW_PARAMS_MAX), DW_OK);
    ck_assert_int_eq(parse_repeated("/?", "a=b&", DW_PARAMS_MAX + 1), DW_INVALID);
}
END_TEST

static const char *const linking_paths[] = { "/v1/jobs", "/v1/jobs/a:b", "/v1/jobs/a%2Fb/run" };

TEST_EACH(link_stays_under_a_proxys_prefix, G_N_ELEMENTS(linking_paths))
{
    g_autofree char *text = g_strdup(linking_paths[_i]);
    dw_target target;
    dw_error err;
    ck_assert_int_eq(dw_target_parse(text, &target, &err), DW_OK);
    g_autofree char *link = dw_target_link(&target, "runs", "x:1");
    g_autofree char *base = g_strconcat("https://a.example/prefix", linking_paths[_i], NULL);
    g_autofree char *resolved = g_uri_resolve_relative(base, link, G_URI_FLAGS_ENCODED, NULL);
    ck_assert_str_eq(resolved, "https://a.example/prefix/v1/runs/x:1");
}
END_TEST
