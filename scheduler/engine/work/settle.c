#include "scheduler/engine/work/settle.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/heartbeats.h"
#include "scheduler/engine/work/key_holds.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/engine/work/silence.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/rules/attempts.h"

/* How long a pool starts nothing after the system had no thread or descriptor for it. */
#define STALL_MS 100

static void stall(const dw_round *round, const char *pool, const char *cause)
{
    dw_pool_workers *workers = dw_workers_of(round->workers, pool);
    if (cause && !dw_shortage_of(workers, round->mono_ms))
        dw_log(DW_LOG_WARNING, "runs of pool %s wait, as a launch has failed: %s", pool, cause);
    g_free(workers->shortage);
    workers->shortage = g_strdup(cause);
    workers->stalled_until_mono_ms = round->mono_ms + STALL_MS;
}

static void postpone(dw_round *round, dw_run *run, const char *cause)
{
    bool is_cancelled = run->stop != DW_STOP_NONE;
    dw_run_postpone(run);
    stall(round, run->pool, cause);
    if (is_cancelled)
        dw_end_run(round, run, DW_RUN_CANCELLED, DW_REASON_NONE);
    else
        dw_txn_put_run(round->txn, run);
}

/* A receiver that has called back has the work, whatever becomes of the request. */
static bool is_taken_on(const dw_run *run, const dw_result *result)
{
    if (!run->lease_key || dw_step_stops_on(dw_run_step(run), result))
        return false;
    return result->code == 202 || (dw_run_is_away(run) && result->outcome != DW_REASON_SUCCEEDED);
}

static void leave_to_receiver(dw_round *round, dw_run *run, const dw_result *result)
{
    dw_learn_from_reply(round, run, result);
    dw_send_away(round, run);
    if (run->stop == DW_STOP_NOW)
        dw_stop_run(round, run, DW_STOP_NOW);
}

static void settle_result(dw_round *round, const dw_pending_result *pending)
{
    /* This attempt may have been settled, taken over or erased already. */
    const dw_run_entry *entry = dw_index_run(round->index, pending->run_id);
    if (!entry || entry->node != round->node || entry->attempt != pending->attempt) {
        /* Its worker is free all the same, and a look-up activates the pool. */
        dw_index_find_pool(round->index, pending->pool);
        return;
    }
    dw_run *run = dw_txn_run(round->txn, pending->run_id);
    if (run && is_taken_on(run, &pending->result))
        leave_to_receiver(round, run, &pending->result);
    else if (run && pending->result.postponed)
        postpone(round, run, pending->result.error);
    else if (run)
        dw_settle_run(round, run, &pending->result);
}

void dw_prefetch_results(dw_round *round)
{
    const GArray *results = dw_workers_results(round->workers);
    for (unsigned i = 0; i < MIN(results->len, DW_PHASE_SHARE); i++)
        dw_prefetch(round->txn,
                    dw_row_of(DW_ROW_RUN, g_array_index(results, dw_pending_result, i).run_id));
    dw_prefetch_last_runs(round->txn, dw_index_overdue_runs(round->index));
}

unsigned dw_settle_results(dw_round *round, bool all)
{
    const GArray *results = dw_workers_results(round->workers);
    /* Each result touches a run and its job. */
    int end_work = all ? G_MAXINT : dw_txn_share_end(round->txn, 2);
    unsigned count = 0;
    while (count < results->len && dw_txn_is_within(round->txn, end_work))
        settle_result(round, &g_array_index(results, dw_pending_result, count++));
    return count;
}

static void settle_if_overdue(dw_round *round, dw_run *run)
{
    if (!dw_run_is_open(run))
        return;
    if (dw_run_is_asleep(run)) {
        if (run->wake_at_ms <= round->now_ms)
            dw_run_wake(run);
        dw_txn_put_run(round->txn, run);
        return;
    }
    dw_note_if_delayed(round, run);
    if (run->is_heartbeat && run->wake_at_ms <= round->now_ms)
        dw_close_window(round, run);
    else if (run->state == DW_RUN_RUNNING && run->wake_at_ms <= round->now_ms)
        dw_settle_as(round, run, DW_REASON_TIMEOUT,
                     dw_run_is_away(run)   ? "its receiver took it on, but sent no result in time"
                     : !run->outlives_node ? "the lease expired"
                     : run->agent          ? "its agent was silent until its timeout"
                                           : "its node was silent until its timeout");
    else if (round->now_ms > dw_run_deadline_ms(run))
        dw_end_run(round, run, run->attempt ? DW_RUN_FAILED : DW_RUN_SKIPPED, DW_REASON_EXPIRED);
    else
        dw_index_place_run(round->index, dw_index_run(round->index, run->id));
}

void dw_settle_overdue(dw_round *round)
{
    GArray *ids = dw_index_overdue_runs(round->index);
    int end_work = dw_txn_share_end(round->txn, 1);
    while (ids->len > 0 && dw_txn_is_within(round->txn, end_work)) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_pop(ids));
        if (run)
            settle_if_overdue(round, run);
    }
}

/* It is running on a node, or silent there. */
static bool is_on_a_node(const dw_run_entry *entry)
{
    return dw_run_entry_is_on_worker(entry) || (dw_run_entry_is_silent(entry) && !entry->agent);
}

static bool is_off_all_nodes(const dw_run_entry *entry, const void *context)
{
    const dw_round *round = context;
    return dw_run_entry_is_on_worker(entry) && !dw_is_peer(round->peers, entry->node) &&
           entry->node != round->node;
}

static void for_each_run(dw_round *round, GArray *ids, void (*act)(dw_round *round, dw_run *run))
{
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *run = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (run)
            act(round, run);
    }
    g_array_unref(ids);
}

static void take_over(dw_round *round, dw_run *run)
{
    if (run->outlives_node)
        dw_mark_silent(round, run);
    else
        dw_settle_as(round, run, DW_REASON_INTERRUPTED, "its node was lost during the attempt");
}

void dw_settle_orphans(dw_round *round)
{
    GArray *ids = dw_index_find_running(round->index, is_off_all_nodes, round);
    if (ids->len > 0)
        dw_log(DW_LOG_WARNING, "attempts whose node was lost: %u", ids->len);
    for_each_run(round, ids, take_over);
}

/* A command that is in this server's folder is its own, whatever name the node had then. */
static bool has_command(dw_round *round, const dw_run *run)
{
    const dw_pool_entry *pool = dw_index_find_pool(round->index, run->pool);
    if (!pool || !dw_type_of(&dw_run_step(run)->action)->runs_commands)
        return false;
    return (run->outlives_node && dw_workers_have_attempt(round->workers, run->id, run->attempt)) ||
           dw_workers_adopt(round->workers, run, pool->settings);
}

static void take_up(dw_round *round, dw_run *run)
{
    const char *node = g_intern_string(run->node);
    if (has_command(round, run)) {
        g_free(run->node);
        run->node = g_strdup(round->node);
        dw_end_silence(round, run);
    } else if (node == round->node || !round->peers) {
        dw_settle_as(round, run, DW_REASON_INTERRUPTED, "the server ended during the attempt");
    } else if (!dw_is_peer(round->peers, node)) {
        take_over(round, run);
    }
}

static bool is_own_or_may_be(const dw_run_entry *entry, const void *context)
{
    const dw_round *round = context;
    return is_on_a_node(entry) && (entry->outlives_node || !dw_is_peer(round->peers, entry->node));
}

void dw_take_up_attempts(dw_round *round)
{
    GArray *ids = dw_index_find_running(round->index, is_own_or_may_be, round);
    if (ids->len > 0 && !round->peers)
        dw_log(DW_LOG_WARNING, "attempts in flight when the server last ended: %u", ids->len);
    for_each_run(round, ids, take_up);
}

static bool is_own(const dw_run_entry *entry, const void *round)
{
    return dw_run_entry_is_on_worker(entry) && entry->outlives_node &&
           entry->node == ((const dw_round *)round)->node;
}

void dw_leave_attempts_silent(dw_round *round)
{
    for_each_run(round, dw_index_find_running(round->index, is_own, round), dw_mark_silent);
}

bool dw_interrupt_lost_attempts(dw_round *round)
{
    bool has_lost_any = false;
    g_autoptr(GArray) ids = dw_workers_list_in_flight(round->workers);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run_entry *entry = dw_index_run(round->index, dw_ids_at(ids, i));
        bool is_ours = entry && entry->node == round->node;
        has_lost_any |= !is_ours;
        if (!is_ours || entry->stop == DW_STOP_NOW)
            dw_workers_interrupt(round->workers, dw_ids_at(ids, i), DW_KILL_AFTER_MS);
    }
    return has_lost_any;
}
