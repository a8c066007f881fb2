#include "scheduler/engine/api/runs.h"

#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/work/extra_runs.h"
#include "scheduler/engine/work/fire.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/model/rules/attempts.h"
#include "scheduler/model/rules/due_times.h"
#include "scheduler/model/rules/edits.h"
#include "scheduler/model/words.h"

dw_status dw_find_run_by_id(dw_api *api, int64_t id, const dw_run **run, dw_error *err)
{
    const dw_grant *viewer = api->actor->grant;
    const dw_run *found = dw_txn_run(api->round->txn, id);
    const dw_job *job =
        found && dw_grant_is_confined(viewer) ? dw_txn_job(api->round->txn, found->job_id) : NULL;
    dw_visibility visibility = dw_run_visibility(viewer, found, job);
    if (visibility == DW_HIDDEN)
        return dw_refuse(err, DW_NOT_FOUND, "run_not_found", "there is no such run");
    if (visibility == DW_FOR_OWNER)
        return dw_refuse_alert(err);
    *run = found;
    return DW_OK;
}

dw_status dw_find_run(dw_api *api, dw_run_ref ref, const dw_run **run, dw_error *err)
{
    const dw_run *found = dw_txn_run(api->round->txn, ref.id);
    return dw_find_run_by_id(api, found && found->nonce == ref.nonce ? ref.id : 0, run, err);
}

/* With `queue_one`, a run that is yet to start will do the work of a further trigger, unless either
 * brings an input. */
static bool has_like_run_waiting(dw_api *api, const dw_job *job)
{
    const dw_job_runs *runs = dw_index_job_runs(api->round->index, job->id);
    if (job->spec->overlap != DW_OVERLAP_QUEUE_ONE || !runs || !runs->moving.tail ||
        runs->moving.length + dw_index_count_sleepers(api->round->index, job->id) < 2)
        return false;
    const dw_run_entry *last = runs->moving.tail->data;
    const dw_run *run =
        last->attempt == 0 && !last->has_items ? dw_txn_run(api->round->txn, last->id) : NULL;
    if (!run || run->trigger == DW_TRIGGER_BACKFILL || run->spec_id != job->spec_id)
        return false;
    g_auto(dw_input) input = dw_txn_input(api->round->txn, run->id, 1);
    return !input.bytes;
}

static dw_run *skip_trigger(dw_api *api, dw_job *job)
{
    dw_run record = dw_run_new(job, DW_TRIGGER_MANUAL, api->round->now_ms);
    record.overlapped_run_id = dw_index_leading_run(api->round->index, job->id);
    dw_run_finish(&record, DW_RUN_SKIPPED, DW_REASON_OVERLAP, api->round->now_ms);
    return dw_add_record(api->round, job, record);
}

dw_status dw_run_now(dw_api *api, const dw_job *seen, GBytes *input, const dw_run **run,
                     dw_error *err)
{
    dw_job *job = NULL;
    DW_TRY(dw_open_job(api, seen, DW_VERB_RUN, &job, err));
    DW_TRY(dw_check_job_can_run(api->round, job, err));
    if (dw_spec_is_heartbeat(job->spec))
        return dw_fail(err, DW_INVALID, "a heartbeat runs nothing; call its ping URL instead");
    if (!input && has_like_run_waiting(api, job)) {
        *run = skip_trigger(api, job);
        return DW_OK;
    }
    DW_TRY(dw_check_queue_room(api->round, &job->spec->steps[0], err));
    if (job->spec->overlap != DW_OVERLAP_ALLOW &&
        dw_index_count_open_runs(api->round->index, job->id) > DW_BACKLOG_MAX)
        return dw_refuse(err, DW_OVERLOADED, "queue_full",
                         "job \"%s\" has %d runs waiting their turn; try again soon, or set "
                         "\"overlap\":\"allow\"",
                         job->name, DW_BACKLOG_MAX);
    dw_job_revive(job, dw_index_catalog(api->round->index));
    *run = dw_add_record(api->round, job, dw_run_new(job, DW_TRIGGER_MANUAL, api->round->now_ms));
    if (input)
        dw_give_input(api->round, *run, input);
    return DW_OK;
}

dw_status dw_cancel_run(dw_api *api, const dw_run *seen, dw_error *err)
{
    dw_run *run = NULL;
    DW_TRY(dw_open_run(api, seen, DW_VERB_CANCEL_RUN, &run, err));
    if (dw_run_is_open(run)) {
        dw_note_canceller(api->round, dw_txn_job(api->round->txn, run->job_id),
                          api->actor->grant->name);
        dw_stop_run(api->round, run, DW_STOP_NOW);
    } else if (run->state != DW_RUN_CANCELLED) {
        return dw_refuse(err, DW_CONFLICT, "run_finished", "the run has already finished as %s",
                         dw_run_state_words[run->state]);
    }
    return DW_OK;
}

dw_status dw_retry_run(dw_api *api, const dw_run *seen, dw_error *err)
{
    dw_run *run = NULL;
    DW_TRY(dw_open_run(api, seen, DW_VERB_RUN, &run, err));
    dw_job *job = dw_txn_job(api->round->txn, run->job_id);
    if (run->parent_id)
        return dw_refuse(err, DW_CONFLICT, "run_not_retryable",
                         "this is an item; retry its run, %s, which repeats the items that failed",
                         dw_parent_name(run).text);
    if (run->state != DW_RUN_FAILED && run->state != DW_RUN_CANCELLED)
        return dw_refuse(err, DW_CONFLICT, "run_not_retryable",
                         "only a failed or cancelled run can be retried, and this one is %s",
                         dw_run_state_words[run->state]);
    if (dw_spec_is_heartbeat(job->spec))
        return dw_refuse(err, DW_CONFLICT, "run_not_retryable",
                         "a heartbeat runs nothing, so there is nothing to retry");
    DW_TRY(dw_check_job_can_run(api->round, job, err));
    dw_reopen_run(api->round, job, run);
    return DW_OK;
}

dw_status dw_retry_run_now(dw_api *api, const dw_run *seen, dw_error *err)
{
    dw_run *run = NULL;
    DW_TRY(dw_open_run(api, seen, DW_VERB_RUN, &run, err));
    if (run->state != DW_RUN_RETRYING)
        return dw_refuse(err, DW_CONFLICT, "run_not_retryable",
                         "the run does not wait for a retry: its state is %s",
                         dw_run_state_words[run->state]);
    if (run->holds_key)
        return dw_refuse(err, DW_CONFLICT, "run_not_retryable",
                         "its receiver has asked it to wait; lift that hold in the pool \"%s\"",
                         run->pool);
    run->wake_at_ms = MIN(run->wake_at_ms, api->round->now_ms);
    dw_txn_put_run(api->round->txn, run);
    return DW_OK;
}
