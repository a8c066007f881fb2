#include "scheduler/engine/work/why_waiting.h"

#include "scheduler/engine/index/gates.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/story.h"
#include "scheduler/time/instant.h"

#include <inttypes.h>

static char *wait_for_key(const dw_pool_entry *pool, const char *key)
{
    dw_key_status status = dw_fair_queue_key_status(pool->queue, key);
    g_autofree char *subject = g_strdup_printf("its key \"%s\" in pool \"%s\"", key, pool->name);
    switch (status.block) {
    case DW_KEY_PAUSED:
        return g_strdup_printf("%s is paused", subject);
    case DW_KEY_HELD:
        return g_strdup_printf("%s is held until %s, as a Retry-After asked", subject,
                               dw_instant_format(status.until_ms).text);
    case DW_KEY_PROBING:
        return g_strdup_printf("%s keeps timing out, and gets one attempt at a time", subject);
    case DW_KEY_AT_CONCURRENCY:
        return g_strdup_printf("%s is at its concurrency, with %" PRId64 " running", subject,
                               status.running);
    case DW_KEY_AT_RATE:
        return g_strdup_printf("%s is at its rate", subject);
    default:
        return NULL;
    }
}

static char *wait_for_gate(const dw_round *round, const dw_run_entry *entry)
{
    dw_held_key held = dw_gates_status(round->index, entry);
    const char *origin = held.status.key;
    dw_short_text until =
        dw_instant_format(held.status.block == DW_KEY_HELD ? held.status.until_ms : 0);
    switch (held.status.block) {
    case DW_KEY_HELD:
        return held.is_origin
                   ? g_strdup_printf("several paths or keys at %s have failed with no success, "
                                     "so it gets no attempt until %s",
                                     origin, until.text)
                   : g_strdup_printf("its path at %s is held until %s, as a Retry-After asked",
                                     origin, until.text);
    case DW_KEY_PROBING:
        return held.is_origin
                   ? g_strdup_printf("several paths or keys at %s have failed with no success, "
                                     "so it gets one attempt at a time",
                                     origin)
                   : g_strdup_printf(
                         "its path at %s keeps timing out, and gets one attempt at a time", origin);
    case DW_KEY_AT_CONCURRENCY:
        return g_strdup_printf("%s%s has its share, with %" PRId64
                               " running; the rest is kept for other %s",
                               held.is_origin ? "" : "its path at ", origin, held.status.running,
                               held.is_origin ? "origins" : "paths");
    default:
        return NULL;
    }
}

static char *wait_for_agent(const dw_round *round, const dw_pool_entry *pool, const dw_run *run)
{
    if (pool->settings->kind != DW_POOL_REMOTE)
        return NULL;
    if (run->agent &&
        !dw_agent_is_present(dw_settings_agent(round->settings, pool->name, run->agent)))
        return g_strdup_printf("it is for the agent \"%s\", which is not there", run->agent);
    if (dw_count_present_agents(round, pool->name) == 0)
        return g_strdup_printf(
            "pool \"%s\" has no agent; start one with `duewheel agent --pool %s`", pool->name,
            pool->name);
    if (dw_fair_queue_is_at_rate(pool->queue) || pool->running >= pool->settings->max)
        return NULL;
    return g_strdup_printf("no agent of pool \"%s\" has taken it, with %" PRId64 " running",
                           pool->name, pool->running);
}

static char *wait_for_capacity(const dw_round *round, const dw_pool_entry *pool)
{
    if (dw_fair_queue_is_at_rate(pool->queue))
        return g_strdup_printf("pool \"%s\" is at its rate", pool->name);
    if (pool->settings->kind == DW_POOL_EXTERNAL && pool->running < pool->settings->max)
        return g_strdup_printf("no outside worker has leased it from pool \"%s\"", pool->name);
    if (dw_pool_entry_is_ordered(pool) && pool->running == 0 && pool->retrying > 0)
        return g_strdup_printf("an earlier run in the single pool \"%s\" waits for its retry",
                               pool->name);
    const char *shortage =
        dw_shortage_of(dw_workers_of(round->workers, pool->name), round->mono_ms);
    if (shortage && pool->running < pool->settings->max)
        return g_strdup_printf("pool \"%s\" tries again to launch its runs: %s", pool->name,
                               shortage);
    return g_strdup_printf("pool \"%s\" has no worker free for it, with %" PRId64
                           " running of %d and %" PRId64 " queued",
                           pool->name, pool->running, pool->settings->max, pool->queued);
}

static char *wait_for_pool(const dw_round *round, const dw_pool_entry *pool)
{
    if (dw_round_is_stopping(round))
        return g_strdup("the server is shutting down");
    if (dw_pool_entry_starts_runs(pool))
        return NULL;
    if (!pool->settings)
        return g_strdup_printf("there is no pool \"%s\"", pool->name);
    bool is_paused = pool->settings->state == DW_POOL_PAUSED;
    return g_strdup_printf("pool \"%s\" is %s", pool->name, is_paused ? "paused" : "shut down");
}

static char *wait_for_earlier_run(dw_round *round, int64_t job_id)
{
    const dw_run *ahead = dw_txn_run(round->txn, dw_index_leading_run(round->index, job_id));
    return g_strdup_printf("it is not its turn before %s has finished",
                           ahead ? dw_run_name(ahead).text : "an earlier run");
}

static char *wait_for_jitter(int64_t until_ms)
{
    return g_strdup_printf("its jitter puts the start off until %s",
                           dw_instant_format(until_ms).text);
}

// NOLINTBEGIN(misc-no-recursion): an item has no items.
static char *wait_for_items(dw_round *round, const dw_run *run)
{
    dw_item_counts counts = dw_item_counts_at(run, run->step);
    if (!counts.step)
        return wait_for_earlier_run(round, run->job_id);
    int64_t first_id = dw_index_leading_run(round->index, dw_items_of(run->id));
    const dw_run *first = first_id ? dw_txn_run(round->txn, first_id) : NULL;
    g_autofree char *why =
        first && first->state != DW_RUN_RUNNING ? dw_why_run_waits(round, first) : NULL;
    return g_strdup_printf("of the %" PRId64 " items of step %d, %" PRId64
                           " have succeeded and %" PRId64 " have failed%s%s",
                           counts.count, run->step, counts.succeeded, counts.failed,
                           why ? ", and the next waits as " : "", why ?: "");
}

char *dw_why_run_waits(dw_round *round, const dw_run *run)
{
    const dw_run_entry *entry = dw_index_run(round->index, run->id);
    const dw_pool_entry *pool = dw_index_pool(round->index, run->pool);
    if (run->held)
        return g_strdup("the job is paused");
    if (dw_run_is_asleep(run))
        return g_strdup_printf("step %d has a delay, which ends at %s", run->step,
                               dw_instant_format(run->wake_at_ms).text);
    if (dw_run_waits_for_items(run))
        return wait_for_items(round, run);
    if (dw_runs_command_on_server(dw_run_step(run), pool->settings) &&
        !round->options->allow_commands && !dw_index_has_commands_elsewhere(round->index))
        return g_strdup("the server runs no commands without --allow-commands");
    dw_error err;
    if (dw_check_secrets_exist(&dw_run_step(run)->action, dw_settings_secrets(round->settings),
                               &err) != DW_OK)
        return g_strdup(err.message);
    if (run->wake_at_ms > round->now_ms && run->attempt == 0)
        return wait_for_jitter(run->wake_at_ms);
    if (run->wake_at_ms > round->now_ms)
        return g_strdup_printf("it has made %s, and the next is due at %s%s",
                               dw_tell_count(run->attempt, "attempt").text,
                               dw_instant_format(run->wake_at_ms).text,
                               run->holds_key ? ", as a Retry-After asked" : "");
    if (run->in_order && entry->job_runs->next_in_order != entry)
        return wait_for_earlier_run(round, run->job_id);
    char *reason = wait_for_pool(round, pool);
    if (!reason && run->key && !dw_pool_entry_is_ordered(pool))
        reason = wait_for_key(pool, run->key);
    if (!reason && entry->lacks_memory)
        reason = g_strdup("its payload is large, and others fill the memory for large payloads");
    return reason ?: wait_for_gate(round, entry) ?: wait_for_agent(round, pool, run) ?: wait_for_capacity(round, pool);
}

// NOLINTEND(misc-no-recursion)

char *dw_why_job_waits(dw_round *round, const dw_job *job, int64_t due_at_ms)
{
    const dw_pool_entry *pool = dw_index_pool(round->index, job->pool);
    if (job->state == DW_JOB_PAUSED)
        return dw_tell_pause(job->resume_at_ms);
    if (due_at_ms + job->jitter_ms > round->now_ms)
        return wait_for_jitter(due_at_ms + job->jitter_ms);
    if (pool->settings && pool->unstarted >= pool->settings->queue_capacity)
        return g_strdup_printf("the queue of pool \"%s\" is full, with %" PRId64 " runs",
                               pool->name, pool->unstarted);
    if (job->spec->schedule.until_ms < round->now_ms && dw_clock_doubt_ms(round) > 0)
        return g_strdup("the clock has jumped past its `until`, and is in doubt for an hour");
    return wait_for_pool(round, pool)
               ?: g_strdup_printf("jobs that were due before it are entering pool \"%s\"",
                                  pool->name);
}
