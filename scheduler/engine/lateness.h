/* How late the latest scheduled runs started. */
#pragma once

#include "scheduler/model/reports.h"

#define DW_LATENESS_SAMPLES 4096

typedef struct {
    int64_t late_ms[DW_LATENESS_SAMPLES];
    const char *pools[DW_LATENESS_SAMPLES]; /* Interned. */
    int64_t count;
} dw_lateness;

void dw_lateness_note(dw_lateness *lateness, const char *pool, int64_t late_ms);
void dw_lateness_report(const dw_lateness *lateness, dw_scope scope, dw_status_report *report);
