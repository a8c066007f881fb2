#include "scheduler/model/access.h"

#include "scheduler/model/secret_use.h"

/* Threads share these two, so nothing writes to them. */
static const dw_grant server_grant = { (char *)"server", DW_ROLE_ADMIN,
                                       .created_at_ms = DW_UNSET_MS, .expires_at_ms = DW_NEVER_MS };
static const dw_actor server = { .grant = (dw_grant *)&server_grant };

dw_actor *dw_server_actor(void)
{
    return (dw_actor *)&server;
}

const dw_grant *dw_server_grant(void)
{
    return &server_grant;
}

bool dw_actor_is_server(const dw_actor *actor)
{
    return actor == &server;
}

dw_status dw_require_grant(const dw_grant *grant, dw_error *err)
{
    return grant ? DW_OK : dw_fail(err, DW_FORBIDDEN, "nobody is named as asking for this");
}

static bool has_job(const dw_grant *grant, const dw_job *job)
{
    return dw_scope_has_job(grant->pools, job) && dw_grant_has_name(grant, job->name);
}

dw_visibility dw_job_visibility(const dw_grant *viewer, const dw_job *job)
{
    if (!viewer || !job || !has_job(viewer, job))
        return DW_HIDDEN;
    return job->is_alert && !dw_grant_is_owner(viewer) ? DW_FOR_OWNER : DW_VISIBLE;
}

dw_visibility dw_run_visibility(const dw_grant *viewer, const dw_run *run, const dw_job *job)
{
    if (!viewer || !run)
        return DW_HIDDEN;
    if (dw_grant_is_confined(viewer))
        return dw_job_visibility(viewer, job) == DW_VISIBLE ? DW_VISIBLE : DW_HIDDEN;
    return run->trigger == DW_TRIGGER_ALERT && !dw_grant_is_owner(viewer) ? DW_FOR_OWNER
                                                                          : DW_VISIBLE;
}

dw_status dw_refuse_alert(dw_error *err)
{
    return dw_fail(err, DW_FORBIDDEN,
                   "an alert's job and runs need an admin token without `pools` or `prefix`");
}

static bool may_touch_commands(const dw_actor *actor)
{
    return actor->grant->role == DW_ROLE_ADMIN || actor->is_dry_run;
}

bool dw_actor_is_limited(const dw_actor *actor)
{
    return !may_touch_commands(actor) || dw_grant_is_confined(actor->grant);
}

dw_status dw_check_spec_access(const dw_actor *actor, const dw_spec *spec,
                               const dw_catalog *catalog, dw_error *err)
{
    if (spec->has_command && !may_touch_commands(actor))
        return dw_refuse(err, DW_FORBIDDEN, "command_needs_admin",
                         "only an admin token may touch a job that has a command");
    const char *stray = dw_scope_find_stray(actor->grant->pools, spec, catalog);
    if (stray)
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "the job would use the pool \"%s\", which is not among this token's pools",
                         stray);
    return DW_OK;
}

typedef dw_status (*spec_check)(const dw_actor *actor, const dw_spec *spec,
                                const dw_access_facts *facts, dw_error *err);

static dw_status check_actions(const dw_actor *actor, const dw_spec *spec,
                               const dw_access_facts *facts, dw_error *err)
{
    return dw_check_spec_access(actor, spec, facts->catalog, err);
}

static dw_status check_secrets(const dw_actor *actor, const dw_spec *spec,
                               const dw_access_facts *facts, dw_error *err)
{
    for (int i = 0; actor->grant->pools && i < spec->step_count; i++) {
        const dw_step *step = &spec->steps[i];
        DW_TRY(dw_check_step_grants(step, dw_catalog_place(facts->catalog, step)->name,
                                    facts->secrets, err));
    }
    return DW_OK;
}

static dw_status check_open_runs(const dw_actor *actor, const dw_access_facts *facts,
                                 spec_check check, dw_error *err)
{
    for (unsigned i = 0; facts->open_specs && i < facts->open_specs->len; i++) {
        if (check(actor, g_ptr_array_index(facts->open_specs, i), facts, err) != DW_OK)
            return dw_refuse(err, DW_FORBIDDEN, err->code,
                             "job \"%s\" has an unfinished run from before an edit: %s",
                             facts->job->name, err->message);
    }
    return DW_OK;
}

static dw_status check_job_and_open_runs(const dw_actor *actor, const dw_access_facts *facts,
                                         spec_check check, dw_error *err)
{
    if (check(actor, facts->job->spec, facts, err) != DW_OK)
        return dw_refuse(err, DW_FORBIDDEN, err->code, "job \"%s\": %s", facts->job->name,
                         err->message);
    return check_open_runs(actor, facts, check, err);
}

static dw_status check_change(const dw_actor *actor, const dw_access_facts *facts, dw_error *err)
{
    DW_TRY(dw_grant_check_name(actor->grant, "ids", facts->job->name, err));
    if (!dw_scope_has_job(actor->grant->pools, facts->job))
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "that would change a job outside this token's pools; ids and sets' names "
                         "are shared by all pools, so pick another");
    return check_job_and_open_runs(actor, facts, check_actions, err);
}

static dw_status check_run(const dw_actor *actor, const dw_spec *spec, const dw_access_facts *facts,
                           dw_error *err)
{
    DW_TRY(check_actions(actor, spec, facts, err));
    return check_secrets(actor, spec, facts, err);
}

static bool needs_verifying(const dw_actor *actor, const dw_spec *spec)
{
    return !dw_grant_is_owner(actor->grant) && !actor->is_dry_run &&
           dw_spec_sends_secret_unverified(spec);
}

static dw_status check_put(const dw_actor *actor, const dw_access_facts *facts, dw_error *err)
{
    const dw_submission *submission = facts->submission;
    const dw_job *job = facts->job;
    if (submission->name)
        DW_TRY(dw_grant_check_name(actor->grant, "ids", submission->name, err));
    DW_TRY(check_run(actor, submission->spec, facts, err));
    if (job)
        DW_TRY(check_change(actor, facts, err));
    if (needs_verifying(actor, submission->spec) &&
        !(job && dw_spec_same_actions(job->spec, submission->spec)))
        return dw_refuse(err, DW_FORBIDDEN, "secret_needs_verify",
                         "only an admin without `pools` or `prefix` may send a secret with "
                         "\"verify\":false; have the server trust the certificate with --ca-file");
    bool resumes = job && job->state == DW_JOB_PAUSED && submission->paused == DW_PAUSED_NO;
    return resumes ? check_open_runs(actor, facts, check_secrets, err) : DW_OK;
}

static dw_status check_lease(const dw_actor *actor, const dw_run *run, dw_error *err)
{
    if (dw_scope_has(actor->grant->pools, run->pool))
        return DW_OK;
    return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                     "the lease is of a pool that is not among this token's pools");
}

dw_status dw_check_access(const dw_actor *actor, dw_verb verb, const dw_access_facts *facts,
                          dw_error *err)
{
    DW_TRY(dw_require_grant(actor ? actor->grant : NULL, err));
    if (facts->has_command_downstream && !may_touch_commands(actor))
        return dw_refuse(err, DW_FORBIDDEN, "command_needs_admin",
                         "a job with a command follows job \"%s\", so only an admin token may "
                         "touch it",
                         facts->job->name);
    switch (verb) {
    case DW_VERB_CHANGE:
        return check_change(actor, facts, err);
    case DW_VERB_RESUME:
        DW_TRY(check_change(actor, facts, err));
        return check_job_and_open_runs(actor, facts, check_secrets, err);
    case DW_VERB_PUT:
        return check_put(actor, facts, err);
    case DW_VERB_RUN:
        DW_TRY(check_run(actor, facts->job->spec, facts, err));
        return check_open_runs(actor, facts, check_actions, err);
    case DW_VERB_CANCEL_RUN:
        DW_TRY(check_actions(actor, facts->job->spec, facts, err));
        return check_actions(actor, facts->run->spec, facts, err);
    case DW_VERB_REPORT:
        return check_lease(actor, facts->run, err);
    case DW_VERB_GIVE_OUTPUT:
        DW_TRY(check_lease(actor, facts->run, err));
        return dw_check_output_grants(facts->run->spec, facts->run->step - 1, actor->grant->pools,
                                      facts->secrets, err);
    case DW_VERB_UPKEEP:
        break;
    }
    return dw_actor_is_server(actor) ? DW_OK
                                     : dw_fail(err, DW_FORBIDDEN, "only the server does that");
}

bool dw_put_needs_trial(const dw_actor *actor, const dw_submission *submission)
{
    bool may_use_a_secret =
        dw_spec_uses_secrets(submission->spec, DW_STEPS_MAX) || submission->paused == DW_PAUSED_NO;
    return submission->has_hidden || (actor->grant->pools && may_use_a_secret) ||
           needs_verifying(actor, submission->spec);
}
