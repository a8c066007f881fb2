#include "scheduler/ops/batch.h"

#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/pools.h"
#include "scheduler/model/json/split.h"
#include "scheduler/ops/chunks.h"
#include "scheduler/ops/slices.h"

void dw_batch_result_clear(dw_batch_result *result)
{
    g_clear_pointer(&result->names, g_ptr_array_unref);
}

typedef struct {
    dw_call call;
    dw_catalog *catalog;
} catalog_request;

static dw_status take_catalog(dw_api *api, dw_call *call)
{
    ((catalog_request *)call)->catalog = dw_catalog_ref(dw_engine_catalog(api));
    return DW_OK;
}

static dw_status ask_for_catalog(dw_loop *loop, dw_catalog **catalog, dw_error *err)
{
    catalog_request request = { .call = { .kind = DW_CALL_LOOK,
                                          .apply = take_catalog,
                                          .is_slice = true,
                                          .actor = dw_server_actor() } };
    dw_status status = dw_loop_call(loop, &request.call, err);
    *catalog = request.catalog;
    return status;
}

typedef struct {
    const dw_chunk_work *work;
    const dw_catalog *catalog;
    dw_chunk *first;
    GPtrArray *names; /* Under which the actor may not be free to replace a job. */
    GArray *to_try;   /* dw_json_span of the jobs that only the engine can judge. */
    bool has_followers;
    GHashTable *coming; /* With followers: the names of the jobs so far. */
} checking;

static dw_status check_job(checking *it, dw_json_span text, dw_faults *faults, dw_error *err)
{
    const dw_actor *actor = it->work->actor;
    g_auto(dw_submission) submission = { 0 };
    DW_TRY(dw_parse_job(text, it->work->job_context, &submission, faults, err));
    if (dw_check_spec_access(actor, submission.spec, it->catalog, err) != DW_OK ||
        dw_catalog_check(it->catalog, submission.spec, err) != DW_OK) {
        dw_faults_add_error(faults, err, 0, 0);
        return err->status;
    }
    if (submission.name && dw_actor_is_limited(actor))
        g_ptr_array_add(it->names, g_strdup(submission.name));
    it->has_followers |= submission.spec->follows.count > 0;
    if (dw_put_needs_trial(actor, &submission) || submission.spec->follows.count > 0)
        g_array_append_val(it->to_try, text);
    dw_chunk_offer(it->first, &submission, text);
    return DW_OK;
}

static dw_row_key row_of_name(size_t index, void *names)
{
    return dw_row_named(DW_ROW_NAMED_JOB, ((GPtrArray *)names)->pdata[index]);
}

static dw_status check_name(dw_api *api, size_t index, void *names, dw_error *err)
{
    return dw_try_verb_on_name(api, ((GPtrArray *)names)->pdata[index], err);
}

static dw_status try_job(dw_api *api, size_t index, const dw_submission *submission, void *context,
                         dw_error *err)
{
    const checking *it = context;
    dw_put_result put;
    dw_put_options options = { .in_bulk = true, .dry_run = true, .coming = it->coming };
    if (dw_put_job(api, submission, &options, &put, err) == DW_OK)
        return DW_OK;
    return dw_refuse(err, err->status, err->code, "line %d: %s",
                     g_array_index(it->to_try, dw_json_span, index).line, err->message);
}

/* Jobs are stored in their order, so a follower has to come after those that it follows. */
static dw_status check_order(const checking *it, dw_error *err)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < it->work->jobs->len; i++) {
        dw_json_span text = g_array_index(it->work->jobs, dw_json_span, i);
        g_auto(dw_submission) job = { 0 };
        g_auto(dw_faults) faults = { 0 };
        DW_TRY(dw_parse_job(text, it->work->job_context, &job, &faults, err));
        for (const char **name = job.spec->follows.names; name && *name; name++) {
            if (!g_hash_table_contains(it->coming, *name))
                g_hash_table_add(wanted, g_strdup(*name));
        }
        if (job.name && g_hash_table_contains(wanted, job.name))
            return dw_fail(err, DW_INVALID, "line %d: put \"%s\" before the jobs that follow it",
                           text.line, job.name);
        if (job.name)
            g_hash_table_add(it->coming, g_steal_pointer(&job.name));
    }
    return DW_OK;
}

/* Faulty fields are collected, and any other refusal ends the check. The first jobs are kept, so
 * that a small batch is parsed only once. */
static dw_status check(const dw_chunk_work *work, dw_chunk *first, dw_faults *faults, dw_error *err)
{
    g_autoptr(dw_catalog) catalog = NULL;
    DW_TRY(ask_for_catalog(work->loop, &catalog, err));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) to_try = g_array_new(false, false, sizeof(dw_json_span));
    g_autoptr(GHashTable) coming = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    checking it = { work, catalog, first, names, to_try, .coming = coming };
    dw_status status = DW_OK;
    for (guint i = 0; i < work->jobs->len && faults->count < DW_FAULTS_MAX; i++) {
        dw_json_span text = g_array_index(work->jobs, dw_json_span, i);
        char prefix[24];
        g_snprintf(prefix, sizeof prefix, "/%u", i);
        faults->prefix = prefix;
        faults->line = text.line;
        status = check_job(&it, text, faults, err);
        faults->prefix = NULL;
        if (status != DW_OK && status != DW_INVALID)
            break;
    }
    DW_TRY(dw_faults_status_by_line(faults, status, err));
    if (it.has_followers)
        DW_TRY(check_order(&it, err));
    dw_chunk_work trial = { work->loop, to_try, work->job_context,
                            try_job,    &it,    .actor = work->actor };
    size_t tried = 0;
    DW_TRY(dw_chunks_run(trial, dw_chunk_new(), &tried, err));
    return dw_slices_run((dw_slice_work){ work->loop, DW_CALL_WRITE, check_name, names, names->len,
                                          work->actor, .row_of = row_of_name },
                         err);
}

static dw_status put_job(dw_api *api, size_t index G_GNUC_UNUSED, const dw_submission *submission,
                         void *context, dw_error *err)
{
    dw_put_result put;
    DW_TRY(dw_put_job(api, submission, &(dw_put_options){ .in_bulk = true }, &put, err));
    dw_batch_result *result = context;
    result->created += put.outcome == DW_PUT_CREATED;
    result->replaced += put.outcome == DW_PUT_REPLACED;
    result->unchanged += put.outcome == DW_PUT_UNCHANGED;
    g_ptr_array_add(result->names, g_strdup(put.job->name));
    return DW_OK;
}

dw_status dw_batch_put(dw_loop *loop, dw_actor *actor, dw_json_span body,
                       const dw_job_context *context, dw_batch_result *result, dw_faults *faults,
                       dw_error *err)
{
    g_autoptr(GArray) spans = NULL;
    DW_TRY(dw_json_split_batch(body, &spans, faults, err));
    result->names = g_ptr_array_new_full(spans->len, g_free);
    dw_slice_results results = { { &result->created, &result->replaced, &result->unchanged },
                                 { result->names } };
    dw_chunk_work work = { loop, spans, context, put_job, result, actor, results };
    g_autoptr(dw_chunk) first = dw_chunk_new();
    DW_TRY(check(&work, first, faults, err));
    size_t stored = 0;
    dw_status status = dw_chunks_run(work, g_steal_pointer(&first), &stored, err);
    if (status == DW_OK || stored == 0)
        return status;
    /* A refusal would promise that nothing has changed. */
    return dw_fail(err, DW_UNAVAILABLE, "the batch broke off at line %d, with %zu jobs stored: %s",
                   g_array_index(spans, dw_json_span, stored).line, stored, err->message);
}
