#include "scheduler/engine/work/startup.h"

#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/model/rules/attempts.h"

/* NULL unless it is to run. */
static dw_job *find_active(dw_round *round, int64_t job_id)
{
    dw_job *job = dw_txn_job(round->txn, job_id);
    /* Its pause may have ended while the server was down. */
    if (job)
        dw_bring_up_to_date(round, job);
    return job && job->state == DW_JOB_ACTIVE ? job : NULL;
}

static bool has_run(const dw_round *round, const dw_job *job,
                    bool (*matches)(const dw_run_entry *entry, const void *context),
                    const void *context)
{
    g_autoptr(GArray) ids = dw_index_first_runs(round->index, job->id, 1, matches, context);
    return ids->len > 0;
}

static bool lives_on(const dw_run_entry *entry, const void *workers)
{
    return entry->outlives_node && !dw_workers_adopted_it_ended(workers, entry->id);
}

static bool is_remote(const dw_round *round, const dw_job *job)
{
    const dw_pool_entry *pool = dw_index_find_pool(round->index, job->pool);
    return pool && pool->settings->kind == DW_POOL_REMOTE;
}

static void run_start_jobs(dw_round *round)
{
    g_autoptr(GArray) ids = dw_index_start_jobs(round->index, NULL);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_job *job = find_active(round, dw_ids_at(ids, i));
        if (job && !is_remote(round, job) && !has_run(round, job, lives_on, round->workers))
            dw_add_record(round, job, dw_run_new(job, DW_TRIGGER_START, round->now_ms));
    }
}

static bool waits_for_agent(const dw_run_entry *entry, const void *name)
{
    return entry->agent == name && entry->state != DW_RUN_RUNNING;
}

void dw_run_boot_jobs(dw_round *round, const dw_agent *agent)
{
    g_autoptr(GArray) ids = dw_index_start_jobs(round->index, agent->pool);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_job *job = find_active(round, dw_ids_at(ids, i));
        if (!job || has_run(round, job, waits_for_agent, agent->name))
            continue;
        dw_run run = dw_run_new(job, DW_TRIGGER_START, round->now_ms);
        run.agent = g_strdup(agent->name);
        /* The runs of other hosts are no concern of this one. */
        run.in_order = false;
        dw_add_record(round, job, run);
    }
}

void dw_open_service(dw_round *round)
{
    if (round->service != DW_SERVICE_CLOSED)
        return;
    round->service = DW_SERVICE_OPEN;
    if (!dw_has_open_peer(round->peers))
        run_start_jobs(round);
}
