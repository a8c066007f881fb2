/* An attempt's output: from the executor or the agent that has it in flight, then from the store.
 */
#include "scheduler/base/capture.h"
#include "scheduler/base/mask/mask.h"
#include "scheduler/base/mono.h"
#include "scheduler/engine/api/agents.h"
#include "scheduler/engine/api/peer_output.h"
#include "scheduler/model/echoes.h"
#include "server/http/gate.h"
#include "server/http/params.h"
#include "server/routes/handlers.h"
#include "server/routes/runs.h"

/* Each question to another node costs two commits, so a follower asks only after this many naps. */
#define NAPS_BETWEEN_QUESTIONS 3
#define ANSWER_PATIENCE_MS (3 * DW_SECOND_MS)
/* Each costs a pass over the output. */
#define ECHOES_MAX 500

typedef struct {
    dw_run_ref ref;
    int attempt;
    bool follows;
    uint64_t offset; /* How much of all that the attempt put out has been dealt with. */
    int naps;
    bool is_answered; /* By the node that has the attempt. */
    int64_t give_up_at_mono_ms;

    /* Only for a token that may not see the job's credentials. */
    char **echoes;
    dw_masker *masker;

    /* The run, when it was last read. */
    dw_run_state run_state;
    int latest_attempt;
    bool run_is_open, is_on_worker, is_on_peer, is_reported;
} reading;

static void reading_clear(void *state)
{
    g_clear_pointer(&((reading *)state)->masker, dw_masker_free);
    g_strfreev(((reading *)state)->echoes);
}

static bool note_run(const dw_run *run, const GPtrArray *attempts G_GNUC_UNUSED, void *context)
{
    const dw_request *request = context;
    reading *state = request->state;
    state->is_reported = run->agent_id || run->lease_ttl_ms > 0;
    state->is_on_worker = run->node && !state->is_reported && !dw_run_is_silent(run);
    state->is_on_peer = state->is_on_worker && !g_str_equal(run->node, request->services->node);
    if (!state->echoes && !dw_grant_sees_credentials(request->actor.grant))
        state->echoes = dw_list_echoes(run->spec);
    state->run_state = run->state;
    state->latest_attempt = run->attempt;
    state->run_is_open = dw_run_is_open(run);
    return true;
}

static dw_status look_at_run(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    return dw_query_run(request->services->query, request->actor.grant, state->ref, note_run,
                        request, err);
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
    const reading *state = request->state;
    dw_masked shown = { g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
    if (state->masker)
        shown = dw_masker_pass(state->masker, shown.bytes, shown.length);
    g_string_append_len(request->reply.body, (const char *)shown.bytes, (gssize)shown.length);
}

static dw_status append_stored(dw_request *request, dw_error *err)
{
    const reading *state = request->state;
    g_autoptr(GBytes) stored = NULL;
    DW_TRY(dw_query_output(request->services->query, request->actor.grant, state->ref,
                           state->attempt, &stored, err));
    if (stored) {
        g_autoptr(GBytes) rest = dw_capture_read_rest(stored, state->offset);
        append(request, rest);
    }
    if (state->masker) {
        dw_masked held = dw_masker_end(state->masker, false);
        g_string_append_len(request->reply.body, (const char *)held.bytes, (gssize)held.length);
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

static bool attempt_is_on_peer(const reading *state)
{
    return state->is_on_peer && state->attempt == state->latest_attempt;
}

static dw_output_place place_of(const reading *state)
{
    return (dw_output_place){ state->ref.id, state->attempt, state->offset };
}

static dw_status append_answer(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    reading *state = request->state;
    dw_output_place place = place_of(state);
    g_autoptr(GBytes) bytes = dw_take_peer_output(api, &place);
    if (bytes)
        append(request, bytes);
    state->offset = place.offset;
    state->is_answered = bytes != NULL;
    return DW_OK;
}

static dw_status ask_peer(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    dw_ask_peers_for_output(api, dw_request_waiter(request, ANSWER_PATIENCE_MS, append_answer),
                            place_of(request->state));
    return DW_OK;
}

static bool attempt_is_reported(const reading *state)
{
    return state->is_reported && state->attempt == state->latest_attempt;
}

static dw_status append_reported(dw_api *api, dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    reading *state = request->state;
    g_autoptr(GBytes) bytes =
        dw_reported_output_so_far(api, state->ref.id, state->attempt, &state->offset);
    append(request, bytes);
    return DW_OK;
}

static dw_status follow(dw_request *request, dw_error *err);

static dw_status send_and_follow(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    if (request->reply.body->len == 0)
        return dw_then_nap(request, follow);
    request->reply.more = follow;
    return DW_OK;
}

/* The attempt is yet to start, has ended, or is with another node or an outside worker. */
static dw_status follow_in_store(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    DW_TRY(look_at_run(request, err));
    if (attempt_is_over(state))
        return append_stored(request, err);
    if (attempt_is_reported(state))
        return dw_then_apply(request, DW_CALL_LOOK, append_reported, send_and_follow);
    if (attempt_is_on_peer(state) && state->naps++ % NAPS_BETWEEN_QUESTIONS == 0)
        return dw_then_apply(request, DW_CALL_WIND_DOWN, ask_peer, send_and_follow);
    return dw_then_nap(request, follow);
}

static dw_status follow(dw_request *request, dw_error *err)
{
    return append_live(request) ? send_and_follow(request, err)
                                : dw_then_read(request, follow_in_store);
}

static dw_status read_once(dw_request *request, dw_error *err);

static dw_status look_again(dw_request *request, dw_error *err)
{
    DW_TRY(look_at_run(request, err));
    return read_once(request, err);
}

static dw_status after_nap(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_read(request, look_again);
}

/* The attempt may have ended before its node heard the question. */
static dw_status after_answer(dw_request *request, dw_error *err)
{
    return ((reading *)request->state)->is_answered ? DW_OK : after_nap(request, err);
}

/* Between its worker and the store an attempt's output is nowhere to be read, and is waited for. */
static dw_status read_once(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    if (attempt_is_reported(state))
        return dw_then_apply(request, DW_CALL_LOOK, append_reported, NULL);
    if (attempt_is_over(state) || !state->is_on_worker)
        return append_stored(request, err);
    if (append_live(request))
        return DW_OK;
    if (dw_mono_ms() >= state->give_up_at_mono_ms)
        return dw_refuse(
            err, DW_UNAVAILABLE, "unavailable",
            "the attempt's output is neither with its worker nor stored yet; try again");
    if (attempt_is_on_peer(state))
        return dw_then_apply(request, DW_CALL_WIND_DOWN, ask_peer, after_answer);
    return dw_then_nap(request, after_nap);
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

static dw_status start_masking(reading *state, dw_error *err)
{
    if (g_strv_length(state->echoes) > ECHOES_MAX)
        return dw_fail(
            err, DW_FORBIDDEN,
            "the job has too many hidden values to mask, so its output needs the role write");
    state->masker = dw_masker_new(NULL, (const char *const *)state->echoes);
    return DW_OK;
}

static dw_status read_output(dw_request *request, dw_error *err)
{
    reading *state = request->state;
    DW_TRY(look_at_run(request, err));
    DW_TRY(choose_attempt(state, err));
    if (state->echoes)
        DW_TRY(start_masking(state, err));
    dw_reply_start(&request->reply, 200, "text/plain; charset=utf-8");
    if (state->follows && !attempt_is_over(state)) {
        request->reply.more = follow;
        return DW_OK;
    }
    state->give_up_at_mono_ms = dw_mono_ms() + ANSWER_PATIENCE_MS;
    return read_once(request, err);
}

static dw_status start_reading(dw_request *request, dw_error *err)
{
    reading *state = DW_STATE(request, reading, reading_clear);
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
    DW_TRY(dw_query_last_run(request->services->query, request->actor.grant, request->args[0], true,
                             &state->ref, err));
    return read_output(request, err);
}

dw_status dw_route_get_last_output(dw_request *request, dw_error *err)
{
    DW_TRY(start_reading(request, err));
    return dw_then_read(request, read_last_output);
}
