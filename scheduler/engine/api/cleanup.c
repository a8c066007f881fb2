#include "scheduler/engine/api/cleanup.h"

#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/alert_messages.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/followers.h"
#include "scheduler/engine/work/lifecycle.h"

static bool has_outlived(const dw_api *api, int64_t since_ms, int64_t keep_ms)
{
    return api->round->now_ms - since_ms >= keep_ms && dw_clock_doubt_ms(api->round) == 0;
}

/* An attempt may go on long after its job was cancelled, and is kept from its own end. */
static bool has_run_to_keep(dw_api *api, const dw_job *job, int64_t keep_ms)
{
    if (job->state != DW_JOB_CANCELLED || job->record_count == 0)
        return false;
    g_autoptr(GArray) ids = dw_txn_records(api->round->txn, job->id, 0, DW_END_OF_TIME_MS, true);
    dw_prefetch_runs(api->round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run *run = dw_txn_bare_run(api->round->txn, dw_ids_at(ids, i));
        if (run && !has_outlived(api, run->finished_at_ms, keep_ms))
            return true;
    }
    return false;
}

bool dw_forget_job(dw_api *api, int64_t id)
{
    const dw_job *seen = dw_txn_job(api->round->txn, id);
    dw_job *job = NULL;
    dw_error err;
    if (!seen || dw_open_job(api, seen, DW_VERB_UPKEEP, &job, &err) != DW_OK)
        return false;
    int64_t keep_ms = dw_round_keep_ms(api->round, job);
    int64_t failed_at_ms = job->state == DW_JOB_FAILED ? job->ended_at_ms : job->last_failure_ms;
    bool is_over = !dw_job_is_live(job) && !job->set_name &&
                   dw_index_count_open_runs(api->round->index, job->id) == 0;
    if (!is_over || !has_outlived(api, job->ended_at_ms, keep_ms) ||
        (failed_at_ms != DW_UNSET_MS &&
         !has_outlived(api, failed_at_ms, keep_ms * DW_FAILURE_KEEP_FACTOR)) ||
        has_run_to_keep(api, job, keep_ms) || dw_has_message_to_send(api->round, job) ||
        dw_has_live_follower(api->round, job))
        return false;
    dw_erase_job(api->round, job);
    return true;
}

bool dw_forget_run(dw_api *api, int64_t id)
{
    const dw_run *seen = dw_txn_run(api->round->txn, id);
    dw_run *run = NULL;
    dw_error err;
    if (!seen || dw_open_run(api, seen, DW_VERB_UPKEEP, &run, &err) != DW_OK)
        return false;
    dw_job *job = dw_txn_job(api->round->txn, run->job_id);
    if (dw_run_is_open(run) || run->id == job->last_run_id)
        return false;
    int64_t finished = job->record_count - dw_index_count_open_runs(api->round->index, job->id);
    int64_t keep_ms = dw_round_keep_ms(api->round, job) *
                      (run->state == DW_RUN_FAILED ? DW_FAILURE_KEEP_FACTOR : 1);
    bool is_old = finished > DW_RECORDS_KEPT_MIN && has_outlived(api, run->finished_at_ms, keep_ms);
    if (!is_old && finished <= DW_RECORDS_KEPT_MAX)
        return false;
    job->record_count--;
    job->forgotten_ms = MAX(job->forgotten_ms, run->through_ms);
    dw_erase_run(api->round, run);
    dw_txn_put_job(api->round->txn, job);
    return true;
}

void dw_forget_audit_entry(dw_api *api, int64_t id)
{
    if (dw_clock_doubt_ms(api->round) == 0)
        dw_txn_erase_audit_entry(api->round->txn, id);
}
