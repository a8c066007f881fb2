#include "scheduler/engine/lateness.h"

#include "scheduler/base/numbers.h"

void dw_lateness_note(dw_lateness *lateness, int64_t late_ms)
{
    lateness->late_ms[lateness->count++ % DW_LATENESS_SAMPLES] = late_ms;
}

void dw_lateness_report(const dw_lateness *lateness, dw_status_report *report)
{
    int64_t samples = MIN(lateness->count, DW_LATENESS_SAMPLES);
    report->lateness.samples = samples;
    if (samples == 0)
        return;
    g_autofree int64_t *sorted = g_memdup2(lateness->late_ms, samples * sizeof *sorted);
    qsort(sorted, samples, sizeof *sorted, dw_compare_int64);
    report->lateness.p50_ms = sorted[samples * 50 / 100];
    report->lateness.p90_ms = sorted[samples * 90 / 100];
    report->lateness.p99_ms = sorted[samples * 99 / 100];
    report->lateness.max_ms = sorted[samples - 1];
}
