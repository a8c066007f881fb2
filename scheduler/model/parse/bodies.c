#include "scheduler/model/parse/bodies.h"

#include "scheduler/model/parse/parts.h"
#include "scheduler/time/instant.h"

#define LEASES_AT_ONCE_MAX 1000

/* A JSON string stands for its contents, and any other value for its own text. */
static void read_payload(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                         void *out)
{
    const char *json = json_string_value(value);
    json_error_t error;
    json_auto_t *text = json[0] == '"' ? json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error)
                                       : json_incref(value);
    if (text)
        *(GBytes **)out = g_bytes_new(json_string_value(text), json_string_length(text));
    else
        dw_fault_at(at, "is not valid text: %s", error.text);
}

dw_status dw_parse_run_now(dw_json_span body, GBytes **input, dw_faults *faults, dw_error *err)
{
    static const dw_verbatim verbatim[] = { { "input", NULL }, { 0 } };
    static const dw_field fields[] = { { "input", .read = read_payload }, { 0 } };
    json_auto_t *tree = NULL;
    g_autoptr(GBytes) read = NULL;
    DW_TRY(dw_read_body_with(body, verbatim, fields, &read, &tree, faults, err));
    *input = g_steal_pointer(&read);
    return DW_OK;
}

void dw_lease_body_clear(dw_lease_body *lease)
{
    g_clear_pointer(&lease->worker, g_free);
}

dw_status dw_parse_lease(dw_json_span body, dw_lease_body *lease, dw_faults *faults, dw_error *err)
{
    static const dw_field fields[] = {
        { "worker", dw_read_text, DW_INTO(dw_lease_body, worker), .min = 1,
          .max = DW_NAME_LENGTH_MAX },
        { "max", dw_read_int, DW_INTO(dw_lease_body, max), .min = 1, .max = LEASES_AT_ONCE_MAX },
        { "wait", dw_read_duration, DW_INTO(dw_lease_body, wait_ms), .max = DW_WAIT_MAX_MS },
        { "ttl", dw_read_duration, DW_INTO(dw_lease_body, ttl_ms), .min = 1,
          .max = DW_TIMEOUT_MAX_MS },
        { 0 },
    };
    json_auto_t *tree = NULL;
    dw_lease_body read = { .worker = "anonymous", .max = 1, .ttl_ms = DW_UNSET_MS };
    DW_TRY(dw_read_body(body, fields, &read, &tree, faults, err));
    *lease = read;
    lease->worker = g_strdup(read.worker);
    return DW_OK;
}

#define INTO(member) DW_INTO(dw_lease_report, member)
#define OUTPUT                                                                                     \
    {                                                                                              \
        "output", read_payload, INTO(output)                                                       \
    }

dw_status dw_parse_lease_report(dw_json_span body, dw_lease_verb verb, dw_lease_report *report,
                                dw_faults *faults, dw_error *err)
{
    static const dw_verbatim verbatim[] = { { "output", NULL }, { 0 } };
    static const dw_field fields[][4] = {
        [DW_LEASE_COMPLETE] = { OUTPUT },
        [DW_LEASE_FAIL] = { { "error", dw_read_text, INTO(error) },
                            { "retry", dw_read_bool, INTO(retry) },
                            OUTPUT },
        [DW_LEASE_RELEASE] = { { "in", dw_read_duration, INTO(in_ms), .max = DW_TIMEOUT_MAX_MS } },
        [DW_LEASE_EXTEND] = { { "ttl", dw_read_duration, INTO(ttl_ms), .min = 1,
                                .max = DW_TIMEOUT_MAX_MS },
                              OUTPUT },
    };
    json_auto_t *tree = NULL;
    *report = (dw_lease_report){ .retry = true, .ttl_ms = DW_UNSET_MS };
    dw_status status = dw_read_body_with(body, verbatim, fields[verb], report, &tree, faults, err);
    report->error = status == DW_OK ? g_strdup(report->error) : NULL;
    return status;
}

void dw_lease_report_clear(dw_lease_report *report)
{
    g_bytes_unref(report->output);
    g_free(report->error);
}

dw_status dw_parse_shutdown(dw_json_span body, dw_pool_state *state, dw_faults *faults,
                            dw_error *err)
{
    static const char *const modes[] = { "drain", "finish", "now", NULL };
    static const dw_pool_state states[] = { DW_POOL_DRAINING, DW_POOL_STOPPED, DW_POOL_CANCELLING };
    int mode = 0;
    static const dw_field fields[] = { { "mode", dw_read_word, .words = modes }, { 0 } };
    json_auto_t *tree = NULL;
    DW_TRY(dw_read_body(body, fields, &mode, &tree, faults, err));
    *state = states[mode];
    return DW_OK;
}

typedef struct {
    json_t *from, *to;
} time_range;

dw_status dw_parse_backfill(dw_json_span body, const dw_zone *zone, int64_t *from_ms,
                            int64_t *to_ms, dw_faults *faults, dw_error *err)
{
    static const dw_field fields[] = {
        { "from", dw_read_any, DW_INTO(time_range, from), .required = true },
        { "to", dw_read_any, DW_INTO(time_range, to), .required = true },
        { 0 },
    };
    json_auto_t *tree = NULL;
    time_range range = { 0 };
    DW_TRY(dw_read_body(body, fields, &range, &tree, faults, err));

    int64_t since = faults->count;
    const dw_place *at = DW_ROOT(faults);
    dw_expect_instant(DW_MEMBER(at, "from"), range.from, zone, from_ms);
    dw_expect_instant(DW_MEMBER(at, "to"), range.to, zone, to_ms);
    if (faults->count == since && *to_ms < *from_ms)
        dw_fault_at(DW_MEMBER(at, "to"), "is before \"from\"");
    return dw_faults_status(faults, since, err);
}

typedef struct {
    int64_t advance_ms, to_ms;
} clock_move;

dw_status dw_parse_clock(dw_json_span body, int64_t now_ms, int64_t *to_ms, dw_faults *faults,
                         dw_error *err)
{
    static const dw_field fields[] = {
        { "advance", dw_read_duration, DW_INTO(clock_move, advance_ms) },
        { "to", dw_read_instant, DW_INTO(clock_move, to_ms) },
        { 0 },
    };
    json_auto_t *tree = NULL;
    clock_move move = { DW_UNSET_MS, DW_UNSET_MS };
    DW_TRY(dw_read_body(body, fields, &move, &tree, faults, err));

    int64_t since = faults->count;
    const dw_place *at = DW_ROOT(faults);
    *to_ms = move.to_ms == DW_UNSET_MS ? now_ms + move.advance_ms : move.to_ms;
    if ((move.advance_ms == DW_UNSET_MS) == (move.to_ms == DW_UNSET_MS))
        dw_fault_at(at, "give either \"advance\", as in {\"advance\":\"24h\"}, or \"to\"");
    else if (*to_ms < now_ms)
        dw_fault_at(DW_MEMBER(at, "to"),
                    "is in the past: the clock stands at %s, and only advances",
                    dw_instant_format(now_ms).text);
    else if (*to_ms >= DW_END_OF_TIME_MS)
        dw_fault_at(DW_MEMBER(at, "advance"), "must end before the year 3000");
    return dw_faults_status(faults, since, err);
}
