/* Counts durations in bins, four to each doubling. Starts as { 0 }. */
#pragma once

#include <stdint.h>

/* The last bin takes all from about eight hours up. */
#define DW_HISTOGRAM_BINS 96

typedef struct {
    int64_t count, max_ms;
    uint32_t bins[DW_HISTOGRAM_BINS];
} dw_histogram;

void dw_histogram_add(dw_histogram *histogram, int64_t duration_ms);
void dw_histogram_merge(dw_histogram *into, const dw_histogram *other);

/* Never too low, and short of the last bin at most a quarter too high. 0 if it is empty. */
int64_t dw_histogram_percentile_ms(const dw_histogram *histogram, int percent);
