#include "scheduler/engine/calls/audit.h"
#include "scheduler/engine/calls/private.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/fire.h"

#include <string.h>

#define SLICE_ROWS_MIN 32
#define SLICE_ROWS_MAX 8192
/* About what a large store takes. */
#define ROWS_PER_MS 32

dw_api *dw_api_new(dw_round *round, dw_cluster *cluster)
{
    struct dw_call_queues *queues = g_new0(struct dw_call_queues, 1);
    queues->waits_by_job = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < G_N_ELEMENTS(queues->waits_by_pool); i++)
        queues->waits_by_pool[i] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    queues->wait_timers = dw_wheel_new(round->mono_ms);
    dw_api api = { round, cluster, .queues = queues };
    return g_memdup2(&api, sizeof api);
}

void dw_api_free(dw_api *api)
{
    g_hash_table_unref(api->queues->waits_by_job);
    for (size_t i = 0; i < G_N_ELEMENTS(api->queues->waits_by_pool); i++)
        g_hash_table_unref(api->queues->waits_by_pool[i]);
    dw_wheel_free(api->queues->wait_timers);
    g_free(api->queues);
    g_free(api);
}

void dw_queue_call(dw_api *api, dw_call *call)
{
    call->link = (GList){ .data = call };
    call->error.status = DW_OK;
    g_queue_push_tail_link(&api->queues->queued, &call->link);
}

bool dw_has_queued_calls(const dw_api *api)
{
    return api->queues->queued.head;
}

void dw_prefetch_calls(dw_api *api)
{
    const GList *link = api->queues->queued.head;
    for (int i = 0; link && i < 2 * DW_PHASE_SHARE; i++, link = link->next) {
        const dw_call *call = link->data;
        for (size_t k = 0; k < G_N_ELEMENTS(call->reads); k++)
            dw_prefetch(api->round->txn, call->reads[k]);
    }
}

static bool has_only_slices(const GQueue *calls)
{
    const GList *link = calls->head;
    while (link && ((const dw_call *)link->data)->is_slice)
        link = link->next;
    return !link;
}

/* A large commit is far cheaper for each row, and a small one delays nobody. So slices double for
 * as long as the engine has nothing else to do, and each ends before the next timer. */
static void begin_slice(dw_api *api)
{
    const dw_round *round = api->round;
    struct dw_call_queues *queues = api->queues;
    int64_t free_ms = dw_index_next_wake_ms(round->index) - round->now_ms;
    int64_t rows = MIN(INT64_C(2) * queues->slice_rows, MIN(free_ms, DW_SECOND_MS) * ROWS_PER_MS);
    /* With round trips to the store, a commit takes milliseconds however small it is. */
    int least = dw_txn_prefetches(round->txn) ? DW_PHASE_SHARE : SLICE_ROWS_MIN;
    queues->slice_rows = (int)CLAMP(rows, least, SLICE_ROWS_MAX);
    queues->slice_end_work = dw_txn_work(round->txn) + queues->slice_rows;
}

int dw_rows_left_in_slice(const dw_api *api)
{
    const dw_txn *txn = api->round->txn;
    int end_work = api->queues->slice_end_work;
    return dw_txn_is_within(txn, end_work) ? end_work - dw_txn_work(txn) : 0;
}

dw_status dw_check_token(const dw_api *api, const dw_actor *actor, dw_error *err)
{
    const dw_round *round = api->round;
    /* While the store is away the grants may be loaded only in part, and nothing is written. */
    if (!dw_grant_is_stored(actor->grant) || dw_round_lacks_store(round))
        return DW_OK;
    const dw_grant *stored = g_tree_lookup(dw_settings_grants(round->settings), actor->grant->name);
    bool is_revoked = !stored || strcmp(stored->hash.hex, actor->grant->hash.hex) != 0;
    return dw_grant_check(actor->grant, is_revoked, round->now_ms, err);
}

dw_status dw_act(dw_api *api, dw_call *call, dw_call_fn function)
{
    uint64_t writes = dw_txn_writes(api->round->txn);
    bool had_changed = call->actor->has_changed;
    api->actor = call->actor;
    dw_status status = function(api, call);
    if (dw_txn_writes(api->round->txn) != writes) {
        dw_audit_request(api);
        api->queues->have_written = true;
    }
    if (call->actor->has_changed && !had_changed)
        call->first_change_in_round = api->queues->round_number;
    api->actor = NULL;
    /* Before the next call can change the alerts, or purge the job. */
    dw_act_on_outcomes(api->round);
    return status;
}

static dw_status apply(dw_api *api, dw_call *call, const dw_error *store_error)
{
    dw_error *err = &call->error;
    DW_TRY(dw_require_grant(call->actor ? call->actor->grant : NULL, err));
    if (store_error && call->kind != DW_CALL_LOOK) {
        *err = *store_error;
        return err->status;
    }
    if (dw_round_is_stopping(api->round) && call->kind == DW_CALL_WRITE)
        return dw_refuse(err, DW_UNAVAILABLE, "shutting_down",
                         "the server is shutting down; try again soon");
    if (dw_check_token(api, call->actor, err) == DW_OK)
        return dw_act(api, call, call->apply);
    /* Any other refusal would promise that the request has changed nothing. */
    if (call->actor->has_changed)
        return dw_fail(err, DW_UNAVAILABLE, "the request broke off: %s", err->message);
    return err->status;
}

static bool needs_own_commit(const dw_call *call)
{
    return call && (call->needs_own_commit || (call->actor && call->actor->needs_own_commit));
}

dw_round_plan dw_plan_round(dw_api *api, bool must_work)
{
    struct dw_call_queues *queues = api->queues;
    bool is_for_one = !must_work && queues->plan != DW_ONE_CALL &&
                      needs_own_commit(g_queue_peek_head(&queues->queued));
    queues->plan = queues->was_refused ? DW_ONLY_WORK
                   : is_for_one        ? DW_ONE_CALL
                                       : DW_CALLS_AND_WORK;
    queues->round_number++;
    queues->have_written = queues->was_refused = false;
    return queues->plan;
}

static void apply_next(dw_api *api, const dw_error *store_error)
{
    struct dw_call_queues *queues = api->queues;
    dw_call *call = g_queue_pop_head_link(&queues->queued)->data;
    call->applied_in_round = queues->round_number;
    /* What one call leaves of a large slice goes to the next, so they share a commit. */
    if (call->is_slice && dw_rows_left_in_slice(api) < DW_PHASE_SHARE)
        begin_slice(api);
    call->error.status = apply(api, call, store_error);
    g_queue_push_tail_link(call->wait ? &queues->waiting : &queues->applied, &call->link);
}

static bool may_apply_next(const dw_api *api, int end_work, bool has_store)
{
    const struct dw_call_queues *queues = api->queues;
    const GList *next = queues->queued.head;
    if (!next || !dw_txn_is_within(api->round->txn, MAX(end_work, queues->slice_end_work)))
        return false;
    return !has_store || (queues->plan == DW_CALLS_AND_WORK && !needs_own_commit(next->data));
}

void dw_apply_calls(dw_api *api, const dw_error *store_error, bool is_busy)
{
    struct dw_call_queues *queues = api->queues;
    if (is_busy || !has_only_slices(&queues->queued))
        queues->slice_rows = 0;
    queues->slice_end_work = 0;
    int end_work = dw_txn_share_end(api->round->txn, 2);
    if (queues->plan == DW_ONE_CALL && !store_error)
        apply_next(api, NULL);
    while (may_apply_next(api, end_work, !store_error))
        apply_next(api, store_error);
}

bool dw_calls_have_written(const dw_api *api)
{
    return api->queues->have_written;
}

/* Nothing of a refused round is stored. */
static void note_refusal(const struct dw_call_queues *queues, dw_call *call)
{
    if (call->first_change_in_round == queues->round_number)
        call->actor->has_changed = false;
    call->is_stored_up_to_wait |= call->applied_in_round != queues->round_number;
    if (queues->plan == DW_ONE_CALL)
        dw_error_set(&call->error, DW_FAILED, DW_STORE_REFUSED, NULL,
                     "the database refused this: %s", call->error.message);
}

static void answer(const dw_api *api, GQueue *calls, const dw_error *failure)
{
    while (calls->head) {
        dw_call *call = g_queue_pop_head_link(calls)->data;
        if (failure)
            call->error = *failure;
        if (failure && dw_is_refusal(failure))
            note_refusal(api->queues, call);
        call->done(call);
    }
}

void dw_answer_calls(dw_api *api, const dw_error *failure)
{
    api->queues->was_refused |= failure && dw_is_refusal(failure);
    answer(api, &api->queues->applied, failure);
}

void dw_refuse_calls(dw_api *api, const dw_error *failure)
{
    answer(api, &api->queues->applied, failure);
    answer(api, &api->queues->queued, failure);
}
