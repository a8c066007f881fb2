#include "tests/sim/users.h"

#include "scheduler/engine/alerts.h"
#include "scheduler/engine/backfill.h"
#include "scheduler/engine/history.h"
#include "scheduler/engine/jobs.h"
#include "scheduler/engine/leases.h"
#include "scheduler/engine/pools.h"
#include "scheduler/engine/runs.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/parse/pool.h"
#include "tests/sim/checks.h"
#include "tests/sim/inputs.h"

#include <inttypes.h>

typedef struct {
    dw_command command;
    dw_sim *sim;
    dw_sim_operation operation;
    void *context;
    bool is_done;

    char name[16];
    /* What has to be stored by the time that it is acknowledged. */
    int64_t job_id, version, run_id;
    bool cancels, erases;
} request;

static dw_status apply(dw_engine *engine, dw_command *command)
{
    request *sent = DW_OWNER(command, request, command);
    return sent->operation(engine, sent->context, &command->error);
}

static void note_done(dw_command *command)
{
    DW_OWNER(command, request, command)->is_done = true;
}

dw_status dw_sim_call(dw_sim *sim, dw_sim_operation operation, void *context)
{
    request sent = { .command = { .apply = apply, .done = note_done },
                     .operation = operation,
                     .context = context };
    dw_engine_submit(sim->engine, &sent.command);
    dw_sim_settle(sim);
    dw_sim_expect(sim, sent.is_done, "a command was not answered");
    return sent.command.error.status;
}

static dw_json_span as_body(char *json)
{
    return dw_json_body(g_strdelimit(json, "'", '"'), strlen(json));
}

static dw_status put_job_from(request *sent, char *json, dw_error *err)
{
    dw_sim *sim = sent->sim;
    g_autofree char *text = json;
    g_auto(dw_submission) submission = { 0 };
    g_auto(dw_faults) faults = { 0 };
    dw_job_context context = { .zone = dw_zone_utc(), .now_ms = sim->now_ms, .name = sent->name };
    dw_sim_expect(sim, dw_parse_job(as_body(text), &context, &submission, &faults, err) == DW_OK,
                  "%s: %s", text, err->message);
    dw_put_result result;
    DW_TRY(dw_put_job(sim->engine, &submission, &(dw_put_options){ 0 }, &result, err));
    sent->job_id = result.job->id;
    sent->version = result.job->version;
    return DW_OK;
}

static dw_status put_given_job(dw_engine *engine G_GNUC_UNUSED, void *context, dw_error *err)
{
    request *sent = context;
    return put_job_from(sent, g_strdup(sent->context), err);
}

int64_t dw_sim_put_job(dw_sim *sim, const char *name, const char *json)
{
    request sent = { .sim = sim, .context = (char *)json };
    g_strlcpy(sent.name, name, sizeof sent.name);
    dw_sim_expect(sim, dw_sim_call(sim, put_given_job, &sent) == DW_OK, "%s was refused", json);
    return sent.job_id;
}

static dw_status put_job(dw_engine *engine G_GNUC_UNUSED, void *context, dw_error *err)
{
    request *sent = context;
    return put_job_from(sent, dw_sim_random_job(sent->sim), err);
}

static dw_status patch_job(dw_engine *engine, dw_job *job, request *sent, dw_error *err)
{
    g_autofree char *patch = g_strdup(
        DW_SIM_PICK(sent->sim, "{'description':'x'}", "{'times':5}", "{'times':null,'until':null}",
                    "{'overlap':'allow'}", "{'overlap':'skip'}", "{'pool':'two'}",
                    "{'jitter':'2s'}", "{'every':'3s'}", "{'paused':false}"));
    g_auto(dw_submission) submission = { 0 };
    g_auto(dw_faults) faults = { 0 };
    dw_job_context context = { .zone = dw_zone_utc(),
                               .now_ms = sent->sim->now_ms,
                               .name = job->name };
    DW_TRY(dw_parse_job_patch(job, as_body(patch), &context, &submission, &faults, err));
    dw_put_result result;
    return dw_put_job(engine, &submission, &(dw_put_options){ .is_patch = true }, &result, err);
}

static dw_status backfill(dw_engine *engine, dw_job *job, dw_sim *sim, dw_error *err)
{
    g_autoptr(GArray) due_times = dw_ids_new();
    int64_t from_ms = sim->now_ms - dw_sim_pick(sim, 60) * DW_SECOND_MS;
    DW_TRY(dw_plan_backfill(engine, job, from_ms, from_ms + 12 * DW_SECOND_MS, due_times, err));
    /* It retries failed runs. */
    g_hash_table_remove_all(sim->ledger->launched);
    dw_backfill_outcome outcome;
    for (unsigned i = 0; i < due_times->len; i++)
        DW_TRY(dw_backfill(engine, job, dw_ids_at(due_times, i), &outcome, err));
    return DW_OK;
}

static dw_status change_job(dw_engine *engine, void *context, dw_error *err)
{
    request *sent = context;
    dw_job *job = NULL;
    dw_run *run = NULL;
    DW_TRY(dw_find_job(engine, sent->name, &job, err));
    int choice = dw_sim_pick(sent->sim, 16);
    if (choice < 2)
        DW_TRY(dw_pause_job(engine, job, err));
    else if (choice < 6)
        DW_TRY(dw_resume_job(engine, job, err));
    else if (choice < 8)
        DW_TRY(dw_run_now(engine, job, NULL, &run, err));
    else if (choice < 12)
        DW_TRY(patch_job(engine, job, sent, err));
    else if (choice < 13)
        DW_TRY(backfill(engine, job, sent->sim, err));
    else if ((sent->cancels = choice < 15))
        DW_TRY(dw_cancel_job(engine, job, choice == 13, err));
    else
        dw_purge_job(engine, job);
    sent->erases = choice == 15;
    sent->job_id = job->id;
    sent->version = job->version;
    sent->run_id = run ? run->id : 0;
    return DW_OK;
}

static GArray *records_of(dw_engine *engine, const dw_job *job)
{
    return dw_txn_records(engine->txn, job->id, 0, DW_END_OF_TIME_MS, false);
}

static dw_status change_run(dw_engine *engine, void *context, dw_error *err)
{
    request *sent = context;
    dw_job *job = NULL;
    dw_run *run = NULL;
    DW_TRY(dw_find_job(engine, sent->name, &job, err));
    DW_TRY(dw_find_run_by_id(engine, job->last_run_id - dw_sim_pick(sent->sim, 2), &run, err));
    if (run->job_id != job->id)
        return DW_OK;
    if (dw_run_is_open(run))
        return dw_cancel_run(engine, run, err);
    g_hash_table_remove_all(sent->sim->ledger->launched);
    return dw_retry_run(engine, run, err);
}

static dw_status clean_up(dw_engine *engine, void *context, dw_error *err)
{
    request *sent = context;
    dw_job *job = NULL;
    DW_TRY(dw_find_job(engine, sent->name, &job, err));
    bool is_live = dw_job_is_live(job) || dw_index_line(engine->index, job->id);
    if (dw_forget_job(engine, job)) {
        dw_sim_expect(sent->sim, !is_live, "clean-up erased the live job %s", sent->name);
        return DW_OK;
    }
    g_autoptr(GArray) ids = records_of(engine, job);
    g_array_sort(ids, dw_compare_int64);
    for (unsigned i = 0; i < MIN(ids->len, 50); i++) {
        dw_run *run = dw_txn_run(engine->txn, dw_ids_at(ids, i));
        bool is_open = dw_run_is_open(run);
        if (dw_forget_run(engine, run))
            dw_sim_expect(sent->sim, !is_open && job->record_count >= DW_RECORDS_KEPT_MIN,
                          "clean-up erased too much of job %s", sent->name);
    }
    return DW_OK;
}

static dw_status put_pool(dw_sim *sim, const char *name, char *json, dw_error *err)
{
    g_autofree char *text = json;
    g_autoptr(dw_pool) pool = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_sim_expect(sim, dw_parse_pool(name, as_body(text), 2, &pool, &faults, err) == DW_OK,
                  "%s: %s", text, err->message);
    bool created = false;
    g_hash_table_remove(sim->ledger->starts, name);
    return dw_put_pool(sim->engine, pool, &created, err);
}

static dw_status change_pool(dw_engine *engine, void *context, dw_error *err)
{
    dw_sim *sim = ((request *)context)->sim;
    const char *own = DW_SIM_PICK(sim, "one", "two");
    const char *any = DW_SIM_PICK(sim, DW_SIM_POOLS);
    int choice = dw_sim_pick(sim, 24);
    if (choice < 8)
        return put_pool(sim, own, dw_sim_random_pool(sim), err);
    if (choice < 9)
        return dw_delete_pool(engine, own, err);
    if (choice < 12)
        return dw_override_key(engine, any, DW_SIM_PICK(sim, DW_SIM_KEYS),
                               choice == 9 ? &(dw_key_limits){ .paused = true } : NULL, err);
    return dw_set_pool_state(engine, any, choice < 16 ? choice - 11 : DW_POOL_OPEN, err);
}

static dw_status change_alert(dw_engine *engine, void *context, dw_error *err)
{
    dw_sim *sim = ((request *)context)->sim;
    const char *name = DW_SIM_PICK(sim, "chat", "mail");
    if (dw_sim_pick(sim, 3) == 0)
        return dw_delete_alert(engine, name, err);
    g_autofree char *text = dw_sim_random_alert(sim);
    g_autoptr(dw_alert) alert = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_sim_expect(sim, dw_parse_alert(name, as_body(text), &alert, &faults, err) == DW_OK, "%s: %s",
                  text, err->message);
    bool created = false;
    return dw_put_alert(engine, alert, &created, err);
}

static dw_status lease(dw_engine *engine, GPtrArray *leases, int max, dw_error *err)
{
    g_ptr_array_set_free_func(leases, (GDestroyNotify)dw_lease_free);
    dw_lease_request wanted = { "tasks", "worker", max, 3 * DW_SECOND_MS };
    return dw_lease_tasks(engine, &wanted, leases, err);
}

static dw_status act_as_worker(dw_engine *engine, void *context, dw_error *err)
{
    dw_sim *sim = ((request *)context)->sim;
    const GList *leased = dw_pool_index_find(engine->index->pools, "tasks")->running_runs.head;
    g_autoptr(GPtrArray) leases = g_ptr_array_new();
    if (!leased || dw_sim_pick(sim, 3) == 0)
        return lease(engine, leases, 2, err);
    dw_run *run = dw_txn_run(engine->txn, ((const dw_run_entry *)leased->data)->id);
    DW_TRY(dw_find_lease(engine, dw_lease_name(run).text, &run, err));
    int choice = dw_sim_pick(sim, 6);
    if (choice == 0)
        dw_extend_lease(engine, run, DW_UNSET_MS);
    else if (choice == 1)
        dw_release_lease(engine, run, DW_SECOND_MS);
    else if (choice == 2)
        dw_fail_lease(engine, run, "no", dw_sim_pick(sim, 2));
    else
        dw_complete_lease(engine, run, NULL);
    return DW_OK;
}

static void check_acknowledged(dw_command *command)
{
    g_autofree request *sent = DW_OWNER(command, request, command);
    dw_sim *sim = sent->sim;
    if (command->error.status != DW_OK || !sent->job_id)
        return;
    g_autoptr(dw_job) job = dw_sim_stored_job(sim, sent->name);
    bool is_stored = sent->erases
                         ? !job
                         : job && job->id == sent->job_id && job->version == sent->version &&
                               (!sent->cancels || job->state == DW_JOB_CANCELLED);
    dw_sim_expect(sim, is_stored, "a write to job %s was acknowledged, and is not stored",
                  sent->name);
    dw_sim_expect(sim,
                  !sent->run_id || dw_sim_ask(sim, "SELECT 1 FROM run WHERE id = ?1", sent->run_id),
                  "run %" PRId64 " was acknowledged, and is not stored", sent->run_id);
}

void dw_sim_send_random_request(dw_sim *sim, int subject)
{
    static const dw_sim_operation operations[] = {
        put_job,    put_job,    put_job,     put_job,      change_job,    change_job,
        change_job, change_job, change_run,  clean_up,     change_pool,   change_pool,
        change_run, change_job, change_pool, change_alert, act_as_worker, act_as_worker,
    };
    request *sent = g_new0(request, 1);
    sent->command = (dw_command){ .apply = apply, .done = check_acknowledged };
    sent->sim = sim;
    sent->context = sent;
    sent->operation = operations[dw_sim_pick(sim, G_N_ELEMENTS(operations))];
    g_snprintf(sent->name, sizeof sent->name, "job-%d", subject);
    dw_engine_submit(sim->engine, &sent->command);
}

static dw_status open_everything(dw_engine *engine, void *context, dw_error *err)
{
    static const char *const pools[] = { DW_SIM_POOLS };
    static const char *const keys[] = { DW_SIM_KEYS };
    dw_sim *sim = context;
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        if (!dw_pool_index_find(engine->index->pools, pools[i]))
            continue;
        DW_TRY(dw_set_pool_state(engine, pools[i], DW_POOL_OPEN, err));
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            DW_TRY(dw_override_key(engine, pools[i], keys[k], NULL, err));
    }
    for (int subject = 0; subject < DW_SIM_SUBJECTS; subject++) {
        g_autofree char *name = g_strdup_printf("job-%d", subject);
        dw_job *job = dw_txn_job_named(engine->txn, name);
        bool is_soon =
            job && job->kind == DW_SCHEDULE_ONCE && job->anchor_ms < sim->now_ms + DW_MINUTE_MS;
        if (job && dw_job_is_live(job))
            DW_TRY(is_soon ? dw_resume_job(engine, job, err)
                           : dw_cancel_job(engine, job, false, err));
    }
    return DW_OK;
}

void dw_sim_wind_down(dw_sim *sim)
{
    dw_sim_expect(sim, dw_sim_call(sim, open_everything, sim) == DW_OK, "winding down was refused");
}

static dw_status complete_tasks(dw_engine *engine, void *context G_GNUC_UNUSED, dw_error *err)
{
    g_autoptr(GPtrArray) leases = g_ptr_array_new();
    DW_TRY(lease(engine, leases, 100, err));
    for (unsigned i = 0; i < leases->len; i++) {
        dw_run *run = NULL;
        const dw_lease *given = g_ptr_array_index(leases, i);
        DW_TRY(dw_find_lease(engine, dw_lease_name(given->run).text, &run, err));
        dw_complete_lease(engine, run, NULL);
    }
    return DW_OK;
}

void dw_sim_work_off_tasks(dw_sim *sim)
{
    dw_sim_expect(sim, dw_sim_call(sim, complete_tasks, NULL) == DW_OK, "a worker was refused");
}
