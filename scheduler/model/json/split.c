#include "scheduler/model/json/split.h"

#include "scheduler/base/units.h"
#include "scheduler/model/action.h"
#include "scheduler/model/json/nearest.h"
#include "scheduler/model/json/scanner.h"

#include <string.h>

/* As many as a server may have of all three, and some. */
#define ENTRIES_MAX 2000
/* How far to look for a member that tells a set from a job. It is as far as a job may go. */
#define LOOK_AHEAD_BYTES (4 * DW_MIB)

const char *const dw_section_words[] = { "pools", "calendars", "alerts", NULL };

typedef struct {
    GArray *spans;
    dw_json_span rest; /* From the latest job on, so that lines are counted only once. */
    dw_faults *faults;
    dw_set_parts *parts; /* NULL for a batch. */
    dw_section section;  /* The one that is being read. */
} splitter;

static bool is_overfull(const splitter *split)
{
    return split->spans->len > DW_BATCH_JOBS_MAX;
}

static bool take_span(dw_scanner *scanner, splitter *split, dw_json_span *span)
{
    dw_scanner_peek(scanner);
    *span = split->rest = dw_span_from(split->rest, scanner->at);
    bool is_valid = dw_scanner_value(scanner);
    span->length = scanner->at - span->text;
    return is_valid;
}

static bool take_job(dw_scanner *scanner, dw_extent name G_GNUC_UNUSED, void *context)
{
    splitter *split = context;
    dw_json_span job;
    if (!take_span(scanner, split, &job))
        return false;
    g_array_append_val(split->spans, job);
    return !is_overfull(split);
}

typedef struct {
    const char *const *names;
    bool is_found;
} member_search;

/* Stops the scan at a member that has one of the names. */
static bool pass_other_member(dw_scanner *scanner, dw_extent quoted, void *context)
{
    member_search *search = context;
    json_auto_t *name = dw_scanner_decode_name(quoted);
    search->is_found = name && g_strv_contains(search->names, json_string_value(name));
    return !search->is_found && dw_scanner_value(scanner);
}

/* Whether an object with one of these members comes next. It moves only its copy of the scanner. */
static bool has_member(dw_scanner scanner, const char *const *names)
{
    member_search search = { names, false };
    scanner.end = scanner.at + MIN((size_t)(scanner.end - scanner.at), LOOK_AHEAD_BYTES);
    if (dw_scanner_peek(&scanner) == '{')
        dw_scanner_members(&scanner, pass_other_member, &search);
    return search.is_found;
}

static bool is_set_next(const dw_scanner *scanner)
{
    return has_member(*scanner, (const char *const[]){ "jobs", NULL });
}

static bool is_job_next(const dw_scanner *scanner)
{
    static const char *const job_fields[] = { "id", "steps", DW_ACTION_WORDS NULL };
    return !is_set_next(scanner) && has_member(*scanner, job_fields);
}

static bool scan_batch(dw_scanner *scanner, splitter *split)
{
    if (is_set_next(scanner)) {
        dw_fault_at(DW_ROOT(split->faults),
                    "{\"jobs\":[...]} is a set, for PUT /v1/sets/{name}; a batch is the list "
                    "alone, or one job on each line");
        return true;
    }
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
    if (split->parts->has_jobs)
        dw_fault_at(at, "is given twice; make it one list");
    split->parts->has_jobs = true;
    if (dw_scanner_peek(scanner) == '[')
        return dw_scanner_items(scanner, take_job, split);
    dw_fault_at(at, "must be a list of jobs");
    return dw_scanner_value(scanner);
}

static bool take_entry(dw_scanner *scanner, dw_extent quoted, void *context)
{
    splitter *split = context;
    GArray *entries = split->parts->entries;
    json_auto_t *name = dw_scanner_decode_name(quoted);
    dw_set_entry entry = { .section = split->section };
    if (!take_span(scanner, split, &entry.text))
        return false;
    if (entries->len == ENTRIES_MAX) {
        dw_fault_at(DW_MEMBER(DW_ROOT(split->faults), dw_section_words[entry.section]),
                    "a set has at most %d pools, calendars and alerts", ENTRIES_MAX);
    } else {
        entry.name = g_strdup(json_string_value(name) ?: "");
        g_array_append_val(entries, entry);
    }
    return true;
}

static bool take_section(dw_scanner *scanner, splitter *split, dw_section section)
{
    const dw_place *at = DW_MEMBER(DW_ROOT(split->faults), dw_section_words[section]);
    if (split->parts->sections & 1U << section)
        dw_fault_at(at, "is given twice; make it one");
    split->parts->sections |= 1U << section;
    split->section = section;
    if (dw_scanner_peek(scanner) == '{')
        return dw_scanner_members(scanner, take_entry, split);
    dw_fault_at(at, "must have each one's settings under its name, and is no list");
    return dw_scanner_value(scanner);
}

static bool take_set_member(dw_scanner *scanner, dw_extent quoted, void *context)
{
    static const char *const known[] = { "jobs", "defaults", "pools", "alerts", "calendars", NULL };
    splitter *split = context;
    if (split->faults->count > DW_FAULTS_MAX)
        return dw_scanner_value(scanner);
    json_auto_t *decoded = dw_scanner_decode_name(quoted);
    const char *name = decoded ? json_string_value(decoded) : "";
    const dw_place *at = DW_MEMBER(DW_ROOT(split->faults), name);
    if (strcmp(name, "jobs") == 0)
        return take_jobs(scanner, split);
    if (strcmp(name, "defaults") == 0) {
        if (split->parts->defaults.text)
            dw_fault_at(at, "is given twice; make it one");
        return take_span(scanner, split, &split->parts->defaults);
    }
    for (dw_section section = 0; section < DW_SECTIONS; section++) {
        if (strcmp(name, dw_section_words[section]) == 0)
            return take_section(scanner, split, section);
    }
    if (strcmp(name, "name") != 0 && strcmp(name, "$schema") != 0 &&
        !g_str_has_prefix(name, "x-")) {
        g_autofree char *message = dw_unknown_name_message("field", name, known);
        dw_fault_at(at, "%s", message);
    }
    return dw_scanner_value(scanner);
}

static bool scan_set(dw_scanner *scanner, splitter *split)
{
    if (is_job_next(scanner)) {
        dw_fault_at(DW_ROOT(split->faults),
                    "this is a job, or a batch with one job on each line (JSON Lines), for POST "
                    "/v1/batch; a set is an object with a list: {\"jobs\":[...]}");
        return true;
    }
    bool is_valid = dw_scanner_peek(scanner) == '{'
                        ? dw_scanner_members(scanner, take_set_member, split)
                        : dw_scanner_value(scanner);
    if (!is_valid || !dw_scanner_end(scanner))
        return false;
    if (!split->parts->has_jobs && !split->parts->sections && split->faults->count == 0)
        dw_fault_at(DW_ROOT(split->faults),
                    "a set is an object with a list: {\"jobs\":[...]}; a list alone is a batch, "
                    "for POST /v1/batch");
    return true;
}

static dw_status split_by(bool (*scan)(dw_scanner *, splitter *), dw_json_span body, GArray **spans,
                          dw_set_parts *parts, dw_faults *faults, dw_error *err)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(dw_json_span));
    splitter split = { .spans = found, .rest = body, .faults = faults, .parts = parts };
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
    return split_by(scan_batch, body, spans, NULL, faults, err);
}

static void clear_entry(void *entry)
{
    g_free(((dw_set_entry *)entry)->name);
}

static int compare_sections(const void *a, const void *b)
{
    return (int)((const dw_set_entry *)a)->section - (int)((const dw_set_entry *)b)->section;
}

void dw_set_parts_clear(dw_set_parts *parts)
{
    g_clear_pointer(&parts->jobs, g_array_unref);
    g_clear_pointer(&parts->entries, g_array_unref);
}

dw_status dw_json_split_set(dw_json_span body, dw_set_parts *parts, dw_faults *faults,
                            dw_error *err)
{
    parts->entries = g_array_new(false, false, sizeof(dw_set_entry));
    g_array_set_clear_func(parts->entries, clear_entry);
    DW_TRY(split_by(scan_set, body, &parts->jobs, parts, faults, err));
    g_array_sort(parts->entries, compare_sections);
    return DW_OK;
}
