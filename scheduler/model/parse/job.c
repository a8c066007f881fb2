#include "scheduler/model/actions/type.h"
#include "scheduler/model/parse/parts.h"

#include "scheduler/model/hidden.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/follows.h"
#include "scheduler/model/policy_words.h"

#include <string.h>

#define LABELS_MAX 32
#define LABEL_VALUE_LENGTH_MAX 1000
/* A hidden value counts twice, and there are the read-only fields. */
#define TEXT_VALUES_MAX (2 * DW_JSON_VALUES_MAX + 1000)

#define ACTION_VERBATIM(KIND, word) { .inside = dw_##word##_verbatim },
static const dw_verbatim step_verbatim[] = { DW_ACTION_KINDS(ACTION_VERBATIM){ 0 } };
static const dw_verbatim steps_verbatim[] = { { DW_EACH_ITEM, step_verbatim }, { 0 } };
const dw_verbatim dw_job_verbatim[] = {
    { .inside = step_verbatim },
    { "steps", steps_verbatim },
    { "effective", NULL }, /* It is ignored, and may repeat much of the job for each step. */
    { 0 },
};

typedef struct {
    const char *name, *description;
    json_t *labels;
    bool paused;
    dw_schedule_draft schedule;
    dw_work_draft work;
    dw_spec spec;
} job_draft;

#define INTO(member) DW_INTO(job_draft, member)
static const dw_field job_fields[] = {
    { "id", dw_read_text, INTO(name) },
    { "description", dw_read_text, INTO(description) },
    { "labels", dw_read_any, INTO(labels) },
    { INTO(schedule), .fields = dw_schedule_fields },
    { "paused", dw_read_bool, INTO(paused) },
    { "missed", dw_read_word, INTO(spec.missed), .words = dw_missed_words },
    { "expires", dw_read_duration, INTO(spec.expires_ms), .min = 1 },
    { "overlap", dw_read_word, INTO(spec.overlap), .words = dw_overlap_words },
    { INTO(work.own), .fields = dw_step_fields },
    { "steps", dw_read_any, INTO(work.steps) },
    { "key", dw_read_text, INTO(work.key), .min = 1, .max = DW_KEY_LENGTH_MAX },
    { "priority", dw_read_int, INTO(spec.priority), .max = 9 },
    { "on_interrupt", dw_read_word, INTO(work.on_interrupt), .words = dw_interrupt_words },
    { "pause_after_failures", dw_read_int, INTO(spec.pause_after_failures), .min = 1 },
    { "keep", dw_read_duration, INTO(spec.keep_ms) },
    { "metrics", dw_read_bool, INTO(spec.has_metrics) },
    { "state", .read = dw_read_ignored },
    { "cancelled_by", .read = dw_read_ignored },
    { "paused_until", .read = dw_read_ignored },
    { "ping", .read = dw_read_ignored },
    { "pinged_at", .read = dw_read_ignored },
    { "version", .read = dw_read_ignored },
    { "created_at", .read = dw_read_ignored },
    { "updated_at", .read = dw_read_ignored },
    { "next_run_at", .read = dw_read_ignored },
    { "last_run", .read = dw_read_ignored },
    { "recent", .read = dw_read_ignored },
    { "summary", .read = dw_read_ignored },
    { "set", .read = dw_read_ignored },
    { "effective", .read = dw_read_ignored },
    { 0 },
};

const char *const dw_fields_of_work[] = {
    "timeout", "retry", "on_interrupt", "overlap",  "missed",  "expires",
    "jitter",  "mode",  "manual",       "on_start", "follows", NULL,
};

static void check_label(const dw_place *at, const char *name, const char *value)
{
    if (!*name || strchr(name, '=') || g_utf8_strlen(name, -1) > DW_NAME_LENGTH_MAX)
        dw_fault_at(at, "a label's name must have 1 to %d characters, and no \"=\"",
                    DW_NAME_LENGTH_MAX);
    else if (g_utf8_strlen(value, -1) > LABEL_VALUE_LENGTH_MAX)
        dw_fault_at(at, "a label's value must have at most %d characters", LABEL_VALUE_LENGTH_MAX);
}

static void read_labels(const dw_place *at, json_t *labels, dw_spec *spec)
{
    spec->labels = dw_read_pairs(at, labels, check_label, spec, NULL, &spec->label_count);
    if (spec->label_count > LABELS_MAX)
        dw_fault_at(at, "a job has at most %d labels", LABELS_MAX);
}

GArray *dw_read_bare_labels(const dw_place *at, json_t *map)
{
    g_autoptr(GPtrArray) allocations = g_ptr_array_new_with_free_func(g_free);
    dw_spec holder = { .allocations = allocations };
    read_labels(at, map, &holder);
    return g_array_append_vals(g_array_new(false, false, sizeof(dw_pair)), holder.labels,
                               holder.label_count);
}

static char *read_name(const dw_place *at, const json_t *object, const char *stated,
                       const dw_job_context *context)
{
    const char *name = context->name ? context->name : stated;
    dw_error err;
    if (name && dw_check_name("an id", name, &err) != DW_OK)
        dw_fault_at(at, "%s", err.message);
    else if (stated && strcmp(stated, name) != 0)
        dw_fault_at(at, "differs from the id in the URL, \"%s\"; make them agree or leave it out",
                    name);
    else if (!name && context->needs_name_in && !json_object_get(object, "id"))
        dw_fault_at(at, "each job of %s needs an \"id\"", context->needs_name_in);
    return g_strdup(name);
}

/* Each due time has a window of its own, whatever has become of the others. */
static void read_heartbeat(const dw_place *at, const json_t *object, dw_spec *spec)
{
    for (const char *const *name = dw_fields_of_work; *name; name++) {
        if (json_object_get(object, *name))
            dw_fault_at(DW_MEMBER(at, *name), "means nothing for a heartbeat, which runs nothing");
    }
    if (spec->schedule.kind == DW_SCHEDULE_FIXED_RATE)
        spec->schedule.kind = DW_SCHEDULE_FIXED_DELAY;
    spec->overlap = DW_OVERLAP_ALLOW;
    spec->missed = DW_MISSED_ALL;
    spec->steps[0].timeout_ms = spec->schedule.ping_within_ms;
}

/* What is left of the object once the submission has taken its own fields. */
static void store_document(dw_spec *spec, json_t *object, const dw_job_context *context)
{
    spec->document = json_incref(object);
    static const char *const taken[] = { "id", "at", "in", "paused" };
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        json_object_del(object, taken[i]);
    if (context->stored.text) {
        spec->length = context->stored.length;
        spec->text = g_strndup(context->stored.text, spec->length);
        return;
    }
    GString *text = g_string_sized_new(511);
    dw_json_tree(text, NULL, object, dw_job_verbatim);
    spec->length = text->len;
    spec->text = g_string_free(text, false);
}

dw_submission dw_read_job(const dw_place *at, json_t *object, const dw_job_context *context)
{
    job_draft draft = {
        .schedule = DW_SCHEDULE_DRAFT,
        .work = { .on_interrupt = -1,
                  .use = DW_FOR_JOBS | (context->may_be_alerts ? DW_FOR_ALERTS : 0) },
        .spec = { .expires_ms = DW_NEVER_MS, .keep_ms = DW_UNSET_MS, .references = 1 },
    };
    dw_read_fields(at, object, job_fields, &draft);
    char *name = read_name(DW_MEMBER(at, "id"), object, draft.name, context);

    dw_spec *spec = g_memdup2(&draft.spec, sizeof *spec);
    spec->allocations = g_ptr_array_new_with_free_func(g_free);
    spec->schedule = dw_read_schedule(at, object, &draft.schedule, context);
    spec->jitter_ms = draft.schedule.jitter_ms;
    if (draft.schedule.follows)
        spec->follows =
            dw_read_follows(DW_MEMBER(at, "follows"), draft.schedule.follows, name, spec);
    read_labels(DW_MEMBER(at, "labels"), draft.labels, spec);
    dw_read_steps(at, &draft.work, spec);
    spec->states_metrics = json_object_get(object, "metrics") != NULL;
    if (draft.work.own.actions[DW_ACTION_HEARTBEAT])
        read_heartbeat(at, object, spec);

    dw_submission submission = {
        .name = name,
        .at_ms = spec->schedule.anchor_ms,
        .in_ms = draft.schedule.in_ms,
        .at_wall_ms = spec->schedule.zone ? dw_read_local_start(&draft.schedule) : DW_NEVER_MS,
        .spec = spec,
    };
    if (json_object_get(object, "paused"))
        submission.paused = draft.paused ? DW_PAUSED_YES : DW_PAUSED_NO;
    spec->schedule.anchor_ms = DW_UNSET_MS;
    store_document(spec, object, context);
    return submission;
}

static dw_status refuse_size(size_t length, dw_error *err)
{
    return dw_fail(
        err, DW_TOO_LARGE,
        "a job is at most 1 MiB, and this one has %zu bytes; send a reference to the data", length);
}

// NOLINTNEXTLINE(misc-no-recursion): a job nests no deeper than DW_JSON_DEPTH_MAX.
static size_t count_values(json_t *tree)
{
    size_t count = 1, i = 0;
    const char *name = NULL;
    json_t *child = NULL;
    json_object_foreach (tree, name, child)
        count += count_values(child);
    json_array_foreach (tree, i, child)
        count += count_values(child);
    return count;
}

bool dw_spec_is_larger(const dw_spec *spec, size_t limit)
{
    size_t length = spec->length;
    for (const char *at = spec->text; length > limit && (at = strchr(at, '\\')); at += 2) {
        if (at[1] != 'u')
            continue;
        gunichar code = 0;
        for (int i = 2; i < 6; i++)
            code = code << 4 | g_ascii_xdigit_value(at[i]);
        bool is_half_of_pair = code >= 0xD800 && code <= 0xDFFF;
        if (code >= 0x80)
            length -= strlen("\\uXXXX") - (is_half_of_pair ? 2 : g_unichar_to_utf8(code, NULL));
    }
    return length > limit;
}

dw_status dw_check_spec_size(const dw_spec *spec, dw_error *err)
{
    if (dw_spec_is_larger(spec, DW_JOB_BYTES_MAX))
        return refuse_size(spec->length, err);
    /* One more, for the time zone that the server may have added. */
    if (count_values(spec->document) > DW_JSON_VALUES_MAX + 1)
        return dw_fail(err, DW_TOO_LARGE,
                       "a job holds at most %d JSON values, besides its payloads",
                       DW_JSON_VALUES_MAX);
    return DW_OK;
}

dw_status dw_parse_job_text(dw_json_span text, json_t **tree, dw_faults *faults, dw_error *err)
{
    if (text.length <= DW_JOB_TEXT_BYTES_MAX)
        return dw_json_parse_up_to(TEXT_VALUES_MAX, text, dw_job_verbatim, tree, faults, err);
    dw_status status = refuse_size(text.length, err);
    dw_faults_add_error(faults, err, 0, 0);
    return status;
}

dw_status dw_parse_job_tree(json_t *tree, const dw_job_context *context, dw_submission *submission,
                            dw_faults *faults, dw_error *err)
{
    int64_t since = faults->count;
    if (!json_is_object(tree)) {
        dw_fault_at(DW_ROOT(faults), "a job must be an object%s",
                    json_is_array(tree) ? "; a list of jobs goes to /v1/batch" : "");
        return dw_faults_status(faults, since, err);
    }
    bool has_hidden = dw_stand_in_for_hidden(tree);
    g_auto(dw_submission) read = dw_read_job(DW_ROOT(faults), tree, context);
    read.has_hidden = has_hidden;
    DW_TRY(dw_faults_status(faults, since, err));
    if (!has_hidden && dw_check_spec_size(read.spec, err) != DW_OK) {
        dw_faults_add_error(faults, err, 0, 0);
        return err->status;
    }
    *submission = read;
    read.name = NULL;
    read.spec = NULL;
    return DW_OK;
}

dw_status dw_parse_job(dw_json_span text, const dw_job_context *context, dw_submission *submission,
                       dw_faults *faults, dw_error *err)
{
    json_auto_t *tree = NULL;
    DW_TRY(dw_parse_job_text(text, &tree, faults, err));
    return dw_parse_job_tree(tree, context, submission, faults, err);
}
