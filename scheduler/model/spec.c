#include "scheduler/model/spec.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/parse/parts.h"
#include "scheduler/model/words.h"
#include "scheduler/time/instant.h"

#include <string.h>

/* Format 1 took an `until` of 20271231 for Unix seconds. It keeps that meaning, in a form that is
 * not refused. */
static bool respell_until(json_t *document)
{
    const json_t *until = json_object_get(document, "until");
    gint64 seconds = (gint64)json_number_value(until);
    if (json_is_string(until))
        g_ascii_string_to_signed(json_string_value(until), 10, 0, INT32_MAX, &seconds, NULL);
    return dw_number_looks_like_date(seconds) && seconds < INT32_MAX &&
           json_object_set_new(document, "until",
                               json_string(dw_instant_format(seconds * DW_SECOND_MS).text)) == 0;
}

dw_spec *dw_spec_load(int64_t id, const char *text, size_t length)
{
    g_auto(dw_faults) faults = { 0 };
    json_auto_t *document = dw_json_load(text, length, dw_job_verbatim);
    if (!json_is_object(document)) {
        dw_fault_at(DW_ROOT(&faults), "the stored job is damaged");
        json_decref(document);
        document = json_pack("{sb}", "manual", true);
    }
    bool is_as_stored = !respell_until(document) && faults.count == 0;
    dw_job_context context = { .zone = dw_zone_utc(),
                               .may_be_alerts = true,
                               .stored = { is_as_stored ? text : NULL, length } };
    g_auto(dw_submission) read = dw_read_job(DW_ROOT(&faults), document, &context);

    dw_error err;
    if (dw_faults_status(&faults, 0, &err) != DW_OK)
        read.spec->fault = g_strdup(err.message);
    read.spec->id = id;
    return g_steal_pointer(&read.spec);
}

/* Counted here rather than in a GLib box, whose atomics ThreadSanitizer cannot see. */
dw_spec *dw_spec_ref(dw_spec *spec)
{
    g_atomic_int_inc(&spec->references);
    return spec;
}

void dw_spec_unref(dw_spec *spec)
{
    if (!spec || !g_atomic_int_dec_and_test(&spec->references))
        return;
    dw_schedule_release(&spec->schedule);
    g_ptr_array_unref(spec->allocations);
    json_decref(spec->document);
    g_free(spec->text);
    g_free(spec->fault);
    g_free(spec);
}

bool dw_spec_equal(const dw_spec *a, const dw_spec *b)
{
    /* The text settles it sooner, and has 3 where a fresh document may have 3.0. */
    return g_str_equal(a->text, b->text) || json_equal(a->document, b->document);
}

static bool same_member(const json_t *a, const json_t *b, const char *name)
{
    const json_t *in_a = json_object_get(a, name), *in_b = json_object_get(b, name);
    return in_a == in_b || json_equal(in_a, in_b);
}

bool dw_spec_same_timing(const dw_spec *a, const dw_spec *b)
{
    const dw_schedule *one = &a->schedule, *other = &b->schedule;
    if (one->kind != other->kind || one->every_ms != other->every_ms)
        return false;
    if (one->kind == DW_SCHEDULE_CRON)
        return one->zone == other->zone && same_member(a->document, b->document, "cron") &&
               same_member(a->document, b->document, "dialect");
    return one->zone == other->zone ||
           (!dw_schedule_keeps_local_time(one) && !dw_schedule_keeps_local_time(other));
}

static const json_t *step_document(const dw_spec *spec, int index)
{
    return spec->has_steps ? json_array_get(json_object_get(spec->document, "steps"), index)
                           : spec->document;
}

bool dw_spec_same_actions(const dw_spec *a, const dw_spec *b)
{
    if (a->step_count != b->step_count)
        return false;
    for (int i = 0; i < a->step_count; i++)
        if (!same_member(step_document(a, i), step_document(b, i),
                         dw_action_words[a->steps[i].action.kind]) ||
            a->steps[i].each.is_on != b->steps[i].each.is_on ||
            a->steps[i].each.by_lines != b->steps[i].each.by_lines)
            return false;
    return true;
}

bool dw_spec_uses_secrets(const dw_spec *spec, int step_count)
{
    for (int i = 0; i < MIN(step_count, spec->step_count); i++) {
        const dw_action *action = &spec->steps[i].action;
        const char *url = dw_type_of(action)->login_url(action);
        if (action->secrets.count > 0 || (url && strchr(url, '@')))
            return true;
    }
    return false;
}

bool dw_spec_has_label(const dw_spec *spec, const dw_pair *label)
{
    for (size_t i = 0; i < spec->label_count; i++) {
        if (strcmp(spec->labels[i].name, label->name) == 0)
            return strcmp(spec->labels[i].value, label->value) == 0;
    }
    return false;
}
