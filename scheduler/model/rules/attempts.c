#include "scheduler/model/rules/attempts.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/echoes.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/rules/local_time.h"
#include "scheduler/model/story.h"

#include <math.h>
#include <sodium.h>

#define FREE_INTERRUPTIONS_MAX 10
#define WAIT_SPREAD 0.2
/* A receiver that says "later" for ever must not keep a run open for ever. */
#define FREE_HOLDS_FOR_MS DW_DAY_MS

bool dw_step_is_at_most_once(const dw_step *step)
{
    return !step->retry_on_interrupt && step->retry.attempts == 1;
}

bool dw_run_may_be_repeated(const dw_run *run)
{
    const dw_step *step = dw_run_step(run);
    return step->retry_on_interrupt || run->tries + 1 < step->retry.attempts;
}

int64_t dw_result_hold_ms(const dw_result *result)
{
    bool asks = result->outcome == DW_REASON_STATUS && result->retry_after_ms != DW_UNSET_MS &&
                (result->code == 429 || result->code == 503);
    return asks ? CLAMP(result->retry_after_ms, DW_SECOND_MS, DW_HOUR_MS) : 0;
}

static char *join_step_pools(const dw_job *job)
{
    return job->later_pools ? g_strconcat(job->pool, ",", job->later_pools, NULL) : NULL;
}

static int64_t expiry_ms(const dw_spec *spec, int64_t ready_at_ms)
{
    return spec->expires_ms == DW_NEVER_MS ? DW_NEVER_MS : ready_at_ms + spec->expires_ms;
}

static void wait_if_heartbeat(dw_run *run)
{
    run->is_heartbeat = dw_spec_is_heartbeat(run->spec);
    if (!run->is_heartbeat)
        return;
    run->state = DW_RUN_WAITING;
    run->wake_at_ms = run->due_at_ms + run->spec->schedule.ping_within_ms;
}

static dw_run blank_run(const char *job_name, dw_trigger trigger, int64_t due_at_ms)
{
    return (dw_run){
        .job_name = g_strdup(job_name),
        .trigger = trigger,
        .about_job_id = DW_NO_JOB,
        .due_at_ms = due_at_ms,
        .due_wall_ms = DW_NEVER_MS,
        .resumed_at_ms = DW_UNSET_MS,
        .held_until_ms = DW_UNSET_MS,
        .expires_at_ms = DW_NEVER_MS,
        .started_at_ms = DW_UNSET_MS,
        .finished_at_ms = DW_UNSET_MS,
        .attempt_started_at_ms = DW_UNSET_MS,
        .failing_since_ms = DW_UNSET_MS,
        .noticed_at_ms = DW_UNSET_MS,
        .noticed_slow_at_ms = DW_UNSET_MS,
        .silent_since_ms = DW_UNSET_MS,
        .count = 1,
        .through_ms = due_at_ms,
    };
}

dw_run dw_run_new(const dw_job *job, dw_trigger trigger, int64_t due_at_ms)
{
    const dw_spec *spec = job->spec;
    int64_t delay_ms = spec->steps[0].delay_ms;
    int64_t jitter_ms = delay_ms + (trigger == DW_TRIGGER_SCHEDULE ? job->jitter_ms : 0);
    dw_run run = blank_run(job->name, trigger, due_at_ms);
    run.job_id = job->id;
    run.spec_id = job->spec_id;
    run.is_indexed_by_spec = job->indexed_spec_id != 0;
    run.spec = dw_spec_ref(job->spec);
    run.step_pools = join_step_pools(job);
    run.state = DW_RUN_WAITING;
    run.step = 1;
    run.pool = g_strdup(job->pool);
    run.key = g_strdup(job->key);
    run.target = dw_step_target(&spec->steps[0]);
    run.priority = spec->priority;
    run.held = job->state == DW_JOB_PAUSED && trigger != DW_TRIGGER_MANUAL;
    run.in_order = spec->overlap != DW_OVERLAP_ALLOW || trigger == DW_TRIGGER_BACKFILL;
    run.is_owed = trigger != DW_TRIGGER_SCHEDULE;

    run.due_wall_ms = dw_job_local_time(job, due_at_ms);
    run.jitter_ms = jitter_ms;
    run.wake_at_ms = due_at_ms + jitter_ms;
    if (trigger != DW_TRIGGER_BACKFILL)
        run.expires_at_ms = expiry_ms(spec, run.wake_at_ms);
    if (trigger == DW_TRIGGER_SCHEDULE && job->unpaused_at_ms > run.wake_at_ms &&
        job->unpaused_at_ms >= job->armed_at_ms)
        run.held_until_ms = job->unpaused_at_ms;
    if (delay_ms)
        run.resumed_at_ms = run.wake_at_ms;
    else
        dw_run_wake(&run);
    wait_if_heartbeat(&run);
    return run;
}

void dw_item_reopen(dw_run *item, const dw_run *parent, int64_t now_ms)
{
    g_autoptr(dw_spec) earlier = item->spec;
    item->spec = dw_spec_ref(parent->spec);
    item->spec_id = parent->spec_id;
    item->is_indexed_by_spec = parent->is_indexed_by_spec;
    g_free(item->pool);
    item->pool = g_strdup(parent->pool);
    item->priority = parent->priority;
    item->passes = parent->passes;
    item->has_stopped = parent->has_stopped || parent->failed_step;
    item->reason = DW_REASON_NONE;
    g_clear_pointer(&item->error, g_free);
    item->finished_at_ms = DW_UNSET_MS;
    item->resumed_at_ms = now_ms;
    dw_run_go_to_step(item, parent->step, now_ms);
}

dw_run dw_item_new(const dw_run *parent, int number, int64_t now_ms)
{
    dw_run item = blank_run(parent->job_name, parent->trigger, parent->due_at_ms);
    item.job_id = parent->job_id;
    item.parent_id = parent->id;
    item.item = number;
    item.nonce = parent->nonce;
    dw_item_reopen(&item, parent, now_ms);
    return item;
}

static char *make_lease_key(void)
{
    unsigned char secret[DW_LEASE_KEY_LENGTH / 2];
    randombytes_buf(secret, sizeof secret);
    return sodium_bin2hex(g_malloc(DW_LEASE_KEY_LENGTH + 1), DW_LEASE_KEY_LENGTH + 1, secret,
                          sizeof secret);
}

void dw_run_start_attempt(dw_run *run, const char *worker, const char *node, int64_t now_ms)
{
    g_assert(dw_run_is_open(run) && run->state != DW_RUN_RUNNING);
    run->state = DW_RUN_RUNNING;
    run->attempt++;
    run->attempt_started_at_ms = now_ms;
    if (run->attempt == 1)
        run->started_at_ms = now_ms;
    run->wake_at_ms = DW_NEVER_MS;
    run->holds_key = run->has_answer = false;
    if (dw_run_step(run)->action.finishes_later && !run->lease_key)
        run->lease_key = make_lease_key();
    /* A run from a store of format 1 has none. */
    run->target = run->target ?: dw_step_target(dw_run_step(run));
    g_clear_pointer(&run->error, g_free);
    run->worker = g_strdup(worker);
    run->node = g_strdup(node);
}

void dw_run_start_by_ping(dw_run *run, int64_t now_ms)
{
    int64_t closes_at_ms = MIN(run->wake_at_ms, now_ms + run->spec->schedule.ping_within_ms);
    dw_run_start_attempt(run, NULL, NULL, now_ms);
    run->wake_at_ms = closes_at_ms;
}

static void leave_worker(dw_run *run)
{
    g_assert(run->state == DW_RUN_RUNNING);
    g_clear_pointer(&run->worker, g_free);
    g_clear_pointer(&run->node, g_free);
    run->lease_ttl_ms = 0;
    run->outlives_node = false;
    run->silent_since_ms = DW_UNSET_MS;
    g_clear_pointer(&run->agent_id, g_free);
    if (run->trigger != DW_TRIGGER_START || run->parent_id)
        g_clear_pointer(&run->agent, g_free);
}

void dw_run_postpone(dw_run *run)
{
    leave_worker(run);
    run->state = run->tries > 0 || run->interruptions > 0 ? DW_RUN_RETRYING : DW_RUN_QUEUED;
    run->wake_at_ms = run->attempt_started_at_ms;
    if (--run->attempt == 0)
        run->started_at_ms = DW_UNSET_MS;
}

static dw_reason outcome_of(const dw_run *run, const dw_result *result)
{
    bool was_asked = result->outcome == DW_REASON_INTERRUPTED && run->stop == DW_STOP_NOW;
    return was_asked ? DW_REASON_CANCELLED : result->outcome;
}

dw_attempt *dw_run_record_attempt(const dw_run *run, const dw_result *result, int64_t now_ms)
{
    dw_attempt attempt = {
        .run_id = run->id,
        .number = run->attempt,
        .step = run->step,
        .pool = g_strdup(run->pool),
        .worker = g_strdup(run->worker),
        .node = g_strdup(run->node),
        .started_at_ms = run->attempt_started_at_ms,
        .finished_at_ms = MAX(now_ms - result->age_ms, MIN(now_ms, run->attempt_started_at_ms)),
        .outcome = outcome_of(run, result),
        .is_http = dw_type_of(&dw_run_step(run)->action)->code_is_http_status,
        .code = result->code,
        .error = dw_error_without_echoes(&dw_run_step(run)->action, result->error),
        .output = result->output ? g_bytes_ref(result->output) : NULL,
    };
    return g_memdup2(&attempt, sizeof attempt);
}

static bool is_retried_status(const dw_retry *retry, int status)
{
    return dw_statuses_have(retry->statuses, status) || status == 408 || status == 425 ||
           status == 429 || status >= 500;
}

static bool is_worth_retrying(const dw_retry *retry, const dw_result *result)
{
    if (result->outcome == DW_REASON_STATUS)
        return is_retried_status(retry, result->code);
    return !result->is_final && result->outcome != DW_REASON_DENIED;
}

static int64_t backoff_ms(const dw_retry *retry, int tries, double chance)
{
    double wait_ms = (double)retry->backoff_ms * pow(retry->factor, tries - 1);
    return (int64_t)(fmin(retry->backoff_ms ? wait_ms : 0, (double)retry->max_backoff_ms) *
                     (1 + WAIT_SPREAD * chance));
}

static void retry_at(dw_run *run, int64_t wake_at_ms, int64_t now_ms)
{
    run->state = DW_RUN_RETRYING;
    run->wake_at_ms = wake_at_ms;
    if (run->stop != DW_STOP_NONE)
        dw_run_finish(run, DW_RUN_CANCELLED, DW_REASON_NONE, now_ms);
    else if (wake_at_ms > run->expires_at_ms)
        dw_run_fail(run, DW_REASON_EXPIRED, now_ms);
}

static void settle_failure(dw_run *run, const dw_result *result, double chance, int64_t now_ms)
{
    const dw_step *step = dw_run_step(run);
    int64_t hold_ms = dw_result_hold_ms(result);
    bool is_long_overdue = now_ms - dw_run_ready_at_ms(run) >= FREE_HOLDS_FOR_MS;
    g_autofree char *error = dw_error_without_echoes(&step->action, result->error);
    run->error = dw_tell_attempt(result->outcome, result->code, error);
    bool is_free_interruption = result->outcome == DW_REASON_INTERRUPTED &&
                                step->retry_on_interrupt &&
                                run->interruptions < FREE_INTERRUPTIONS_MAX;
    if (!is_free_interruption && run->failing_since_ms == DW_UNSET_MS)
        run->failing_since_ms = now_ms;

    bool has_attempts = run->tries < step->retry.attempts;
    if (has_attempts && is_free_interruption) {
        run->interruptions++;
        retry_at(run, now_ms, now_ms);
    } else if (has_attempts && hold_ms > 0 && !dw_step_is_at_most_once(step) && !is_long_overdue) {
        run->holds_key = true;
        retry_at(run, now_ms + hold_ms, now_ms);
    } else if (++run->tries < step->retry.attempts && is_worth_retrying(&step->retry, result)) {
        int64_t wait_ms = backoff_ms(&step->retry, run->tries, chance);
        retry_at(run, now_ms + MAX(hold_ms, wait_ms), now_ms);
    } else {
        dw_run_fail(run, result->outcome, now_ms);
    }
}

void dw_run_settle(dw_run *run, const dw_result *result, double chance, int64_t now_ms)
{
    /* Work that its receiver has taken on may be under way, or was turned down. */
    if (dw_run_is_away(run) && !dw_run_step(run)->states_attempts)
        dw_run_allow_one_attempt(run);
    run->has_answer = dw_run_is_away(run) && result->outcome == DW_REASON_REPORTED;
    leave_worker(run);
    run->is_owed = false;
    if (result->outcome == DW_REASON_SUCCEEDED)
        dw_run_pass_step(run, result, now_ms);
    else if (outcome_of(run, result) == DW_REASON_CANCELLED)
        dw_run_finish(run, DW_RUN_CANCELLED, DW_REASON_NONE, now_ms);
    else
        settle_failure(run, result, chance, now_ms);
}

void dw_run_allow_one_attempt(dw_run *run)
{
    run->tries = dw_run_step(run)->retry.attempts;
}

void dw_run_release(dw_run *run, int64_t wake_at_ms, int64_t now_ms)
{
    leave_worker(run);
    run->is_owed = false;
    retry_at(run, wake_at_ms, now_ms);
}

/* The step goes on with the items that have not succeeded. Later ones begin anew. */
static void retry_items(dw_run *run, int64_t now_ms)
{
    dw_item_counts counts = dw_item_counts_at(run, run->step);
    if (!counts.step) {
        dw_drop_item_counts(run, run->step);
        return;
    }
    counts.failed = 0;
    counts.retried_id = counts.after_id;
    dw_set_item_counts(run, counts);
    run->attempt_started_at_ms = now_ms;
}

void dw_run_reopen(dw_run *run, const dw_job *job, int64_t now_ms)
{
    g_assert(run->state != DW_RUN_RUNNING);
    bool starts_over = !dw_spec_same_actions(run->spec, job->spec);
    if (starts_over) {
        run->edition++;
        run->has_stopped = false;
        run->resumed_at_ms = DW_UNSET_MS;
        dw_drop_item_counts(run, 1);
    }
    run->passes++;
    dw_spec_unref(run->spec);
    run->spec = dw_spec_ref(job->spec);
    run->spec_id = job->spec_id;
    run->is_indexed_by_spec = job->indexed_spec_id != 0;
    g_free(run->step_pools);
    run->step_pools = join_step_pools(job);
    g_free(run->pool);
    run->pool = g_strdup(job->pool);
    run->priority = job->spec->priority;
    run->reason = DW_REASON_NONE;
    g_clear_pointer(&run->error, g_free);
    run->finished_at_ms = DW_UNSET_MS;
    run->expires_at_ms = DW_NEVER_MS;
    run->held = job->state == DW_JOB_PAUSED;
    run->in_order = job->spec->overlap != DW_OVERLAP_ALLOW;
    run->is_owed = true;
    int64_t start_ms = run->due_at_ms + run->jitter_ms;
    dw_run_go_to_step(run, starts_over ? 1 : run->step,
                      run->resumed_at_ms > now_ms ? now_ms : MAX(now_ms, start_ms));
    retry_items(run, now_ms);
    wait_if_heartbeat(run);
}

bool dw_run_restore(dw_run *run, const dw_job *job, int64_t now_ms)
{
    bool may_have_been_sent = run->attempt > 0 && dw_spec_same_actions(run->spec, job->spec);
    if (may_have_been_sent && dw_step_is_at_most_once(dw_run_step(run)))
        return false;
    dw_run_reopen(run, job, now_ms);
    run->expires_at_ms = expiry_ms(job->spec, run->due_at_ms + run->jitter_ms);
    return true;
}
