#include "scheduler/model/reports.h"

void dw_job_report_clear(dw_job_report *report)
{
    g_clear_pointer(&report->job, dw_job_free);
    g_clear_pointer(&report->last_run, dw_run_free);
    g_clear_pointer(&report->recent, g_ptr_array_unref);
}

void dw_pool_report_free(dw_pool_report *report)
{
    dw_pool_unref(report->pool);
    g_clear_pointer(&report->busy, g_array_unref);
    g_clear_pointer(&report->held_keys, g_array_unref);
    g_clear_pointer(&report->overrides, g_array_unref);
    g_clear_pointer(&report->agents, g_array_unref);
    g_free(report);
}

void dw_lease_free(dw_lease *lease)
{
    dw_run_free(lease->run);
    g_clear_pointer(&lease->input, g_bytes_unref);
    g_free(lease);
}

void dw_explanation_clear(dw_explanation *explanation)
{
    g_clear_pointer(&explanation->detail, g_free);
    g_clear_pointer(&explanation->run, dw_run_free);
}
