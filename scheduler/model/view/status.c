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

static void write_node(GString *out, const dw_node_report *report)
{
    const dw_node *node = &report->node;
    const char *state = node->is_stopping ? "stopping" : "up";
    dw_json_open_object(out, NULL);
    dw_json_string(out, "name", node->name);
    dw_json_string(out, "state", report->is_silent ? "silent" : state);
    dw_json_string(out, "version", node->version);
    dw_json_instant(out, "started_at", node->started_at_ms);
    dw_json_instant(out, "seen_at", node->seen_at_ms);
    dw_json_bool(out, "allow_commands", node->allows_commands);
    dw_json_int(out, "running", report->running);
    dw_json_close_object(out);
}

void dw_view_status(GString *out, const char *name, const dw_status_report *report,
                    const char *node, const GArray *nodes)
{
    dw_json_open_object(out, name);
    dw_json_string(out, "version", DW_VERSION);
    dw_json_instant(out, "time", report->now_ms);
    dw_json_string(out, "node", node);
    dw_json_bool(out, "can_write", report->can_write);
    dw_json_bool(out, "stopping", report->is_stopping);
    dw_json_bool(out, "disk_nearly_full", report->is_disk_nearly_full);
    dw_json_open_array(out, "nodes");
    for (guint i = 0; i < nodes->len; i++)
        write_node(out, &g_array_index(nodes, dw_node_report, i));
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
