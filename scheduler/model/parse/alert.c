#include "scheduler/model/alert.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/parts.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/next_step.h"
#include "scheduler/model/words.h"

#define JOB_NAMES_MAX 1000

/* `slow` has no default length, so it joins these only with `slow_after`. */
#define USUAL_EVENTS ((DW_TROUBLE_EVENTS & ~(1U << DW_EVENT_SLOW)) | 1U << DW_EVENT_RECOVERED)

typedef struct {
    dw_alert alert;
    int format;
    const char *prefix, *set_name, *pool;
    json_t *job_names, *for_job;
} alert_draft;

static void read_events(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    if (!dw_expect_type(at, value, JSON_ARRAY))
        return;
    if (json_array_size(value) == 0)
        dw_fault_at(at, "name at least one event, such as \"failed\"");
    for (size_t i = 0; i < json_array_size(value); i++) {
        int event = -1;
        dw_read_word(DW_ITEM(at, i), json_array_get(value, i), field, &event);
        if (event >= 0)
            *(unsigned *)out |= 1U << event;
    }
}

static void read_folding(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                         void *out)
{
    if (json_is_boolean(value))
        *(dw_folding *)out = json_is_true(value) ? DW_FOLD_ALL : DW_FOLD_NOTHING;
    else if (g_strcmp0(json_string_value(value), "repeats") == 0)
        *(dw_folding *)out = DW_FOLD_REPEATS;
    else
        dw_fault_at(at, "must be true, false or \"repeats\"");
}

static void read_name(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                      void *out)
{
    const char *name = *(const char **)out = dw_expect_text(at, value);
    dw_error err;
    if (name && dw_check_name("it", name, &err) != DW_OK)
        dw_fault_at(at, "%s", err.message);
}

static void read_job_names(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    size_t count = json_array_size(value);
    if (count == 0 || count > JOB_NAMES_MAX) {
        dw_fault_at(at, "must list 1 to %d ids, as in [\"backup\"]", JOB_NAMES_MAX);
        return;
    }
    for (size_t i = 0; i < count; i++)
        read_name(DW_ITEM(at, i), json_array_get(value, i), field, &(const char *){ NULL });
    *(json_t **)out = value;
}

/* A read gives the job that carries the alert's runs, and may be sent back. */
static void read_own_job(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                         void *out G_GNUC_UNUSED)
{
    g_autofree char *prefix = dw_alert_job_name("");
    if (!g_str_has_prefix(json_string_value(value) ?: "", prefix))
        dw_fault_at(
            at,
            "is read-only, and selects no job; list its id in \"jobs\", or give its \"labels\"");
}

#define INTO(member) DW_INTO(alert_draft, member)
static const dw_field own_fields[] = {
    { "on", read_events, INTO(alert.events), .words = dw_event_words },
    { "late_after", dw_read_duration, INTO(alert.after_ms[DW_DELAY_LATE]), .min = 1 },
    { "failing_after", dw_read_duration, INTO(alert.after_ms[DW_DELAY_FAILING]), .min = 1 },
    { "slow_after", dw_read_duration, INTO(alert.after_ms[DW_DELAY_SLOW]), .min = 1 },
    { "silent_after", dw_read_duration, INTO(alert.after_ms[DW_DELAY_SILENT]), .min = 1 },
    { "after_failures", dw_read_int, INTO(alert.after_failures), .min = 1 },
    { "fold", read_folding, INTO(alert.folding) },
    { "format", dw_read_word, INTO(format), .words = dw_message_format_words },
    { "jobs", read_job_names, INTO(job_names) },
    { "prefix", read_name, INTO(prefix) },
    { "set", read_name, INTO(set_name) },
    { "pool", read_name, INTO(pool) },
    { "job", read_own_job, INTO(for_job) },
    { "name", .read = dw_read_ignored },
    { "last_delivery", .read = dw_read_ignored },
    { 0 },
};

/* Says whether there is an action. */
static bool read_fields(const dw_place *at, json_t *object, alert_draft *draft)
{
    dw_field actions[DW_ACTION_KIND_COUNT + 1] = { 0 };
    size_t count = 0;
    for (dw_action_kind kind = 0; kind < DW_ACTION_KIND_COUNT; kind++) {
        if (dw_action_types[kind]->serves & DW_FOR_ALERTS)
            actions[count++] = (dw_field){ dw_action_words[kind], dw_read_any, INTO(for_job) };
    }
    const dw_field fields[] = {
        { .fields = own_fields },
        /* The job parser judges these. */
        { "description", dw_read_any, INTO(for_job) },
        { "labels", dw_read_any, INTO(for_job) },
        { .fields = actions },
        { "timeout", dw_read_any, INTO(for_job) },
        { "retry", dw_read_any, INTO(for_job) },
        { 0 },
    };
    dw_read_fields(at, object, fields, draft);
    while (count > 0 && !json_object_get(object, actions[count - 1].name))
        count--;
    return count > 0;
}

static void fill_in_events(json_t *object, dw_alert *alert)
{
    alert->events = USUAL_EVENTS | (unsigned)(alert->after_ms[DW_DELAY_SLOW] > 0) << DW_EVENT_SLOW;
    json_t *words = json_array();
    for (dw_event event = 0; event < DW_EVENTS; event++) {
        if (alert->events & 1U << event)
            json_array_append_new(words, json_string(dw_event_words[event]));
    }
    json_object_set_new(object, "on", words);
}

static void check_combination(const dw_place *at, const json_t *object, const dw_alert *alert)
{
    for (dw_delay_kind kind = 0; kind < DW_NO_DELAY; kind++) {
        const char *event = dw_event_words[dw_delay_events[kind]];
        g_autofree char *field = g_strconcat(event, "_after", NULL);
        bool is_for_it = alert->events & 1U << dw_delay_events[kind];
        if (json_object_get(object, field) && !is_for_it)
            dw_fault_at(DW_MEMBER(at, field), "means nothing unless \"on\" has \"%s\"", event);
        else if (is_for_it && !alert->after_ms[kind])
            dw_fault_at(DW_MEMBER(at, field), "is needed, as \"on\" has \"%s\"", event);
    }
    if (alert->after_failures &&
        !(alert->events & (1U << DW_EVENT_FAILED | 1U << DW_EVENT_FAILING)))
        dw_fault_at(DW_MEMBER(at, "after_failures"),
                    "means nothing unless \"on\" has \"failed\" or \"failing\"");
    if (alert->format > DW_FORMAT_JSON && !json_object_get(object, "http"))
        dw_fault_at(DW_MEMBER(at, "format"), "is only for \"http\"");
}

/* The spec of the job that carries the alert's runs. */
static dw_spec *read_carrier(const dw_place *at, json_t *object)
{
    /* The members are shared, so that the nulls which the job parser drops leave the alert too. */
    json_auto_t *job = json_copy(object);
    for (const dw_field *field = own_fields; field->name; field++)
        json_object_del(job, field->name);
    json_object_update_new(
        job, json_pack("{sb ss ss}", "manual", true, "overlap", "allow", "pool", "alerts"));
    g_auto(dw_submission) read =
        dw_read_job(at, job, &(dw_job_context){ .zone = dw_zone_utc(), .may_be_alerts = true });
    const dw_step *step = &read.spec->steps[0];
    if (!dw_step_takes_handover(step))
        dw_fault_at(DW_MEMBER(at, dw_action_words[step->action.kind]),
                    "the event is the alert's body or stdin, so the action cannot bring its own");
    if (step->action.finishes_later)
        dw_fault_at(DW_MEMBER(at, "http"), "\"async\" is for jobs; an alert waits for no result");
    return g_steal_pointer(&read.spec);
}

static GHashTable *copy_job_names(const json_t *list)
{
    GHashTable *names = list ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        g_hash_table_add(names, g_strdup(json_string_value(json_array_get(list, i))));
    return names;
}

dw_status dw_parse_alert(const char *name, dw_json_span body, dw_alert **alert, dw_faults *faults,
                         dw_error *err)
{
    int64_t since = faults->count;
    const dw_place *root = DW_ROOT(faults);
    json_auto_t *tree = NULL;
    DW_TRY(dw_check_name("an alert's name", name, err));
    DW_TRY(dw_json_parse(body, dw_job_verbatim, &tree, faults, err));
    alert_draft draft = { .alert.after_ms = { [DW_DELAY_LATE] = DW_MINUTE_MS,
                                              [DW_DELAY_FAILING] = 2 * DW_MINUTE_MS,
                                              [DW_DELAY_SILENT] = DW_MINUTE_MS },
                          .format = DW_FORMAT_BY_HOST };
    bool has_action = read_fields(root, tree, &draft);
    DW_TRY(dw_faults_status(faults, since, err));

    dw_alert *read = &draft.alert;
    read->format = draft.format;
    json_object_del(tree, "job");
    if (!read->events)
        fill_in_events(tree, read);
    check_combination(root, tree, read);
    if (!has_action)
        dw_fault_lacks_action(root, DW_FOR_ALERTS);
    g_autoptr(dw_spec) spec = has_action ? read_carrier(root, tree) : NULL;
    DW_TRY(dw_faults_status(faults, since, err));

    GString *text = g_string_new(NULL);
    dw_json_tree(text, NULL, tree, dw_job_verbatim);
    read->name = g_strdup(name);
    read->text = g_string_free(text, false);
    read->job_names = copy_job_names(draft.job_names);
    read->prefix = g_strdup(draft.prefix);
    read->set_name = g_strdup(draft.set_name);
    read->pool = g_strdup(draft.pool);
    read->spec = g_steal_pointer(&spec);
    *alert = g_memdup2(read, sizeof *read);
    return DW_OK;
}
