#include "server/feed/histogram.h"

#include "scheduler/base/units.h"
#include "tests/unit/suite.h"

TEST(a_percentile_is_never_too_low_and_at_most_a_quarter_too_high)
{
    for (int64_t late_ms = 0; late_ms < 8 * DW_HOUR_MS; late_ms += 1 + late_ms / 100) {
        dw_histogram histogram = { 0 };
        dw_histogram_add(&histogram, late_ms);
        dw_histogram_add(&histogram, late_ms);
        dw_histogram_add(&histogram, DW_WEEK_MS);
        ck_assert_int_ge(dw_histogram_percentile_ms(&histogram, 50), late_ms);
        ck_assert_int_le(dw_histogram_percentile_ms(&histogram, 50), late_ms + late_ms / 4);
        ck_assert_int_eq(dw_histogram_percentile_ms(&histogram, 99), DW_WEEK_MS);
    }
}
END_TEST

TEST(merged_histograms_count_as_one)
{
    dw_histogram prompt = { 0 }, late = { 0 };
    for (int i = 0; i < 98; i++)
        dw_histogram_add(&prompt, 3);
    dw_histogram_add(&late, 1000);
    dw_histogram_add(&late, 1001);
    dw_histogram_merge(&prompt, &late);
    ck_assert_int_eq(dw_histogram_percentile_ms(&prompt, 50), 3);
    ck_assert_int_eq(dw_histogram_percentile_ms(&prompt, 99), 1001);
}
END_TEST
