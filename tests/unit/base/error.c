#include "scheduler/base/error.h"
#include "tests/unit/suite.h"

TEST(a_failure_is_its_status_and_replaces_the_whole_error)
{
    dw_error err;
    ck_assert_int_eq(dw_refuse(&err, DW_CONFLICT, "taken", "%s is taken", "a"), DW_CONFLICT);
    ck_assert_str_eq(err.code, "taken");
    ck_assert_str_eq(err.message, "a is taken");

    ck_assert_int_eq(dw_fail_at(&err, "/in", "give a unit"), DW_INVALID);
    ck_assert_int_eq(err.status, DW_INVALID);
    ck_assert_str_eq(err.pointer, "/in");
    ck_assert_ptr_null(err.code);
}
END_TEST

TEST(a_message_can_wrap_the_one_before_it)
{
    dw_error err;
    dw_error_set(&err, DW_FAILED, NULL, NULL, "the disk is full");
    ck_assert_int_eq(dw_fail(&err, DW_UNAVAILABLE, "cannot store: %s", err.message),
                     DW_UNAVAILABLE);
    ck_assert_str_eq(err.message, "cannot store: the disk is full");
}
END_TEST

/* The round shifts the text, so that the cut falls on each byte of a character. */
TEST_EACH(a_long_message_is_cut_to_valid_utf8, 8)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 600; i++)
        g_string_append(text, _i < 4 ? "🕰" : "\xff");
    dw_error err;
    dw_error_set(&err, DW_INVALID, NULL, NULL, "%.*s%s", _i % 4, "abc", text->str);
    ck_assert(g_utf8_validate(err.message, -1, NULL));
    ck_assert_uint_gt(strlen(err.message), 480);
}
END_TEST

static dw_status try_twice(dw_status status, int *steps)
{
    DW_TRY((++*steps, status));
    DW_TRY((++*steps, DW_OK));
    return DW_OK;
}

TEST(try_calls_once_and_stops_at_the_first_failure)
{
    int steps = 0;
    ck_assert_int_eq(try_twice(DW_STALE, &steps), DW_STALE);
    ck_assert_int_eq(steps, 1);
    ck_assert_int_eq(try_twice(DW_OK, &steps), DW_OK);
    ck_assert_int_eq(steps, 3);
}
END_TEST
