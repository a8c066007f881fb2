#include "scheduler/engine/calls/access.h"
#include "scheduler/base/numbers.h"
#include "scheduler/engine/work/followers.h"

/* Runs with one spec lie together, so a long queue costs few reads. */
static bool has_other_spec(const dw_run_entry *entry, const void *context)
{
    int64_t *last_id = *(int64_t *const *)context;
    bool is_other = entry->spec_id != *last_id;
    *last_id = entry->spec_id;
    return is_other;
}

static GPtrArray *list_open_specs(const dw_round *round, const dw_job *job)
{
    int64_t *last_id = &(int64_t){ 0 };
    g_autoptr(GArray) ids =
        dw_index_first_runs(round->index, job->id, G_MAXUINT, has_other_spec, &last_id);
    GPtrArray *specs = g_ptr_array_new();
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run)
            g_ptr_array_add(specs, run->spec);
    }
    return specs;
}

/* The runs of a job that was never edited have its own spec. */
static bool needs_open_specs(const dw_actor *actor, dw_verb verb, const dw_job *job)
{
    if (!actor || !job || !dw_actor_is_limited(actor))
        return false;
    if (verb == DW_VERB_PUT && job->state == DW_JOB_PAUSED)
        return true;
    return job->version > 1 && verb != DW_VERB_CANCEL_RUN;
}

static dw_status check(dw_api *api, dw_verb verb, dw_access_facts facts, dw_error *err)
{
    dw_round *round = api->round;
    g_autoptr(GPtrArray) open_specs =
        needs_open_specs(api->actor, verb, facts.job) ? list_open_specs(round, facts.job) : NULL;
    facts.open_specs = open_specs;
    facts.has_command_downstream = api->actor && facts.job && dw_actor_is_limited(api->actor) &&
                                   dw_has_command_downstream(round, facts.job);
    facts.catalog = dw_index_catalog(round->index);
    facts.secrets = dw_settings_secrets(round->settings);
    return dw_check_access(api->actor, verb, &facts, err);
}

dw_status dw_open_job(dw_api *api, const dw_job *seen, dw_verb verb, dw_job **job, dw_error *err)
{
    DW_TRY(check(api, verb, (dw_access_facts){ .job = seen }, err));
    *job = (dw_job *)seen;
    return DW_OK;
}

dw_status dw_open_run(dw_api *api, const dw_run *seen, dw_verb verb, dw_run **run, dw_error *err)
{
    dw_access_facts facts = { .run = seen };
    /* A lease is judged by its run alone. */
    if (verb != DW_VERB_REPORT && verb != DW_VERB_GIVE_OUTPUT) {
        facts.job = dw_txn_job(api->round->txn, seen->job_id);
        if (!facts.job)
            return dw_refuse(err, DW_NOT_FOUND, "job_not_found", "the job has been erased");
    }
    DW_TRY(check(api, verb, facts, err));
    *run = (dw_run *)seen;
    return DW_OK;
}

dw_status dw_open_job_for_put(dw_api *api, const dw_job *seen, const dw_submission *submission,
                              dw_job **job, dw_error *err)
{
    DW_TRY(
        check(api, DW_VERB_PUT, (dw_access_facts){ .job = seen, .submission = submission }, err));
    *job = (dw_job *)seen;
    return DW_OK;
}
