/* How late the latest scheduled runs started. */
#pragma once

#include "scheduler/model/reports.h"

#define DW_LATENESS_SAMPLES 4096

typedef struct {
    int64_t late_ms[DW_LATENESS_SAMPLES];
    int64_t count;
} dw_lateness;

void dw_lateness_note(dw_lateness *lateness, int64_t late_ms);
void dw_lateness_report(const dw_lateness *lateness, dw_status_report *report);
