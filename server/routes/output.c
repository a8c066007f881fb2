/* An attempt's output: from the executor while it is in flight, then from the store. */
#include "scheduler/executor/capture.h"
#include "server/http/gate.h"
#include "server/http/params.h"
#include "server/routes/handlers.h"
#include "server/routes/runs.h"

typedef struct {
    dw_run_ref ref;
    int attempt;
    bool follows;
    uint64_t offset; /* How much of all that the attempt put out has been dealt with. */

    /* The run, when it was last read. */
    dw_run_state run_state;
    int latest_attempt;
    bool run_is_open;
} reading;

static bool note_run(const dw_run *run, const GPtrArray *attempts G_GNUC_UNUSED, void *context)
{
    reading *state = context;
    state->run_state = run->state;
    state->latest_attempt = run->attempt;
    state->run_is_open = dw_run_is_open(run);
    return true;
}

static dw_status look_at_run(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    return dw_visit_run(request, state->ref, note_run, state, err);
}

/* Its output is stored, or there will be none. */
static bool attempt_is_over(const reading *state)
{
    if (state->attempt == state->latest_attempt)
        return state->run_state != DW_RUN_RUNNING;
    return state->attempt < state->latest_attempt || !state->run_is_open;
}

static void append(dw_request *request, GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_string_append_len(request->reply.body, data, (gssize)size);
}

static dw_status append_stored(dw_request *request, dw_error *err)
{
    const reading *state = request->state;
    g_autoptr(GBytes) stored = NULL;
    DW_TRY(dw_query_output(request->services->query, state->ref.id, state->attempt, &stored, err));
    if (stored) {
        g_autoptr(GBytes) rest = dw_capture_read_rest(stored, state->offset);
        append(request, rest);
    }
    return DW_OK;
}

/* False if the attempt is not in flight here. */
static bool append_live(dw_request *request)
{
    reading *state = request->state;
    g_autoptr(GBytes) bytes = dw_executor_read_output(request->services->executor, state->ref.id,
                                                      state->attempt, &state->offset);
    if (bytes)
        append(request, bytes);
    return bytes != NULL;
}

static dw_status follow(dw_request *request, dw_error *err);

/* The attempt is yet to start, has ended, or is with an outside worker. */
static dw_status follow_in_store(dw_request *request, dw_error *err)
{
    DW_TRY(look_at_run(request, err));
    if (attempt_is_over(request->state))
        return append_stored(request, err);
    return dw_then_nap(request, follow);
}

static dw_status follow(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    if (!append_live(request))
        return dw_then_read(request, follow_in_store);
    if (request->reply.body->len == 0)
        return dw_then_nap(request, follow);
    request->reply.more = follow;
    return DW_OK;
}

static dw_status choose_attempt(reading *state, dw_error *err)
{
    if (state->attempt == 0)
        state->attempt = MAX(state->latest_attempt, 1);
    else if (state->attempt > state->latest_attempt && !(state->follows && state->run_is_open))
        return dw_refuse(err, DW_NOT_FOUND, "attempt_not_found",
                         "the run has no attempt %d; it has made %d", state->attempt,
                         state->latest_attempt);
    return DW_OK;
}

static dw_status read_output(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    DW_TRY(look_at_run(request, err));
    DW_TRY(choose_attempt(state, err));
    dw_reply_start(&request->reply, 200, "text/plain; charset=utf-8");
    if (state->follows && !attempt_is_over(state)) {
        request->reply.more = follow;
        return DW_OK;
    }
    return append_live(request) ? DW_OK : append_stored(request, err);
}

static dw_status start_reading(dw_request *request, dw_error *err)
{
    reading *state = DW_STATE(request, reading, NULL);
    DW_TRY(dw_param_int(request, "attempt", 1, G_MAXINT, &state->attempt, err));
    DW_TRY(dw_param_bool(request, "follow", &state->follows, err));
    return state->follows ? dw_gate_take_wait_slot(request, err) : DW_OK;
}

dw_status dw_route_get_output(dw_request *request, dw_error *err)
{
    DW_TRY(start_reading(request, err));
    DW_TRY(dw_read_run_ref(request, &((reading *)request->state)->ref, err));
    return dw_then_read(request, read_output);
}

static dw_status read_last_output(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    DW_TRY(dw_read_last_run_ref(request, true, &state->ref, err));
    return read_output(request, err);
}

dw_status dw_route_get_last_output(dw_request *request, dw_error *err)
{
    DW_TRY(start_reading(request, err));
    return dw_then_read(request, read_last_output);
}
