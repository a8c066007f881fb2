/* Batches, sets and crontabs. */
#include "scheduler/model/json/split.h"
#include "server/sets/yaml.h"
#include "tests/fuzz/fuzz.h"

static void read_as_batch(dw_json_span body)
{
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(GArray) spans = NULL;
    dw_error err;
    if (!accepted(dw_json_split_batch(body, &spans, &faults, &err), &err))
        return;
    const char *end = body.text;
    for (unsigned i = 0; i < spans->len; i++) {
        dw_json_span span = g_array_index(spans, dw_json_span, i);
        g_assert(span.text >= end && span.length > 0);
        end = span.text + span.length;
    }
    g_assert(end <= body.text + body.length);
}

/* A set is checked whole before it is stored, so each job of one that passes has to parse. */
static void read_as_set(dw_json_span body, dw_set_format format)
{
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(dw_set) set = NULL;
    dw_error err;
    dw_set_terms terms = { .format = format, .zone = dw_zone_utc(), .now_ms = FUZZ_NOW_MS };
    if (!accepted(dw_read_set("s", body, terms, &set, &faults, &err), &err))
        return;
    dw_job_context context = dw_set_context(set);
    g_assert(g_hash_table_size(set->lines) == set->jobs->len);
    for (unsigned i = 0; i < set->jobs->len; i++) {
        g_auto(dw_submission) job = { 0 };
        dw_json_span span = g_array_index(set->jobs, dw_json_span, i);
        g_assert(dw_parse_job(span, &context, &job, &faults, &err) == DW_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dw_json_span body = dw_json_body((const char *)data, size);
    read_as_batch(body);
    read_as_set(body, DW_SET_JSON);
    read_as_set(body, DW_SET_YAML);
    read_as_set(body, DW_SET_CRONTAB);
    read_as_set(body, DW_SET_SYSTEM_CRONTAB);
    return 0;
}
