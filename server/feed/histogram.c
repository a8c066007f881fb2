#include "server/feed/histogram.h"

#include <glib.h>

/* A bin is a duration's leading three bits, and how far they were shifted. */
static int bin_of(int64_t duration_ms)
{
    int shift = MAX((int)g_bit_storage((gulong)duration_ms) - 3, 0);
    return MIN(4 * shift + (int)(duration_ms >> shift), DW_HISTOGRAM_BINS - 1);
}

static int64_t top_of_bin_ms(int bin)
{
    int shift = MAX(bin / 4 - 1, 0);
    return ((int64_t)(bin - 4 * shift + 1) << shift) - 1;
}

void dw_histogram_add(dw_histogram *histogram, int64_t duration_ms)
{
    histogram->bins[bin_of(duration_ms)]++;
    histogram->count++;
    histogram->max_ms = MAX(histogram->max_ms, duration_ms);
}

void dw_histogram_merge(dw_histogram *into, const dw_histogram *other)
{
    for (int bin = 0; bin < DW_HISTOGRAM_BINS; bin++)
        into->bins[bin] += other->bins[bin];
    into->count += other->count;
    into->max_ms = MAX(into->max_ms, other->max_ms);
}

int64_t dw_histogram_percentile_ms(const dw_histogram *histogram, int percent)
{
    int64_t left = histogram->count * percent / 100;
    for (int bin = 0; bin < DW_HISTOGRAM_BINS - 1; bin++) {
        left -= histogram->bins[bin];
        if (left < 0)
            return MIN(top_of_bin_ms(bin), histogram->max_ms);
    }
    return histogram->max_ms;
}
