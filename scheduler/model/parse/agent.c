#include "scheduler/model/agent.h"

#include "scheduler/base/capture.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/json/fields.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/words.h"
#include "scheduler/runner.h"

#define ID_LENGTH_MAX 40
#define HELD_MAX (4 * DW_AGENT_SLOTS_MAX)
#define OUTPUT_BYTES_MAX (2 * DW_CAPTURE_END_SIZE + 100)
#define ID_FIELD(name, type, member)                                                               \
    {                                                                                              \
        name, dw_read_text, DW_INTO(type, member), .min = 1, .max = ID_LENGTH_MAX,                 \
                                                   .required = true                                \
    }

static void read_lease(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                       void *out)
{
    dw_held_attempt *held = out;
    const char *name = dw_expect_text(at, value);
    if (name &&
        (g_strlcpy(held->name.text, name, sizeof held->name.text) >= sizeof held->name.text ||
         !dw_lease_name_parse(name, &held->run, &held->attempt)))
        dw_fault_at(at, "is not the name of a lease");
}

static void read_leases(const dw_place *at, json_t *list, const dw_field *field, void *out)
{
    if (dw_expect_type(at, list, JSON_ARRAY) && json_array_size(list) > HELD_MAX)
        dw_fault_at(at, "must list at most %d leases", HELD_MAX);
    for (size_t i = 0; i < MIN(json_array_size(list), HELD_MAX); i++) {
        dw_held_attempt held = { .is_stopping = g_str_equal(field->name, "stopping") };
        read_lease(DW_ITEM(at, i), json_array_get(list, i), field, &held);
        g_array_append_val(*(GArray **)out, held);
    }
}

dw_status dw_parse_agent_poll(const char *pool, const char *name, dw_json_span body,
                              dw_agent_poll *poll, dw_faults *faults, dw_error *err)
{
    static const dw_field fields[] = {
        ID_FIELD("id", dw_agent_poll, agent.id),
        ID_FIELD("boot", dw_agent_poll, agent.boot),
        ID_FIELD("version", dw_agent_poll, agent.version),
        { "slots", dw_read_int, DW_INTO(dw_agent_poll, agent.slots), .min = 1,
          .max = DW_AGENT_SLOTS_MAX, .required = true },
        { "running", read_leases, DW_INTO(dw_agent_poll, held) },
        { "stopping", read_leases, DW_INTO(dw_agent_poll, held) },
        { "wait", dw_read_duration, DW_INTO(dw_agent_poll, wait_ms), .max = DW_AGENT_WAIT_MAX_MS },
        { 0 },
    };
    json_auto_t *tree = NULL;
    *poll = (dw_agent_poll){ .held = g_array_new(false, false, sizeof(dw_held_attempt)) };
    DW_TRY(dw_check_name("an agent's name", name, err));
    DW_TRY(dw_read_body(body, fields, poll, &tree, faults, err));
    const dw_agent *read = &poll->agent;
    poll->agent = (dw_agent){ g_intern_string(pool),          g_intern_string(name),
                              g_intern_string(read->id),      g_intern_string(read->boot),
                              g_intern_string(read->version), read->slots,
                              .silent_since_ms = DW_UNSET_MS };
    return DW_OK;
}

static void read_id(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                    void *out)
{
    dw_short_text *id = out;
    if (g_strlcpy(id->text, dw_expect_text(at, value) ?: "", sizeof id->text) >= sizeof id->text)
        dw_fault_at(at, "must have at most %d characters", ID_LENGTH_MAX);
}

static void read_bytes(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    g_autoptr(GBytes) bytes = dw_bytes_of_base64(dw_expect_text(at, value));
    size_t size = bytes ? g_bytes_get_size(bytes) : 0;
    if (size > (size_t)field->max)
        dw_fault_at(at, "must be at most %" G_GINT64_FORMAT " bytes, in base64", field->max);
    else if (size > 0)
        *(GBytes **)out = g_steal_pointer(&bytes);
}

static void read_outcome(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                         void *out)
{
    static const char *const words[] = { "succeeded", "exit_code",   "signal", "timeout",
                                         "launch",    "interrupted", NULL };
    static const dw_reason reasons[] = { DW_REASON_SUCCEEDED, DW_REASON_EXIT_CODE,
                                         DW_REASON_SIGNAL,    DW_REASON_TIMEOUT,
                                         DW_REASON_LAUNCH,    DW_REASON_INTERRUPTED };
    int index = -1;
    dw_read_word(at, value, &(dw_field){ .words = words }, &index);
    if (index >= 0)
        *(dw_reason *)out = reasons[index];
}

static void read_error(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    const char *text = NULL;
    dw_read_text(at, value, field, &text);
    *(char **)out = g_strdup(text);
}

#define INTO(member) DW_INTO(dw_agent_report, member)

dw_status dw_parse_agent_report(dw_json_span body, dw_agent_report *report, dw_faults *faults,
                                dw_error *err)
{
    static const dw_field fields[] = {
        { "id", read_id, INTO(agent_id), .required = true },
        { "lease", read_lease, INTO(attempt), .required = true },
        { "output", read_bytes, INTO(result.output), .max = OUTPUT_BYTES_MAX },
        { "from", dw_read_int64, INTO(from) },
        { "to", dw_read_int64, INTO(to) },
        { "outcome", read_outcome, INTO(result.outcome) },
        { "code", dw_read_int, INTO(result.code), .max = 255 },
        { "error", read_error, INTO(result.error), .max = 4000 },
        { "handover", read_bytes, INTO(result.handover), .max = DW_LIST_BYTES_MAX },
        { "handover_was_cut", dw_read_bool, INTO(result.handover_was_cut) },
        { "handover_has_secret", dw_read_bool, INTO(result.handover_has_secret) },
        { "age_ms", dw_read_int64, INTO(result.age_ms), .max = DW_END_OF_TIME_MS },
        { 0 },
    };
    json_auto_t *tree = NULL;
    *report = (dw_agent_report){ .result = DW_RESULT(DW_REASON_NONE) };
    return dw_read_body(body, fields, report, &tree, faults, err);
}

dw_status dw_parse_agent_leave(dw_json_span body, dw_short_text *id, dw_faults *faults,
                               dw_error *err)
{
    static const dw_field fields[] = { { "id", read_id, .required = true }, { 0 } };
    json_auto_t *tree = NULL;
    return dw_read_body(body, fields, id, &tree, faults, err);
}
