#include "server/routes/table.h"

#include "tests/unit/suite.h"

typedef struct {
    char text[200];
    dw_target target;
    const char *args[DW_ROUTE_ARGS_MAX];
} lookup;

static const dw_route *find(lookup *found, const char *method, const char *text)
{
    dw_error err;
    g_strlcpy(found->text, text, sizeof found->text);
    ck_assert_int_eq(dw_target_parse(found->text, &found->target, &err), DW_OK);
    return dw_route_find(dw_route_table(), method, &found->target, found->args);
}

TEST(no_row_is_hidden_by_an_earlier_one)
{
    dw_routes routes = dw_route_table();
    lookup found;
    for (const dw_route *row = routes.rows; row < routes.rows + routes.count; row++)
        ck_assert_ptr_eq(find(&found, row->method, row->path), row);
}
END_TEST

TEST(only_what_lies_outside_v1_and_metrics_is_public)
{
    dw_routes routes = dw_route_table();
    for (const dw_route *row = routes.rows; row < routes.rows + routes.count; row++)
        ck_assert_int_ne(row->access == DW_ACCESS_PUBLIC,
                         g_str_has_prefix(row->path, "/v1/") || g_str_equal(row->path, "/metrics"));
}
END_TEST

TEST(braces_take_decoded_segments)
{
    lookup found;
    const dw_route *route = find(&found, "PUT", "/v1/pools/http/keys/https%3A%2F%2Fa.example");
    ck_assert_str_eq(route->path, "/v1/pools/{name}/keys/{key}");
    ck_assert_str_eq(found.args[0], "http");
    ck_assert_str_eq(found.args[1], "https://a.example");
}
END_TEST

TEST(head_is_served_as_get)
{
    lookup found;
    ck_assert_str_eq(find(&found, "HEAD", "/v1/jobs")->method, "GET");
    ck_assert_ptr_null(find(&found, "HEAD", "/v1/batch"));
}
END_TEST

static const char *const strays[] = { "/v1",       "/v1/job",    "/v1/jobsx",
                                      "/v1/jobs/", "/v1%2Fjobs", "/v1/jobs//pause",
                                      "//v1/jobs", "/V1/jobs",   "/v1/jobs/a/runs/last/output/x" };

TEST_EACH(path_that_only_resembles_a_route_has_none, G_N_ELEMENTS(strays))
{
    lookup found;
    ck_assert_ptr_null(find(&found, NULL, strays[_i]));
}
END_TEST

TEST(methods_of_a_path_are_listed)
{
    lookup found;
    ck_assert_ptr_null(find(&found, "POST", "/v1/jobs/a"));
    g_autofree char *methods = dw_route_methods(dw_route_table(), &found.target);
    ck_assert_str_eq(methods, "GET, HEAD, PUT, PATCH, DELETE");
}
END_TEST

static const struct {
    const char *target, *complaint;
} queries[] = {
    { "/v1/jobs?label=a=1&label=b=2&limit=5", NULL },
    { "/?anything&at=all", NULL },
    { "/v1/jobs?lable=a=1", "did you mean \"label\"" },
    { "/v1/status?limit=1", "takes none" },
    { "/v1/jobs?pool=", "is empty" },
    { "/v1/jobs?pool", "is empty" },
    { "/v1/jobs?pool=a&pool=b", "given twice" },
};

TEST_EACH(query_is_checked_against_the_route, G_N_ELEMENTS(queries))
{
    lookup found;
    dw_error err;
    const dw_route *route = find(&found, "GET", queries[_i].target);
    dw_status status = dw_route_check_params(route, &found.target, &err);
    ck_assert_int_eq(status, queries[_i].complaint ? DW_INVALID : DW_OK);
    if (queries[_i].complaint)
        ck_assert_msg(strstr(err.message, queries[_i].complaint), "%s", err.message);
}
END_TEST
