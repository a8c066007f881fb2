#include "scheduler/engine/work/fan_out.h"

#include "scheduler/base/numbers.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/inputs.h"
#include "scheduler/engine/work/item_lists.h"
#include "scheduler/engine/work/lifecycle.h"
#include "scheduler/engine/work/sweeps.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/rules/attempts.h"

#include <inttypes.h>

/* More would only make the pool's other work wait longer. */
#define QUEUED_ITEMS_MAX DW_PHASE_SHARE
/* While other work is due this soon, so few keep the rounds short, and that work on time. */
#define SOON_MS 20
#define YIELDING_ITEMS_MAX 8

static bool is_to_be_stopped(const dw_run_entry *item, const void *parent)
{
    return item->stop < ((const dw_run *)parent)->stop;
}

bool dw_follow_parent(dw_round *round, dw_run *item)
{
    const dw_run_entry *parent = dw_index_run(round->index, item->parent_id);
    if (!parent || parent->stop != DW_STOP_NONE) {
        dw_stop_run(round, item, parent ? parent->stop : DW_STOP_NOW);
        return true;
    }
    if (item->held == parent->held)
        return false;
    item->held = parent->held;
    dw_txn_put_run(round->txn, item);
    return true;
}

/* A share of the items that a cancel, a pause or a resume has not reached. Says if there were any.
 */
static bool pass_on_orders(dw_round *round, const dw_run *parent)
{
    int64_t group = dw_items_of(parent->id);
    g_autoptr(GArray) ids =
        parent->stop != DW_STOP_NONE
            ? dw_index_first_runs(round->index, group, DW_PHASE_SHARE, is_to_be_stopped, parent)
            : dw_index_runs_to_hold(round->index, group, parent->held, INT64_MAX, DW_PHASE_SHARE);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *item = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (item)
            dw_follow_parent(round, item);
    }
    return ids->len > 0;
}

/* The step gets one attempt, which stands for all of its items. */
static void end_step(dw_round *round, dw_run *parent, dw_result *result)
{
    result->is_final = true;
    dw_run_start_attempt(parent, NULL, NULL, parent->attempt_started_at_ms);
    dw_settle_run(round, parent, result);
    dw_result_clear(result);
}

static void fail_step(dw_round *round, dw_run *parent, const dw_error *err)
{
    dw_result result = dw_failure(
        err->status == DW_TOO_LARGE ? DW_REASON_TOO_LARGE : DW_REASON_LAUNCH, err->message);
    end_step(round, parent, &result);
}

static void begin(dw_round *round, dw_run *parent)
{
    parent->attempt_started_at_ms = round->now_ms;
    const dw_item_list *list = NULL;
    dw_error err;
    if (dw_open_item_list(round, parent, &list, &err) != DW_OK) {
        fail_step(round, parent, &err);
        return;
    }
    if (parent->attempt == 0)
        parent->started_at_ms = round->now_ms;
    parent->is_owed = false;
    dw_set_item_counts(parent,
                       (dw_item_counts){ parent->step, dw_item_list_length(list),
                                         .after_id = dw_txn_head(round->txn)->next_run_id - 1 });
    dw_txn_put_run(round->txn, parent);
}

static int64_t room_for_items(dw_round *round, const dw_run *parent)
{
    const dw_job_runs *items = dw_index_job_runs(round->index, dw_items_of(parent->id));
    const dw_pool *pool = dw_index_pool(round->index, parent->pool)->settings;
    bool yields = dw_index_next_wake_ms(round->index) <= round->now_ms + SOON_MS;
    int64_t most = yields ? YIELDING_ITEMS_MAX : QUEUED_ITEMS_MAX;
    int64_t queued_max = pool ? CLAMP(pool->queue_capacity / 2, 1, most) : 1;
    return MIN(queued_max - (items ? items->queued : 0),
               dw_run_step(parent)->each.concurrency -
                   dw_index_count_open_runs(round->index, dw_items_of(parent->id)));
}

static void make_items(dw_round *round, dw_run *parent, dw_item_counts counts, int64_t room)
{
    const dw_item_list *list = NULL;
    dw_error err;
    if (dw_open_item_list(round, parent, &list, &err) != DW_OK) {
        if (!dw_index_job_runs(round->index, dw_items_of(parent->id)))
            fail_step(round, parent, &err);
        return;
    }
    int end_work = dw_txn_share_end(round->txn, 1);
    for (; room > 0 && counts.made < counts.count && dw_txn_is_within(round->txn, end_work);
         room--) {
        dw_run *item =
            dw_txn_add_run(round->txn, dw_item_new(parent, (int)++counts.made, round->now_ms));
        dw_txn_put_run(round->txn, item);
        dw_give_item_its_input(round, list, item);
    }
    dw_set_item_counts(parent, counts);
    dw_txn_put_run(round->txn, parent);
}

static void retry_items(dw_round *round, dw_run *parent, dw_item_counts counts, int64_t room)
{
    dw_item_range range = { parent->id, parent->step, counts.retried_id, (int)room };
    g_autoptr(GArray) ids = dw_txn_item_ids(round->txn, range, true);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *item = dw_txn_run(round->txn, counts.retried_id = dw_ids_at(ids, i));
        if (!item)
            return;
        dw_item_reopen(item, parent, round->now_ms);
        dw_txn_put_run(round->txn, item);
    }
    /* Only a damaged store has lost them, and that must not keep the run open for ever. */
    if (ids->len == 0)
        counts.failed = counts.made - counts.succeeded -
                        dw_index_count_open_runs(round->index, dw_items_of(parent->id));
    dw_set_item_counts(parent, counts);
    dw_txn_put_run(round->txn, parent);
}

/* The store does not have this round's changes yet. */
static bool can_read_items(dw_round *round, const dw_run *parent)
{
    dw_index_tend_again(round->index, parent->id);
    return !dw_txn_has_changed_run(parent);
}

static void finish(dw_round *round, dw_run *parent, dw_item_counts counts)
{
    dw_result result = DW_RESULT(DW_REASON_SUCCEEDED);
    if (counts.failed > 0)
        result.error =
            g_strdup_printf("%" PRId64 " of %" PRId64 " items failed", counts.failed, counts.count);
    if (counts.failed > dw_run_step(parent)->each.tolerate)
        result.outcome = DW_REASON_ITEMS;
    else if (dw_run_hands_over(parent) &&
             !(can_read_items(round, parent) && dw_join_more_items(round, parent, &result))) {
        dw_result_clear(&result);
        return;
    }
    end_step(round, parent, &result);
}

/* For alerts, the run is failing for as long as any of its items is. */
static void note_failing(dw_round *round, dw_run *parent)
{
    const dw_job_runs *items = dw_index_job_runs(round->index, dw_items_of(parent->id));
    bool is_failing = items && items->failing > 0;
    if (is_failing == (parent->failing_since_ms != DW_UNSET_MS))
        return;
    parent->failing_since_ms = is_failing ? round->now_ms : DW_UNSET_MS;
    dw_txn_put_run(round->txn, parent);
}

/* It takes its turn among its job's runs with its first items, and again after a manual retry. */
static bool waits_for_turn(const dw_round *round, const dw_run *parent)
{
    const dw_run_entry *entry = dw_index_run(round->index, parent->id);
    return parent->in_order && (!entry->has_items || parent->is_owed) &&
           entry->job_runs->next_in_order != entry;
}

static void take_turn(dw_round *round, dw_run *parent)
{
    parent->is_owed = false;
    dw_txn_put_run(round->txn, parent);
}

/* Does the next thing that starts work, if there is one. Says whether there was. */
static bool start_more(dw_round *round, dw_run *parent, dw_item_counts counts, int64_t open)
{
    int64_t to_retry = counts.made - counts.succeeded - counts.failed - open;
    bool has_more = !counts.step || parent->is_owed || to_retry > 0 || counts.made < counts.count;
    if (!has_more || parent->held)
        return has_more;
    int64_t room = room_for_items(round, parent);
    if (!counts.step)
        begin(round, parent);
    else if (parent->is_owed)
        take_turn(round, parent);
    else if (room > 0 && to_retry <= 0)
        make_items(round, parent, counts, room);
    else if (room > 0 && can_read_items(round, parent))
        retry_items(round, parent, counts, MIN(room, to_retry));
    return true;
}

static void tend(dw_round *round, dw_run *parent)
{
    dw_sweep_run(round, parent);
    if (pass_on_orders(round, parent))
        return;
    note_failing(round, parent);
    dw_item_counts counts = dw_item_counts_at(parent, parent->step);
    int64_t open = dw_index_count_open_runs(round->index, dw_items_of(parent->id));
    if (parent->stop != DW_STOP_NONE) {
        if (open == 0)
            dw_end_run(round, parent, DW_RUN_CANCELLED, DW_REASON_NONE);
    } else if (!waits_for_turn(round, parent) && !start_more(round, parent, counts, open) &&
               open == 0) {
        finish(round, parent, counts);
    }
}

void dw_tend_parents(dw_round *round)
{
    int end_work = dw_txn_share_end(round->txn, 2);
    g_autoptr(GArray) ids = dw_index_untended_parents(round->index, DW_PHASE_SHARE);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run_entry *entry = dw_index_run(round->index, dw_ids_at(ids, i));
        if (entry && entry->waits_for_items)
            dw_prefetch(round->txn, dw_row_of(DW_ROW_RUN, entry->id));
    }
    for (unsigned i = 0; i < ids->len && dw_txn_is_within(round->txn, end_work); i++) {
        int64_t id = dw_ids_at(ids, i);
        dw_index_note_tended(round->index, id);
        const dw_run_entry *entry = dw_index_run(round->index, id);
        dw_run *parent = entry && entry->waits_for_items ? dw_txn_run(round->txn, id) : NULL;
        if (parent)
            tend(round, parent);
        else
            dw_forget_item_list(round, id);
    }
}
