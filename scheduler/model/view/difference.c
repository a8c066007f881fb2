#include "scheduler/model/view/difference.h"

#include "scheduler/model/hidden.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/words.h"

#include <string.h>

static void write_value(GString *out, const char *name, const json_t *value, const dw_verbatim *row)
{
    if (!value)
        dw_json_null(out, name);
    else if (row && !row->inside)
        dw_json_raw(out, name, json_string_value(value));
    else
        dw_json_tree(out, name, value, row ? row->inside : NULL);
}

/* A part of a job: what is compared, and what is written if it differs. */
typedef struct {
    json_t *real, *shown;
} part;

static part member_of(part whole, const char *name)
{
    return (part){ json_object_get(whole.real, name), json_object_get(whole.shown, name) };
}

// NOLINTBEGIN(misc-no-recursion): a job nests no deeper than DW_JSON_DEPTH_MAX.
static void compare_objects(GString *out, const char *path, part from, part to,
                            const dw_verbatim *verbatim);

static void compare_member(GString *out, const char *path, const char *name, part from, part to,
                           const dw_verbatim *verbatim)
{
    if (json_equal(from.real, to.real))
        return;
    const dw_verbatim *row = dw_verbatim_find(verbatim, name, strlen(name));
    g_autofree char *own_path = path ? g_strconcat(path, ".", name, NULL) : g_strdup(name);
    if (json_is_object(from.real) && json_is_object(to.real)) {
        compare_objects(out, own_path, from, to, row ? row->inside : NULL);
        return;
    }
    dw_json_open_object(out, own_path);
    write_value(out, "from", from.shown, row);
    write_value(out, "to", to.shown, row);
    dw_json_close_object(out);
}

static void compare_objects(GString *out, const char *path, part from, part to,
                            const dw_verbatim *verbatim)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (to.real, name, value) {
        compare_member(out, path, name, member_of(from, name), member_of(to, name), verbatim);
    }
    json_object_foreach (from.real, name, value) {
        if (!json_object_get(to.real, name))
            compare_member(out, path, name, member_of(from, name), (part){ 0 }, verbatim);
    }
}
// NOLINTEND(misc-no-recursion)

static void compare_specs(GString *out, const dw_spec *from, const dw_spec *to,
                          const dw_grant *viewer)
{
    bool hides = !dw_grant_sees_credentials(viewer);
    json_auto_t *hidden_from = hides ? dw_copy_hiding_credentials(from->document) : NULL;
    json_auto_t *hidden_to = hides ? dw_copy_hiding_credentials(to->document) : NULL;
    compare_objects(out, NULL, (part){ from->document, hidden_from ?: from->document },
                    (part){ to->document, hidden_to ?: to->document }, dw_job_verbatim);
}

static void compare_anchors(GString *out, const dw_job *job, const dw_edit *edit)
{
    int64_t from_ms = job->anchor_is_stated ? job->anchor_ms : DW_UNSET_MS;
    int64_t to_ms = edit->anchor_is_stated ? edit->anchor_ms : DW_UNSET_MS;
    if (!edit->rearms || from_ms == to_ms)
        return;
    dw_json_open_object(out, "at");
    dw_json_instant(out, "from", from_ms);
    dw_json_instant(out, "to", to_ms);
    dw_json_close_object(out);
}

static void compare_states(GString *out, const dw_job *job, const dw_edit *edit)
{
    bool will_be_paused = (job->state == DW_JOB_PAUSED) != edit->changes_pause;
    dw_job_state state = will_be_paused ? DW_JOB_PAUSED : DW_JOB_ACTIVE;
    if (state == job->state || !(edit->rearms || edit->changes_pause))
        return;
    dw_json_open_object(out, "state");
    dw_json_string(out, "from", dw_job_state_words[job->state]);
    dw_json_string(out, "to", dw_job_state_words[state]);
    dw_json_close_object(out);
}

void dw_view_difference(GString *out, const char *name, const dw_job *job,
                        const dw_submission *submission, dw_edit_terms terms,
                        const dw_grant *viewer)
{
    dw_edit edit = dw_plan_edit(job, submission, terms);
    dw_json_open_object(out, name);
    compare_anchors(out, job, &edit);
    if (edit.changes_spec)
        compare_specs(out, job->spec, submission->spec, viewer);
    compare_states(out, job, &edit);
    dw_json_close_object(out);
}

void dw_view_settings_difference(GString *out, json_t *from, json_t *to)
{
    dw_json_open_object(out, NULL);
    compare_objects(out, NULL, (part){ from, from }, (part){ to, to }, NULL);
    dw_json_close_object(out);
}
