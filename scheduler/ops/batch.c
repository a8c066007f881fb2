/* Past the first chunk, each job is parsed twice, to check it and to store it: parsed, a whole
 * batch would take many times the memory of its text. */
#include "scheduler/ops/batch.h"

#include "scheduler/engine/jobs.h"
#include "scheduler/engine/pools.h"
#include "scheduler/model/json/split.h"
#include "scheduler/ops/slices.h"

#define CHUNK_JOBS_MAX 1000
#define CHUNK_BYTES_MAX (256 * DW_KIB)

typedef struct {
    dw_loop *loop;
    const dw_job_context *context;
    const dw_json_span *jobs;
    size_t job_count;
    dw_batch_result *result;
} batch;

void dw_batch_result_clear(dw_batch_result *result)
{
    g_clear_pointer(&result->names, g_ptr_array_unref);
}

/* The parsed jobs that the engine is given at one time. */
typedef struct {
    size_t first, bytes;
    GArray *submissions;
    dw_batch_result *result;
} chunk;

static chunk *chunk_new(const batch *whole, size_t first)
{
    chunk *part = g_new(chunk, 1);
    *part = (chunk){ first, 0, g_array_new(false, false, sizeof(dw_submission)), whole->result };
    g_array_set_clear_func(part->submissions, (GDestroyNotify)dw_submission_clear);
    return part;
}

static void chunk_free(chunk *part)
{
    g_array_unref(part->submissions);
    g_free(part);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chunk, chunk_free)

static bool chunk_has_room(const chunk *part)
{
    return part->submissions->len < CHUNK_JOBS_MAX && part->bytes < CHUNK_BYTES_MAX;
}

static void chunk_take(chunk *part, dw_submission *submission, dw_json_span text)
{
    g_array_append_vals(part->submissions, submission, 1);
    *submission = (dw_submission){ 0 };
    part->bytes += text.length;
}

typedef struct {
    dw_command command;
    dw_catalog *catalog;
} catalog_request;

static dw_status take_catalog(dw_engine *engine, dw_command *command)
{
    ((catalog_request *)command)->catalog = dw_catalog_ref(dw_engine_catalog(engine));
    return DW_OK;
}

static dw_status ask_for_catalog(dw_loop *loop, dw_catalog **catalog, dw_error *err)
{
    catalog_request request = { .command = { .kind = DW_COMMAND_LOOK, .apply = take_catalog } };
    dw_status status = dw_loop_call(loop, &request.command, err);
    *catalog = request.catalog;
    return status;
}

static dw_status check_job(dw_json_span text, const dw_job_context *context,
                           const dw_catalog *catalog, chunk *first, dw_faults *faults,
                           dw_error *err)
{
    g_auto(dw_submission) submission = { 0 };
    DW_TRY(dw_parse_job(text, context, &submission, faults, err));
    dw_status status = dw_catalog_check(catalog, submission.spec, err);
    if (status != DW_OK)
        dw_faults_add_error(faults, err, 0, 0);
    else if (chunk_has_room(first))
        chunk_take(first, &submission, text);
    return status;
}

/* Faulty fields are collected. Any other refusal ends the check, and is its status if it is the
 * first fault. */
static dw_status check_jobs(const batch *whole, const dw_catalog *catalog, chunk *first,
                            dw_faults *faults, dw_error *err)
{
    dw_status status = DW_OK;
    for (size_t i = 0; i < whole->job_count && faults->count < DW_FAULTS_MAX; i++) {
        char prefix[24];
        g_snprintf(prefix, sizeof prefix, "/%zu", i);
        faults->prefix = prefix;
        faults->line = whole->jobs[i].line;
        status = check_job(whole->jobs[i], whole->context, catalog, first, faults, err);
        faults->prefix = NULL;
        if (status != DW_OK && status != DW_INVALID)
            break;
    }
    bool stands_alone = status != DW_OK && status != DW_INVALID && faults->count == 1;
    return stands_alone ? status : dw_faults_status(faults, 0, err);
}

static dw_status check(const batch *whole, chunk *first, dw_faults *faults, dw_error *err)
{
    g_autoptr(dw_catalog) catalog = NULL;
    DW_TRY(ask_for_catalog(whole->loop, &catalog, err));
    dw_status status = check_jobs(whole, catalog, first, faults, err);
    /* What is not JSON has its place in its message already. */
    if (status != DW_OK && status != DW_MALFORMED)
        dw_error_set(err, status, err->code, NULL, "line %d: %s",
                     g_array_index(faults->kept, dw_fault, 0).line, err->message);
    return status;
}

/* It is empty past the last job. */
static chunk *parse_chunk(const batch *whole, size_t first)
{
    chunk *part = chunk_new(whole, first);
    for (size_t i = first; i < whole->job_count && chunk_has_room(part); i++) {
        dw_submission submission;
        g_auto(dw_faults) faults = { 0 };
        dw_error err;
        dw_status status = dw_parse_job(whole->jobs[i], whole->context, &submission, &faults, &err);
        g_assert(status == DW_OK);
        chunk_take(part, &submission, whole->jobs[i]);
    }
    return part;
}

static dw_status put_job(dw_engine *engine, size_t index, void *context, dw_error *err)
{
    chunk *part = context;
    dw_put_result put;
    DW_TRY(dw_put_job(engine, &g_array_index(part->submissions, dw_submission, index),
                      &(dw_put_options){ .in_bulk = true }, &put, err));
    dw_batch_result *result = part->result;
    result->created += put.outcome == DW_PUT_CREATED;
    result->replaced += put.outcome == DW_PUT_REPLACED;
    result->unchanged += put.outcome == DW_PUT_UNCHANGED;
    g_ptr_array_add(result->names, g_strdup(put.job->name));
    return DW_OK;
}

/* A refusal would promise that nothing has changed, so past the first job it becomes a failure. */
static dw_status break_off(const batch *whole, size_t stored, dw_error *err)
{
    if (stored == 0)
        return err->status;
    return dw_fail(err, DW_UNAVAILABLE, "the batch broke off at line %d, with %zu jobs stored: %s",
                   whole->jobs[stored].line, stored, err->message);
}

/* It takes over the first chunk, and parses each further one while the engine stores the last. */
static dw_status store(const batch *whole, chunk *first, dw_error *err)
{
    g_autoptr(chunk) next = first;
    while (next->submissions->len > 0) {
        g_autoptr(chunk) part = next;
        size_t count = part->submissions->len;
        dw_slices slices;
        dw_slices_start(&slices,
                        (dw_slice_work){ whole->loop, DW_COMMAND_WRITE, put_job, part, count });
        next = parse_chunk(whole, part->first + count);
        if (dw_slices_wait(&slices, err) != DW_OK)
            return break_off(whole, part->first + slices.stored, err);
    }
    return DW_OK;
}

dw_status dw_batch_put(dw_loop *loop, dw_json_span body, const dw_job_context *context,
                       dw_batch_result *result, dw_faults *faults, dw_error *err)
{
    g_autoptr(GArray) spans = NULL;
    DW_TRY(dw_json_split_batch(body, &spans, faults, err));
    batch whole = { loop, context, (const dw_json_span *)spans->data, spans->len, result };
    g_autoptr(chunk) first = chunk_new(&whole, 0);
    DW_TRY(check(&whole, first, faults, err));
    result->names = g_ptr_array_new_full(spans->len, g_free);
    return store(&whole, g_steal_pointer(&first), err);
}
