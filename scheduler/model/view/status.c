#include "scheduler/model/view/view.h"

#include "scheduler/model/words.h"

static void write_counts(GString *out, const char *name, const char *const *states,
                         const int64_t *counts)
{
    dw_json_open_object(out, name);
    for (size_t i = 0; states[i]; i++)
        dw_json_int(out, states[i], counts[i]);
    dw_json_close_object(out);
}

static void write_lateness(GString *out, const dw_status_report *report)
{
    bool is_known = report->lateness.samples > 0;
    dw_json_open_object(out, "lateness");
    dw_json_int(out, "samples", report->lateness.samples);
    dw_json_int_if(out, "p50_ms", is_known, report->lateness.p50_ms);
    dw_json_int_if(out, "p90_ms", is_known, report->lateness.p90_ms);
    dw_json_int_if(out, "p99_ms", is_known, report->lateness.p99_ms);
    dw_json_int_if(out, "max_ms", is_known, report->lateness.max_ms);
    dw_json_close_object(out);
}

void dw_view_status(GString *out, const char *name, const dw_status_report *report,
                    const char *node)
{
    dw_json_open_object(out, name);
    dw_json_string(out, "version", DW_VERSION);
    dw_json_instant(out, "time", report->now_ms);
    dw_json_string(out, "node", node);
    dw_json_bool(out, "can_write", report->can_write);
    dw_json_bool(out, "stopping", report->is_stopping);
    dw_json_bool(out, "disk_nearly_full", report->is_disk_nearly_full);
    dw_json_open_array(out, "nodes");
    dw_json_open_object(out, NULL);
    dw_json_string(out, "name", node);
    dw_json_instant(out, "started_at", report->started_at_ms);
    dw_json_close_object(out);
    dw_json_close_array(out);
    write_counts(out, "jobs", dw_job_state_words, report->jobs);
    write_counts(out, "runs", dw_run_state_words, report->runs);
    write_lateness(out, report);
    if (report->grant) {
        dw_json_open_object(out, "token");
        dw_view_grant_members(out, report->grant);
        dw_json_close_object(out);
    }
    dw_json_close_object(out);
}
