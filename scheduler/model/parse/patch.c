/* A merge patch of a job. Its nulls are merged like any value: the parser then checks their names
 * and drops them. */
#include "scheduler/model/parse/parts.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/hidden.h"
#include "scheduler/model/words.h"
#include "scheduler/time/instant.h"

/* When a patch brings a field, the stored fields that could not stand beside it go. */
typedef struct {
    const char *name;
    const char *replaces[6];
} conflict;

static const conflict schedule_conflicts[] = {
    { "at", { "manual", "on_start", "follows" } },
    { "in", { "at", "manual", "on_start", "follows" } },
    { "every", { "cron", "manual", "on_start", "follows" } },
    { "cron", { "every", "manual", "on_start", "follows" } },
    { "manual", { "at", "every", "cron", "on_start", "follows" } },
    { "on_start", { "at", "every", "cron", "manual", "follows" } },
    { "follows", { "at", "every", "cron", "manual", "on_start" } },
    { 0 },
};

static void drop_schedule_conflicts(json_t *job, const json_t *patch)
{
    for (const conflict *row = schedule_conflicts; row->name; row++)
        for (size_t i = 0; dw_states(patch, row->name) && row->replaces[i]; i++)
            json_object_del(job, row->replaces[i]);
}

/* For each of the names that the patch states, drops the others. The list ends in NULL. */
static void drop_alternatives(json_t *stored, const json_t *patch, const char *const *names)
{
    for (size_t i = 0; names[i]; i++)
        for (size_t k = 0; dw_states(patch, names[i]) && names[k]; k++)
            if (k != i)
                json_object_del(stored, names[k]);
}

static bool is_spelled_out(const json_t *action)
{
    return json_is_object(action) && !json_object_get(action, "secret") && !dw_is_hidden(action);
}

/* "http":URL stands for "http":{"url":URL}, and a patch of its other fields keeps the URL. */
static void spell_out(json_t *job, const json_t *patch, const char *action, const char *member)
{
    json_t *stored = json_object_get(job, action);
    const json_t *changes = json_object_get(patch, action);
    if (stored && !is_spelled_out(stored) && is_spelled_out(changes))
        json_object_set_new(job, action, json_pack("{sO}", member, stored));
    else if (changes && !is_spelled_out(changes))
        json_object_del(job, action);
}

static void apply_patch(json_t *job, json_t *patch)
{
    drop_schedule_conflicts(job, patch);
    drop_alternatives(job, patch, (const char *const[]){ DW_ACTION_WORDS "steps", NULL });
    for (dw_action_kind kind = 0; kind < DW_ACTION_KIND_COUNT; kind++) {
        const dw_action_type *type = dw_action_types[kind];
        const char *word = dw_action_words[kind];
        if (type->main_member)
            spell_out(job, patch, word, type->main_member);
        drop_alternatives(json_object_get(job, word), json_object_get(patch, word),
                          type->exclusive_members);
    }
    for (const char *const *name = dw_fields_of_work; *name && dw_states(patch, "heartbeat");
         name++)
        json_object_del(job, *name);
    json_object_update_recursive(job, patch);

    for (const dw_dependent_field *field = dw_dependent_fields; field->name; field++)
        if (dw_lacks_needed_field(job, field) && !dw_states(patch, field->name))
            json_object_del(job, field->name);
}

dw_status dw_parse_job_patch(const dw_job *job, dw_json_span patch, const dw_job_context *context,
                             dw_submission *submission, dw_faults *faults, dw_error *err)
{
    json_auto_t *changes = NULL;
    DW_TRY(dw_parse_job_text(patch, &changes, faults, err));
    int64_t since = faults->count;
    dw_expect_type(DW_ROOT(faults), changes, JSON_OBJECT);
    DW_TRY(dw_faults_status(faults, since, err));

    json_auto_t *merged = json_deep_copy(job->spec->document);
    if (job->anchor_is_stated)
        json_object_set_new(merged, "at", json_string(dw_instant_format(job->anchor_ms).text));
    apply_patch(merged, changes);

    dw_job_context named = *context;
    named.name = job->name;
    return dw_parse_job_tree(merged, &named, submission, faults, err);
}
