#include "tests/unit/model/json_support.h"

#include <string.h>

const char *quoted(const char *text)
{
    g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
    return g_intern_string(copy);
}

dw_json_span body_of(const char *text)
{
    return dw_json_body(quoted(text), strlen(text));
}

dw_job_context server_context(void)
{
    dw_job_context context = { .now_ms = NOW_MS };
    dw_error err;
    ck_assert_int_eq(dw_zone_find(SERVER_ZONE, &context.zone, &err), DW_OK);
    return context;
}

dw_submission sound_job(const char *text)
{
    dw_job_context context = server_context();
    g_auto(dw_faults) faults = { 0 };
    dw_submission submission = { 0 };
    dw_error err;
    dw_status status = dw_parse_job(body_of(text), &context, &submission, &faults, &err);
    ck_assert_msg(status == DW_OK, "%.300s: %s", text, err.message);
    return submission;
}

dw_job *job_of(const dw_submission *submission)
{
    dw_spec *spec = submission->spec;
    dw_job job = {
        .name = submission->name ? submission->name : "job",
        .spec = spec,
        .version = 1,
        .kind = spec->schedule.kind,
        .pool = "first",
        .anchor_ms = NOW_MS + MAX(submission->in_ms, 0),
        .anchor_is_stated = submission->at_ms != DW_UNSET_MS || submission->in_ms != DW_UNSET_MS,
        .next_due_ms = DW_NEVER_MS,
        .created_at_ms = NOW_MS,
        .updated_at_ms = NOW_MS,
    };
    if (submission->at_ms != DW_UNSET_MS)
        job.anchor_ms = submission->at_ms;
    return dw_job_copy(&job);
}

void assert_mentions(const char *message, const char *gist)
{
    ck_assert_msg(strstr(message, quoted(gist)) || strstr(message, gist), "<%s> lacks <%s>",
                  message, gist);
}

void assert_only_fault(dw_status status, const dw_faults *faults, const bad_body *expected)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    dw_json_faults(listed, NULL, faults);
    ck_assert_msg(status == DW_INVALID && faults->count == 1, "%.200s gave status %d and %.999s",
                  expected->text, status, listed->str);
    const dw_fault *fault = &g_array_index(faults->kept, dw_fault, 0);
    ck_assert_msg(g_str_equal(fault->pointer, expected->pointer), "%.200s gave %.999s",
                  expected->text, listed->str);
    assert_mentions(fault->detail, expected->gist);
}

static json_t *load(const char *text)
{
    json_t *tree =
        json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    ck_assert_msg(tree, "not JSON: %s", text);
    return tree;
}

void assert_json(const char *actual, const char *expected)
{
    json_auto_t *found = load(actual);
    json_auto_t *wanted = load(quoted(expected));
    ck_assert_msg(json_equal(found, wanted), "got %s\nnot %s", actual, quoted(expected));
}

void assert_member(const char *actual, const char *name, const char *expected)
{
    json_auto_t *found = load(actual);
    json_auto_t *wanted = load(quoted(expected));
    ck_assert_msg(json_equal(json_object_get(found, name), wanted), "%s is not %s in %s", name,
                  quoted(expected), actual);
}
