/* Runs. Only the store has their attempts, so each route here ends with a read. */
#include "server/routes/runs.h"

#include "scheduler/engine/api/jobs.h"
#include "scheduler/engine/api/runs.h"
#include "scheduler/model/parse/bodies.h"
#include "scheduler/model/view/view.h"
#include "scheduler/model/words.h"
#include "server/http/params.h"
#include "server/routes/filters.h"
#include "server/routes/handlers.h"
#include "server/routes/idempotency.h"
#include "server/routes/list.h"

dw_status dw_read_run_ref(const dw_request *request, dw_run_ref *ref, dw_error *err)
{
    if (dw_run_name_parse(request->args[0], ref))
        return DW_OK;
    return dw_refuse(err, DW_NOT_FOUND, "run_not_found",
                     "there is no run \"%s\"; a job's runs are at /v1/jobs/ID/runs",
                     request->args[0]);
}

static bool add_run(const dw_run *run, const GPtrArray *attempts, void *context)
{
    dw_request *request = context;
    dw_view_run(request->reply.body, NULL, run, attempts);
    return dw_list_has_room(request);
}

static dw_status read_sort(const dw_request *request, const dw_run_filter *filter,
                           bool *oldest_due_first, dw_error *err)
{
    static const char *const sort_words[] = { "oldest_due", NULL };
    int sort = -1;
    DW_TRY(dw_param_word(request, "sort", sort_words, &sort, err));
    *oldest_due_first = sort == 0;
    if (*oldest_due_first && filter->states & ~DW_OPEN_RUN_STATES)
        return dw_fail(err, DW_INVALID,
                       "sort: oldest_due lists only queued, running, retrying and waiting runs; "
                       "leave out the other states");
    return DW_OK;
}

static dw_status list_runs(dw_request *request, const char *job_name, dw_error *err)
{
    dw_label_room labels;
    dw_run_filter filter;
    dw_page page;
    bool oldest_due_first = false;
    DW_TRY(dw_read_run_filter(request, &labels, &filter, err));
    DW_TRY(read_sort(request, &filter, &oldest_due_first, err));
    DW_TRY(dw_list_read_page(request, &page, err));
    if (job_name)
        filter.job_name = job_name;

    dw_list_open(request);
    DW_TRY((oldest_due_first ? dw_query_open_runs : dw_query_runs)(
        request->services->query, request->actor.grant, &filter, &page, add_run, request, err));
    dw_list_close(request, &page);
    return DW_OK;
}

static dw_status read_runs(dw_request *request, dw_error *err)
{
    return list_runs(request, NULL, err);
}

dw_status dw_route_list_runs(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_runs);
}

static dw_status read_job_runs(dw_request *request, dw_error *err)
{
    g_auto(dw_job_report) existing = { 0 };
    DW_TRY(dw_query_job(request->services->query, request->actor.grant, request->args[0], &existing,
                        err));
    return list_runs(request, request->args[0], err);
}

dw_status dw_route_list_job_runs(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_job_runs);
}

static dw_status read_items(dw_request *request, dw_error *err)
{
    dw_item_filter filter = { 0 };
    dw_page page;
    DW_TRY(dw_read_run_ref(request, &filter.parent, err));
    DW_TRY(dw_param_int(request, "step", 1, DW_STEPS_MAX, &filter.step, err));
    DW_TRY(dw_param_words(request, "state", dw_run_state_words, &filter.states, err));
    DW_TRY(dw_list_read_page(request, &page, err));
    dw_list_open(request);
    DW_TRY(dw_query_items(request->services->query, request->actor.grant, filter, &page, add_run,
                          request, err));
    dw_list_close(request, &page);
    return DW_OK;
}

dw_status dw_route_list_items(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_items);
}

typedef dw_status (*run_operation)(dw_api *api, const dw_run *run, dw_error *err);

typedef struct {
    dw_run_ref ref;
    int64_t wait_ms;
    run_operation operate; /* May be NULL. */
    bool is_new;
    GBytes *input;
    dw_idempotency idempotency;
} run_call;

static void run_call_clear(void *state)
{
    run_call *call = state;
    g_bytes_unref(call->input);
    dw_idempotency_clear(&call->idempotency);
}

static bool reply_with_run(const dw_run *run, const GPtrArray *attempts, void *context)
{
    dw_request *request = context;
    const run_call *call = request->state;
    dw_view_run(dw_reply_json(&request->reply, call->is_new ? 201 : 200), NULL, run, attempts);
    if (call->is_new)
        dw_reply_header(&request->reply, "Location",
                        dw_target_link(&request->target, "runs", dw_run_name(run).text));
    return true;
}

static dw_status read_run(dw_request *request, dw_error *err)
{
    const run_call *call = request->state;
    return dw_query_run(request->services->query, request->actor.grant, call->ref, reply_with_run,
                        request, err);
}

static dw_status show_run(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_read(request, read_run);
}

static void wait_if_asked(dw_api *api, dw_request *request)
{
    const run_call *call = request->state;
    if (call->wait_ms > 0)
        dw_wait_for_run(api, dw_request_waiter(request, call->wait_ms, NULL), call->ref.id);
}

static dw_status apply_to_run(dw_api *api, dw_request *request, dw_error *err)
{
    const run_call *call = request->state;
    const dw_run *run = NULL;
    DW_TRY(dw_find_run(api, call->ref, &run, err));
    if (call->operate)
        DW_TRY(call->operate(api, run, err));
    wait_if_asked(api, request);
    return DW_OK;
}

static dw_status wait_and_show(dw_request *request, dw_error *err)
{
    const run_call *call = request->state;
    if (call->wait_ms == 0)
        return show_run(request, err);
    return dw_then_apply(request, DW_CALL_WIND_DOWN, apply_to_run, show_run);
}

dw_status dw_route_get_run(dw_request *request, dw_error *err)
{
    run_call *call = DW_STATE(request, run_call, run_call_clear);
    DW_TRY(dw_param_wait(request, &call->wait_ms, err));
    DW_TRY(dw_read_run_ref(request, &call->ref, err));
    return wait_and_show(request, err);
}

static dw_status find_last_run(dw_request *request, dw_error *err)
{
    run_call *call = request->state;
    DW_TRY(dw_query_last_run(request->services->query, request->actor.grant, request->args[0],
                             false, &call->ref, err));
    return wait_and_show(request, err);
}

dw_status dw_route_get_last_run(dw_request *request, dw_error *err)
{
    run_call *call = DW_STATE(request, run_call, run_call_clear);
    DW_TRY(dw_param_wait(request, &call->wait_ms, err));
    return dw_then_read(request, find_last_run);
}

static dw_status change_run(dw_request *request, dw_call_kind kind, run_operation operate,
                            dw_error *err)
{
    run_call *call = DW_STATE(request, run_call, run_call_clear);
    call->operate = operate;
    DW_TRY(dw_read_run_ref(request, &call->ref, err));
    return dw_then_apply(request, kind, apply_to_run, show_run);
}

dw_status dw_route_cancel_run(dw_request *request, dw_error *err)
{
    return change_run(request, DW_CALL_WIND_DOWN, dw_cancel_run, err);
}

dw_status dw_route_retry_run(dw_request *request, dw_error *err)
{
    bool now = false;
    DW_TRY(dw_param_bool(request, "now", &now, err));
    return change_run(request, DW_CALL_WRITE, now ? dw_retry_run_now : dw_retry_run, err);
}

static dw_status make_run(dw_api *api, dw_request *request, const dw_run **run, dw_error *err)
{
    const run_call *call = request->state;
    const dw_job *job = NULL;
    DW_TRY(dw_find_job(api, request->args[0], &job, err));
    DW_TRY(dw_run_now(api, job, call->input, run, err));
    dw_idempotency_remember(api, &call->idempotency, job->id, (*run)->id);
    return DW_OK;
}

static dw_status apply_run_now(dw_api *api, dw_request *request, dw_error *err)
{
    run_call *call = request->state;
    const dw_receipt *receipt = NULL;
    const dw_run *run = NULL;
    DW_TRY(dw_idempotency_recall(api, &call->idempotency, &receipt, err));
    if (receipt)
        DW_TRY(dw_idempotency_found(dw_find_run_by_id(api, receipt->run_id, &run, err), err));
    else
        DW_TRY(make_run(api, request, &run, err));
    call->ref = (dw_run_ref){ run->id, run->nonce };
    wait_if_asked(api, request);
    return DW_OK;
}

dw_status dw_route_run_job(dw_request *request, dw_error *err)
{
    run_call *call = DW_STATE(request, run_call, run_call_clear);
    call->is_new = true;
    DW_TRY(dw_param_wait(request, &call->wait_ms, err));
    DW_TRY(dw_idempotency_read(request, &call->idempotency, err));
    DW_TRY(dw_parse_run_now(dw_request_body(request), &call->input, &request->faults, err));
    return dw_then_apply(request, DW_CALL_WRITE, apply_run_now, show_run);
}
