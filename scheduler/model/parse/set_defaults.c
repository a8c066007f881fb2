#include "scheduler/model/parse/set_defaults.h"

#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/parts.h"

/* What makes a job the one that it is. */
static const char *const own_fields[] = {
    "id",     "at",      "in",       "every", "cron",
    "manual", "follows", "on_start", "steps", DW_ACTION_WORDS NULL
};
static const char *const merged_fields[] = { "labels", "retry", NULL };

static void drop_what_cannot_apply(json_t *job, const json_t *own)
{
    for (const dw_dependent_field *field = dw_dependent_fields; field->name; field++) {
        if (!json_object_get(own, field->name) && dw_lacks_needed_field(job, field))
            json_object_del(job, field->name);
    }
    for (const char *const *name = dw_fields_of_work; *name; name++) {
        if (dw_states(own, "heartbeat") && !json_object_get(own, *name))
            json_object_del(job, *name);
    }
    if ((dw_states(own, "manual") || dw_states(own, "on_start") || dw_states(own, "follows")) &&
        !json_object_get(own, "jitter"))
        json_object_del(job, "jitter");
}

/* A null in the job takes the place of a default too, and is then dropped. */
static json_t *merge(json_t *defaults, json_t *own)
{
    json_t *job = json_copy(own);
    json_object_update_missing(job, defaults);
    for (const char *const *name = merged_fields; *name; name++) {
        json_t *usual = json_object_get(defaults, *name), *stated = json_object_get(own, *name);
        if (json_is_object(usual) && json_is_object(stated))
            json_object_update_missing(stated, usual);
    }
    drop_what_cannot_apply(job, own);
    return job;
}

/* They are tried on a job of our own, so that a fault is told once and not for each job. */
static void check_defaults(const dw_set *set, json_t *defaults, dw_faults *faults)
{
    if (!dw_expect_type(DW_ROOT(faults), defaults, JSON_OBJECT))
        return;
    for (const char *const *name = own_fields; *name; name++) {
        if (json_object_del(defaults, *name) == 0)
            dw_fault_at(
                DW_MEMBER(DW_ROOT(faults), *name),
                "is each job's own, and cannot be a default; in YAML, share it with an anchor");
    }
    json_auto_t *probe = json_deep_copy(defaults);
    json_object_update_new(probe, json_pack("{ss ss}", "every", "1h", "http", "http://probe.test"));
    if (!dw_states(probe, "except"))
        json_object_del(probe, "dialect");
    g_auto(dw_submission) read =
        dw_read_job(DW_ROOT(faults), probe,
                    &(dw_job_context){ .zone = dw_zone_utc(), .now_ms = set->terms.now_ms });
}

static dw_status read_defaults(const dw_set *set, dw_json_span text, json_t **defaults,
                               dw_faults *faults, dw_error *err)
{
    if (!text.text) {
        *defaults = json_object();
        return DW_OK;
    }
    faults->prefix = "/defaults";
    faults->line = text.line;
    dw_status status = dw_parse_job_text(text, defaults, faults, err);
    if (status == DW_OK)
        check_defaults(set, *defaults, faults);
    faults->prefix = NULL;
    return faults->count > 0 ? dw_faults_status_by_line(faults, status, err) : DW_OK;
}

/* A job that does not parse is left for its check to tell of. */
static void rewrite(dw_set *set, dw_json_span *text, json_t *defaults)
{
    g_auto(dw_faults) ignored = { 0 };
    json_auto_t *own = NULL;
    dw_error err;
    if (dw_parse_job_text(*text, &own, &ignored, &err) != DW_OK || !json_is_object(own))
        return;
    json_auto_t *job = merge(defaults, own);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_json_tree(out, NULL, job, dw_job_verbatim);
    char *kept = g_strndup(out->str, out->len);
    g_ptr_array_add(set->texts, kept);
    *text = (dw_json_span){ kept, out->len, text->line, 1 };
}

dw_status dw_apply_set_defaults(dw_set *set, dw_json_span text, dw_faults *faults, dw_error *err)
{
    json_auto_t *defaults = NULL;
    DW_TRY(read_defaults(set, text, &defaults, faults, err));
    if (set->terms.pool)
        json_object_set_new(defaults, "pool", json_string(set->terms.pool));
    size_t size = 0;
    for (guint i = 0; i < set->jobs->len && json_object_size(defaults) > 0; i++) {
        dw_json_span *job = &g_array_index(set->jobs, dw_json_span, i);
        rewrite(set, job, defaults);
        size += job->length;
        if (size > DW_SET_BYTES_MAX)
            return dw_fail(err, DW_TOO_LARGE,
                           "line %d: a set is at most 64 MiB, and each job has its own copy of the "
                           "defaults; split the file",
                           job->line);
    }
    return DW_OK;
}
