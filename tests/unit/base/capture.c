#include "scheduler/base/capture.h"
#include "tests/unit/suite.h"

/* What reading from `offset` must give, worked out from the whole stream. */
static GBytes *expected_from(const GString *stream, size_t offset)
{
    GString *text = g_string_new(NULL);
    size_t dropped = 0;
    for (size_t i = offset; i < stream->len; i++) {
        if (i >= DW_CAPTURE_END_SIZE && i + DW_CAPTURE_END_SIZE < stream->len) {
            dropped++;
            continue;
        }
        if (dropped)
            g_string_append_printf(text, "\n[duewheel dropped %zu bytes of output here]\n",
                                   dropped);
        dropped = 0;
        g_string_append_c(text, stream->str[i]);
    }
    return g_string_free_to_bytes(text);
}

static void assert_reads(dw_capture *capture, const GString *stream, uint64_t *offset)
{
    g_autoptr(GBytes) expected = expected_from(stream, *offset);
    g_autoptr(GBytes) actual = dw_capture_read(capture, offset);
    ck_assert(g_bytes_equal(actual, expected));
    ck_assert_uint_eq(*offset, stream->len);
}

static void assert_resumes(dw_capture *capture, const GString *stream, uint64_t offset)
{
    g_autoptr(GBytes) all = dw_capture_read_all(capture);
    if (!all)
        return;
    g_autoptr(GBytes) expected = expected_from(stream, offset);
    g_autoptr(GBytes) actual = dw_capture_read_rest(all, offset);
    ck_assert(g_bytes_equal(actual, expected));
}

static const size_t lengths[] = {
    0, 1, DW_CAPTURE_END_SIZE, DW_CAPTURE_END_SIZE + 1, DW_MIB, DW_MIB + 1, 2 * DW_MIB, 4 * DW_MIB,
};

TEST_EACH(readers_get_both_ends_of_the_stream_at_any_pace, G_N_ELEMENTS(lengths))
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_auto(dw_capture) capture = DW_CAPTURE_INIT;
    g_autoptr(GString) stream = g_string_new(NULL);
    uint64_t follower = 0, latecomer = 0;
    while (stream->len < lengths[_i]) {
        size_t start = stream->len;
        size_t end = start + g_rand_int_range(random, 1, 200000);
        while (stream->len < MIN(end, lengths[_i]))
            g_string_append_c(stream, (char)g_rand_int(random));
        dw_capture_append(&capture, stream->str + start, stream->len - start);
        if (g_rand_int_range(random, 0, 5) == 0)
            assert_reads(&capture, stream, &follower);
    }
    assert_resumes(&capture, stream, follower);
    assert_resumes(&capture, stream, stream->len / 2);
    assert_resumes(&capture, stream, stream->len - stream->len / 100);
    assert_reads(&capture, stream, &follower);
    assert_reads(&capture, stream, &latecomer);
    assert_reads(&capture, stream, &latecomer);
}
END_TEST
