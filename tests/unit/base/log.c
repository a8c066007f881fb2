#include "scheduler/base/log.h"
#include "tests/unit/suite.h"

#include <unistd.h>

static char *log_and_capture(dw_log_level level, const char *text)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    int original = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    dw_log(level, "%s", text);
    dup2(original, STDERR_FILENO);

    char line[256];
    ssize_t length = read(ends[0], line, sizeof line);
    ck_assert_int_gt(length, 0);
    return g_strndup(line, length);
}

TEST(a_line_has_the_time_the_level_and_the_message)
{
    g_autofree char *line = log_and_capture(DW_LOG_WARNING, "café is 100% full");
    const char *shape =
        "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z warning café is 100% full\n$";
    ck_assert_msg(g_regex_match_simple(shape, line, 0, 0), "%s", line);
}
END_TEST

TEST(users_text_cannot_forge_a_line_or_steer_a_terminal)
{
    g_autofree char *line = log_and_capture(DW_LOG_ERROR, "a\r\nb\x1b[2J");
    ck_assert_str_eq(strchr(line, ' '), " error a\\x0d\\x0ab\\x1b[2J\n");
}
END_TEST
