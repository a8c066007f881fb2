#include "scheduler/ops/bulk.h"

#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/runs.h"
#include "scheduler/engine/api/set_sources.h"
#include "scheduler/ops/slices.h"

typedef struct {
    unsigned states; /* Those that it applies to. */
    dw_call_kind kind;
} job_verb;

static const job_verb verbs[] = {
    [DW_BULK_CANCEL] = { 1U << DW_JOB_ACTIVE | 1U << DW_JOB_PAUSED, DW_CALL_WIND_DOWN },
    [DW_BULK_PAUSE] = { 1U << DW_JOB_ACTIVE, DW_CALL_WRITE },
    [DW_BULK_RESUME] = { 1U << DW_JOB_PAUSED, DW_CALL_WRITE },
    [DW_BULK_PURGE] = { ~0U, DW_CALL_WRITE },
};

static dw_status carry_out(dw_api *api, dw_bulk_order order, const dw_job *job, dw_error *err)
{
    switch (order.verb) {
    case DW_BULK_CANCEL:
        return dw_cancel_job(api, job, false, err);
    case DW_BULK_PAUSE:
        return dw_pause_job(api, job, order.until_ms ?: DW_NEVER_MS, err);
    case DW_BULK_RESUME:
        return dw_resume_job(api, job, err);
    case DW_BULK_PURGE:
        break;
    }
    return dw_purge_job(api, job, err);
}

static bool has_label(const dw_spec *spec, const char *pair)
{
    for (size_t i = 0; i < spec->label_count; i++) {
        size_t length = strlen(spec->labels[i].name);
        if (strncmp(pair, spec->labels[i].name, length) == 0 && pair[length] == '=')
            return strcmp(pair + length + 1, spec->labels[i].value) == 0;
    }
    return false;
}

static bool fits(const char *wanted, const char *actual)
{
    return !wanted || g_strcmp0(wanted, actual) == 0;
}

/* The query chose the job, but an edit may have taken it out of the filter since. */
static bool still_matches(const dw_job *job, const dw_job_filter *filter)
{
    for (const char *const *pair = filter->labels; pair && *pair; pair++)
        if (!has_label(job->spec, *pair))
            return false;
    dw_kind_filter kind = job->kind == DW_SCHEDULE_ONCE ? DW_ONCE_KIND : DW_REPEATING_KIND;
    return filter->states & 1U << job->state &&
           (filter->kind == DW_ANY_KIND || filter->kind == kind) && fits(filter->pool, job->pool) &&
           fits(filter->key, job->key) && fits(filter->set_name, job->set_name);
}

typedef struct {
    dw_bulk_order order;
    const dw_job_filter *filter;
    const GArray *ids;
    int64_t changed;
} job_list;

/* A set that has lost its file is resumed only by a request that names it. */
static bool stays_paused(dw_api *api, const job_list *list, const dw_job *job)
{
    if (list->order.verb != DW_BULK_RESUME || !job->set_name || list->filter->set_name)
        return false;
    const dw_set_source *source = dw_find_set_source(api, job->set_name);
    return source && source->state == DW_SOURCE_LOST;
}

static dw_status apply_to_job(dw_api *api, size_t index, void *context, dw_error *err)
{
    job_list *list = context;
    const dw_job *job = NULL;
    if (dw_find_job_by_id(api, g_array_index(list->ids, int64_t, index), &job, err) != DW_OK ||
        !still_matches(job, list->filter) || stays_paused(api, list, job))
        return DW_OK;
    dw_status status = carry_out(api, list->order, job, err);
    list->changed += status == DW_OK;
    return status == DW_FORBIDDEN ? DW_OK : status;
}

static dw_row_key row_of_job(size_t index, void *context)
{
    return dw_row_of(DW_ROW_JOB, g_array_index(((job_list *)context)->ids, int64_t, index));
}

static dw_status check_job(dw_api *api, size_t index, void *context, dw_error *err)
{
    const job_list *list = context;
    int64_t id = g_array_index(list->ids, int64_t, index);
    return dw_try_verb(api, id,
                       list->order.verb == DW_BULK_RESUME ? DW_VERB_RESUME : DW_VERB_CHANGE, err);
}

static dw_status check_then_run(dw_slice_work work, dw_slice_item_fn check, bool dry_run,
                                dw_error *err)
{
    if (dry_run && work.actor->grant->role != DW_ROLE_WRITE &&
        work.actor->grant->role != DW_ROLE_ADMIN)
        return dw_fail(err, DW_FORBIDDEN, "that needs the role write");
    dw_slice_work trial = work;
    trial.apply = check;
    /* The check changes nothing, so a dry run can be judged as the real one would be. */
    dw_actor in_earnest = *work.actor;
    in_earnest.is_dry_run = false;
    trial.actor = dry_run ? &in_earnest : work.actor;
    if (dw_actor_is_limited(trial.actor))
        DW_TRY(dw_slices_run(trial, err));
    return dry_run ? DW_OK : dw_slices_run(work, err);
}

dw_status dw_bulk_jobs(dw_loop *loop, dw_actor *actor, dw_query *query, dw_bulk_order order,
                       const dw_job_filter *filter, bool dry_run, int64_t *matched, dw_error *err)
{
    dw_job_filter narrowed = *filter;
    narrowed.states = verbs[order.verb].states & (filter->states ? filter->states : ~0U);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    if (narrowed.states)
        DW_TRY(dw_query_job_ids(query, actor->grant, &narrowed, ids, err));
    *matched = ids->len;
    job_list list = { order, &narrowed, ids, 0 };
    DW_TRY(
        check_then_run((dw_slice_work){ loop, verbs[order.verb].kind, apply_to_job, &list, ids->len,
                                        actor, row_of_job, .results.counts = { &list.changed } },
                       check_job, dry_run, err));
    if (!dry_run)
        *matched = list.changed;
    return DW_OK;
}

typedef struct {
    const GArray *ids;
    dw_retried *result;
} letter_list;

/* NULL if it no longer is one. */
static const dw_run *find_dead_letter(dw_api *api, const letter_list *list, size_t index,
                                      const dw_job **job)
{
    const dw_run *run = NULL;
    dw_error gone;
    if (dw_find_run_by_id(api, g_array_index(list->ids, int64_t, index), &run, &gone) != DW_OK ||
        dw_find_job_by_id(api, run->job_id, job, &gone) != DW_OK)
        return NULL;
    return run->state == DW_RUN_FAILED && (*job)->state != DW_JOB_CANCELLED ? run : NULL;
}

/* One run whose pool is shut down or gone must not hold back the rest. */
static dw_status retry_run(dw_api *api, size_t index, void *context, dw_error *err G_GNUC_UNUSED)
{
    letter_list *list = context;
    const dw_job *job = NULL;
    const dw_run *run = find_dead_letter(api, list, index, &job);
    if (!run)
        return DW_OK;
    if (dw_retry_run(api, run, &list->result->refusal) == DW_OK)
        list->result->retried++;
    else
        list->result->refused++;
    return DW_OK;
}

static dw_row_key row_of_run(size_t index, void *context)
{
    return dw_row_of(DW_ROW_RUN, g_array_index(((letter_list *)context)->ids, int64_t, index));
}

static dw_status check_run(dw_api *api, size_t index, void *context, dw_error *err)
{
    const dw_job *job = NULL;
    return find_dead_letter(api, context, index, &job) ? dw_try_verb(api, job->id, DW_VERB_RUN, err)
                                                       : DW_OK;
}

dw_status dw_bulk_retry(dw_loop *loop, dw_actor *actor, dw_query *query,
                        const dw_run_filter *filter, bool dry_run, dw_retried *result,
                        dw_error *err)
{
    dw_run_filter narrowed = *filter;
    narrowed.dead_letters_only = true;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    DW_TRY(dw_query_run_ids(query, actor->grant, &narrowed, ids, err));
    *result = (dw_retried){ .retried = dry_run ? ids->len : 0 };
    letter_list list = { ids, result };
    DW_TRY(check_then_run(
        (dw_slice_work){ loop, DW_CALL_WRITE, retry_run, &list, ids->len, actor, row_of_run,
                         .results.counts = { &result->retried, &result->refused } },
        check_run, dry_run, err));
    if (result->retried || !result->refused)
        return DW_OK;
    *err = result->refusal;
    return err->status;
}
