#include "scheduler/model/run.h"
#include "scheduler/model/item_counts.h"

dw_run *dw_run_copy(const dw_run *run)
{
    dw_run *copy = g_memdup2(run, sizeof *run);
    copy->job_name = g_strdup(run->job_name);
    copy->spec = run->spec ? dw_spec_ref(run->spec) : NULL;
    copy->step_pools = g_strdup(run->step_pools);
    copy->pool = g_strdup(run->pool);
    copy->key = g_strdup(run->key);
    copy->target = g_strdup(run->target);
    copy->worker = g_strdup(run->worker);
    copy->node = g_strdup(run->node);
    copy->agent = g_strdup(run->agent);
    copy->agent_id = g_strdup(run->agent_id);
    copy->error = g_strdup(run->error);
    copy->failed_error = g_strdup(run->failed_error);
    copy->item_counts = g_strdup(run->item_counts);
    copy->lease_key = g_strdup(run->lease_key);
    return copy;
}

void dw_run_clear(dw_run *run)
{
    g_free(run->job_name);
    g_clear_pointer(&run->spec, dw_spec_unref);
    g_free(run->step_pools);
    g_free(run->pool);
    g_free(run->key);
    g_free(run->target);
    g_free(run->worker);
    g_free(run->node);
    g_free(run->agent);
    g_free(run->agent_id);
    g_free(run->error);
    g_free(run->failed_error);
    g_free(run->item_counts);
    g_free(run->lease_key);
}

void dw_run_free(dw_run *run)
{
    if (run)
        dw_run_clear(run);
    g_free(run);
}

bool dw_run_is_open(const dw_run *run)
{
    return DW_OPEN_RUN_STATES >> run->state & 1;
}

bool dw_run_measures_lateness(const dw_run *run)
{
    return run->trigger != DW_TRIGGER_BACKFILL && !run->is_heartbeat;
}

int64_t dw_run_late_ms(const dw_run *run)
{
    return MAX(0, run->started_at_ms - run->due_at_ms - run->jitter_ms);
}

const dw_step *dw_run_step(const dw_run *run)
{
    /* A spec with a fault may have lost steps. */
    return &run->spec->steps[MIN(run->step, run->spec->step_count) - 1];
}

int dw_run_worker_number(const dw_run *run)
{
    const char *dash = run->lease_ttl_ms || run->agent ? NULL : strrchr(run->worker, '-');
    return dash ? (int)g_ascii_strtoll(dash + 1, NULL, 10) : 0;
}

int64_t dw_lease_timeout_at_ms(const dw_run *run)
{
    return run->attempt_started_at_ms + dw_run_step(run)->timeout_ms;
}

int64_t dw_run_deadline_ms(const dw_run *run)
{
    bool waits_to_begin = run->state == DW_RUN_QUEUED && run->step == 1;
    return waits_to_begin || run->state == DW_RUN_RETRYING ? run->expires_at_ms : DW_NEVER_MS;
}

static dw_delay delay_since(dw_delay_kind kind, int64_t since_ms, int64_t noticed_at_ms)
{
    return (dw_delay){ kind, since_ms, MAX(noticed_at_ms, since_ms) - since_ms };
}

dw_delay dw_run_delay(const dw_run *run)
{
    bool can_have_one = run->trigger != DW_TRIGGER_ALERT && !run->parent_id;
    bool has_items = dw_run_waits_for_items(run) && dw_item_counts_at(run, run->step).step;
    bool is_held_up = can_have_one && !run->held;
    if (can_have_one && dw_run_is_silent(run))
        return delay_since(DW_DELAY_SILENT, run->silent_since_ms, run->noticed_at_ms);
    if (is_held_up && (run->state == DW_RUN_RETRYING || has_items) &&
        run->failing_since_ms != DW_UNSET_MS)
        return delay_since(DW_DELAY_FAILING, run->failing_since_ms, run->noticed_at_ms);
    /* The time of earlier steps counts, unless one had to be tried again. */
    if ((can_have_one && run->state == DW_RUN_RUNNING) || (is_held_up && has_items))
        return delay_since(DW_DELAY_SLOW,
                           run->attempt + has_items == run->step
                               ? MAX(run->started_at_ms, run->resumed_at_ms)
                               : run->attempt_started_at_ms,
                           run->noticed_slow_at_ms);
    if (is_held_up && run->state == DW_RUN_QUEUED && run->attempt == 0 &&
        (run->trigger == DW_TRIGGER_SCHEDULE || run->trigger == DW_TRIGGER_FOLLOWS))
        return delay_since(DW_DELAY_LATE, run->due_at_ms + run->jitter_ms, run->noticed_at_ms);
    return (dw_delay){ .kind = DW_NO_DELAY };
}

void dw_attempt_free(dw_attempt *attempt)
{
    g_free(attempt->pool);
    g_free(attempt->worker);
    g_free(attempt->node);
    g_free(attempt->error);
    g_clear_pointer(&attempt->output, g_bytes_unref);
    g_free(attempt);
}
