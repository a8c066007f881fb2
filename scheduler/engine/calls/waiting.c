#include "scheduler/engine/calls/waiting.h"

#include "scheduler/engine/calls/private.h"

/* How often a wait asks whether its client is still there, and its token still good. */
#define CHECK_EVERY_MS DW_SECOND_MS

static void set_timer(dw_api *api, dw_wait *wait)
{
    /* All are checked together, so that many waits cost one round. */
    int64_t check_mono_ms = (api->round->mono_ms / CHECK_EVERY_MS + 1) * CHECK_EVERY_MS;
    dw_wheel_arm(api->queues->wait_timers, &wait->timer,
                 MIN(wait->deadline_mono_ms, check_mono_ms));
}

static void leave_list(struct dw_call_queues *queues, dw_wait *wait)
{
    GQueue *list = wait->list;
    g_queue_unlink(list, &wait->link);
    if (list->length > 0 || list == &queues->unfiled_waits)
        return;
    if (wait->job_id)
        g_hash_table_remove(queues->waits_by_job, GSIZE_TO_POINTER(wait->job_id));
    else
        g_hash_table_remove(queues->waits_by_pool[wait->is_in_line], wait->pool);
}

/* Moves it from among those that each round looks at, if it names what can end it. */
static void file(struct dw_call_queues *queues, dw_wait *wait)
{
    if (wait->list != &queues->unfiled_waits || (!wait->job_id && !wait->pool))
        return;
    leave_list(queues, wait);
    GHashTable *table =
        wait->job_id ? queues->waits_by_job : queues->waits_by_pool[wait->is_in_line];
    void *key = wait->job_id ? GSIZE_TO_POINTER(wait->job_id) : wait->pool;
    wait->list = g_hash_table_lookup(table, key);
    if (!wait->list) {
        wait->list = g_queue_new();
        g_hash_table_insert(table, wait->job_id ? key : g_strdup(wait->pool), wait->list);
    }
    g_queue_push_tail_link(wait->list, &wait->link);
}

void dw_begin_wait(dw_api *api, dw_call *call, int64_t wait_ms, dw_wait wait)
{
    dw_wait *own = call->wait = g_memdup2(&wait, sizeof wait);
    own->call = call;
    own->deadline_mono_ms = wait_ms == DW_NEVER_MS ? DW_NEVER_MS : api->round->mono_ms + wait_ms;
    own->link.data = own;
    own->list = &api->queues->unfiled_waits;
    g_queue_push_tail_link(own->list, &own->link);
    set_timer(api, own);
}

/* Gives the function that is to follow. */
static dw_call_fn end_wait(dw_api *api, dw_call *call)
{
    struct dw_call_queues *queues = api->queues;
    g_autofree dw_wait *wait = g_steal_pointer(&call->wait);
    leave_list(queues, wait);
    dw_wheel_cancel(queues->wait_timers, &wait->timer);
    g_free(wait->pool);
    g_free(wait->name);
    g_queue_unlink(&queues->waiting, &call->link);
    g_queue_push_tail_link(&queues->applied, &call->link);
    return wait->then;
}

/* Says whether the wait has ended. */
static bool resume_if_over(dw_api *api, dw_wait *wait, bool is_quiet)
{
    dw_call *call = wait->call;
    if (dw_check_token(api, call->actor, &call->error) != DW_OK) {
        end_wait(api, call);
        /* What it did before the wait stands, so it is answered as if it had not waited. */
        if (call->actor->has_changed)
            call->error.status = DW_OK;
        return true;
    }
    bool is_over = dw_round_is_stopping(api->round) ||
                   api->round->mono_ms >= wait->deadline_mono_ms ||
                   (wait->is_over ? wait->is_over(api, wait) : is_quiet);
    bool is_time_to_check = !dw_timer_is_armed(&wait->timer);
    if ((is_over || is_time_to_check) && call->is_abandoned && call->is_abandoned(call)) {
        if (wait->on_abandoned)
            wait->on_abandoned(api, wait);
        end_wait(api, call);
        dw_error_set(&call->error, DW_UNAVAILABLE, "client_gone", NULL,
                     "the client closed its connection during the wait");
        return true;
    }
    if (is_over) {
        dw_call_fn then = end_wait(api, call);
        call->error.status = then ? dw_act(api, call, then) : DW_OK;
        g_assert(!call->wait);
    } else if (is_time_to_check) {
        set_timer(api, wait);
    }
    return is_over;
}

/* The list may be NULL, and is freed with its last wait. */
static void resume_list(dw_api *api, const GQueue *list, bool is_quiet)
{
    for (GList *link = list ? list->head : NULL, *next; link; link = next) {
        next = link->next;
        dw_wait *wait = link->data;
        bool is_in_line = wait->is_in_line && list != &api->queues->unfiled_waits;
        if (resume_if_over(api, wait, is_quiet))
            continue;
        if (is_in_line)
            return;
        file(api->queues, wait);
    }
}

static void resume_for_job(int64_t job_id, void *context)
{
    dw_api *api = context;
    resume_list(api, g_hash_table_lookup(api->queues->waits_by_job, GSIZE_TO_POINTER(job_id)),
                false);
}

static void resume_all(dw_api *api, bool is_quiet)
{
    for (GList *link = api->queues->waiting.head, *next; link; link = next) {
        next = link->next;
        resume_if_over(api, ((dw_call *)link->data)->wait, is_quiet);
    }
}

void dw_resume_waits(dw_api *api, bool is_quiet)
{
    struct dw_call_queues *queues = api->queues;
    const dw_round *round = api->round;
    dw_wheel_advance(queues->wait_timers, round->mono_ms);
    if (!queues->waiting.head)
        return;
    if (dw_round_is_stopping(round) || dw_settings_have_new_grants(round->settings))
        resume_all(api, is_quiet);

    for (const GList *link = dw_index_active_pools(round->index)->head; link; link = link->next) {
        const char *pool = ((const dw_pool_entry *)link->data)->name;
        resume_list(api, g_hash_table_lookup(queues->waits_by_pool[true], pool), false);
        resume_list(api, g_hash_table_lookup(queues->waits_by_pool[false], pool), false);
    }
    resume_list(api, &queues->unfiled_waits, is_quiet);
    for (dw_timer *timer; (timer = dw_wheel_pop(queues->wait_timers));)
        resume_if_over(api, DW_OWNER(timer, dw_wait, timer), is_quiet);
    /* Last, since a lease that was given above may have ended a job. */
    if (g_hash_table_size(queues->waits_by_job) == 0)
        return;
    dw_txn_visit_job_ids(round->txn, resume_for_job, api);
    if (api->cluster)
        dw_news_visit_job_ids(api->cluster, resume_for_job, api);
}

int64_t dw_waits_next_wake_mono_ms(const dw_api *api)
{
    return dw_wheel_next_wake_ms(api->queues->wait_timers);
}

void dw_drop_waits(dw_api *api)
{
    while (api->queues->waiting.head)
        end_wait(api, api->queues->waiting.head->data);
}

void dw_drop_new_waits(dw_api *api)
{
    const GQueue *waiting = &api->queues->waiting;
    while (waiting->tail &&
           ((dw_call *)waiting->tail->data)->applied_in_round == api->queues->round_number)
        end_wait(api, waiting->tail->data);
}
