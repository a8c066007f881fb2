#include "scheduler/model/json/split.h"

#include "scheduler/model/json/nearest.h"
#include "scheduler/model/json/scanner.h"

#include <string.h>

typedef struct {
    GArray *spans;
    dw_json_span rest; /* From the latest job on, so that lines are counted only once. */
    dw_faults *faults;
    bool has_jobs;
} splitter;

static bool is_overfull(const splitter *split)
{
    return split->spans->len > DW_BATCH_JOBS_MAX;
}

static bool take_job(dw_scanner *scanner, dw_extent name G_GNUC_UNUSED, void *context)
{
    splitter *split = context;
    dw_scanner_peek(scanner);
    split->rest = dw_span_from(split->rest, scanner->at);
    if (!dw_scanner_value(scanner))
        return false;
    dw_json_span job = split->rest;
    job.length = scanner->at - job.text;
    g_array_append_val(split->spans, job);
    return !is_overfull(split);
}

static bool scan_batch(dw_scanner *scanner, splitter *split)
{
    if (dw_scanner_peek(scanner) == '[')
        return dw_scanner_items(scanner, take_job, split) && dw_scanner_end(scanner);
    while (true) {
        /* Files that were joined bring a BOM each. */
        dw_scanner_peek(scanner);
        if (scanner->at < scanner->end)
            scanner->at = dw_json_body(scanner->at, scanner->end - scanner->at).text;
        if (dw_scanner_peek(scanner) == -1)
            return true;
        if (!take_job(scanner, (dw_extent){ 0 }, split))
            return false;
    }
}

static bool take_jobs(dw_scanner *scanner, splitter *split)
{
    const dw_place *at = DW_MEMBER(DW_ROOT(split->faults), "jobs");
    if (split->has_jobs)
        dw_fault_at(at, "is given twice; make it one list");
    split->has_jobs = true;
    if (dw_scanner_peek(scanner) == '[')
        return dw_scanner_items(scanner, take_job, split);
    dw_fault_at(at, "must be a list of jobs");
    return dw_scanner_value(scanner);
}

static bool take_set_member(dw_scanner *scanner, dw_extent quoted, void *context)
{
    splitter *split = context;
    if (split->faults->count > DW_FAULTS_MAX)
        return dw_scanner_value(scanner);
    json_auto_t *decoded = dw_scanner_decode_name(quoted);
    const char *name = decoded ? json_string_value(decoded) : "";
    if (strcmp(name, "jobs") == 0)
        return take_jobs(scanner, split);
    if (strcmp(name, "name") != 0) {
        g_autofree char *message =
            dw_unknown_name_message("field", name, (const char *const[]){ "jobs", NULL });
        dw_fault_at(DW_MEMBER(DW_ROOT(split->faults), name), "%s", message);
    }
    return dw_scanner_value(scanner);
}

static bool scan_set(dw_scanner *scanner, splitter *split)
{
    bool is_valid = dw_scanner_peek(scanner) == '{'
                        ? dw_scanner_members(scanner, take_set_member, split)
                        : dw_scanner_value(scanner);
    if (!is_valid || !dw_scanner_end(scanner))
        return false;
    if (!split->has_jobs)
        dw_fault_at(DW_ROOT(split->faults), "a set is an object with a list: {\"jobs\":[...]}");
    return true;
}

static dw_status split_by(bool (*scan)(dw_scanner *, splitter *), dw_json_span body, GArray **spans,
                          dw_faults *faults, dw_error *err)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(dw_json_span));
    splitter split = { .spans = found, .rest = body, .faults = faults };
    dw_scanner scanner = dw_scanner_start(body);
    int64_t since = faults->count;
    bool is_valid = scan(&scanner, &split);
    if (is_overfull(&split)) {
        dw_error_set(err, DW_TOO_LARGE, NULL, NULL, "a batch or a set holds at most %d jobs",
                     DW_BATCH_JOBS_MAX);
        dw_faults_add_error(faults, err, split.rest.line, 0);
        return DW_TOO_LARGE;
    }
    if (!is_valid)
        return dw_scanner_failure(&scanner, faults, err);
    DW_TRY(dw_faults_status(faults, since, err));
    *spans = g_steal_pointer(&found);
    return DW_OK;
}

dw_status dw_json_split_batch(dw_json_span body, GArray **spans, dw_faults *faults, dw_error *err)
{
    return split_by(scan_batch, body, spans, faults, err);
}

dw_status dw_json_split_set(dw_json_span body, GArray **spans, dw_faults *faults, dw_error *err)
{
    return split_by(scan_set, body, spans, faults, err);
}
