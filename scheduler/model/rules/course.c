#include "scheduler/model/rules/course.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/rules/next_step.h"

#define TARGET_PATH_MAX 200

char *dw_step_target(const dw_step *step)
{
    if (!step->origin || step->key != step->origin)
        return g_strdup(step->origin);
    const char *path = dw_type_of(&step->action)->path_of(&step->action);
    g_autofree char *start = g_strndup(path, MIN(strcspn(path, "?#"), TARGET_PATH_MAX));
    g_autofree char *whole = g_utf8_make_valid(*start ? start : "/", -1);
    return g_strconcat(step->origin, " ", whole, NULL);
}

bool dw_step_stops_on(const dw_step *step, const dw_result *result)
{
    bool has_code = result->outcome == DW_REASON_SUCCEEDED || result->outcome == DW_REASON_STATUS ||
                    result->outcome == DW_REASON_EXIT_CODE;
    for (size_t i = 0; has_code && i < step->stop_code_count; i++) {
        if (step->stop_codes[i] == result->code)
            return true;
    }
    return false;
}

/* A step keeps the pool that it was given, since another may not guard it as well. */
static void move_to_pool_of_step(dw_run *run)
{
    g_auto(GStrv) pools = g_strsplit(run->step_pools ?: "", ",", -1);
    if (run->step > (int)g_strv_length(pools))
        return;
    if (!g_str_equal(run->pool, pools[run->step - 1]))
        g_clear_pointer(&run->agent, g_free);
    g_free(run->pool);
    run->pool = g_strdup(pools[run->step - 1]);
}

static void move_to_step(dw_run *run, int step)
{
    run->step = step;
    run->tries = run->interruptions = 0;
    run->failing_since_ms = DW_UNSET_MS;
    run->has_answer = false;
    g_clear_pointer(&run->lease_key, g_free);
    move_to_pool_of_step(run);
    g_free(run->key);
    run->key = g_strdup(dw_run_step(run)->key);
    g_free(run->target);
    run->target = dw_step_target(dw_run_step(run));
}

void dw_run_wake(dw_run *run)
{
    bool has_items = dw_run_step(run)->each.is_on && !run->parent_id;
    run->state = has_items ? DW_RUN_WAITING : DW_RUN_QUEUED;
    if (!has_items)
        return;
    run->wake_at_ms = DW_NEVER_MS;
    g_clear_pointer(&run->agent, g_free);
    g_clear_pointer(&run->target, g_free);
}

void dw_run_go_to_step(dw_run *run, int step, int64_t wake_at_ms)
{
    move_to_step(run, step);
    run->wake_at_ms = MAX(wake_at_ms, run->resumed_at_ms);
    if (run->resumed_at_ms > wake_at_ms)
        run->state = DW_RUN_WAITING;
    else
        dw_run_wake(run);
}

static void begin_step(dw_run *run, int step, int64_t now_ms)
{
    int64_t delay_ms = run->spec->steps[step - 1].delay_ms;
    run->resumed_at_ms = delay_ms ? now_ms + delay_ms : MIN(run->resumed_at_ms, now_ms);
    /* Time that a run spends waiting as it was told to does not make it stale. */
    bool has_waited = delay_ms || run->lease_key || dw_run_step(run)->each.is_on;
    if (has_waited && run->expires_at_ms != DW_NEVER_MS)
        run->expires_at_ms = now_ms + delay_ms + run->spec->expires_ms;
    dw_run_go_to_step(run, step, now_ms);
}

/* 0 if there is none. */
static int next_step(const dw_run *run, bool only_always)
{
    for (int step = run->step + 1; !run->parent_id && step <= run->spec->step_count; step++) {
        if (!only_always || run->spec->steps[step - 1].always)
            return step;
    }
    return 0;
}

void dw_run_pass_step(dw_run *run, const dw_result *result, int64_t now_ms)
{
    bool stops = dw_step_stops_on(dw_run_step(run), result);
    if (!stops && result->handover_was_cut && dw_next_step_needs_input(run)) {
        dw_run_fail(run, DW_REASON_TOO_LARGE, now_ms);
        return;
    }
    run->has_stopped |= stops && !run->failed_step;
    int next = next_step(run, run->failed_step || run->has_stopped);
    /* A cancelled run moves on too, so that a retry does not repeat this step. */
    if (next)
        begin_step(run, next, now_ms);
    if (!next || run->stop != DW_STOP_NONE)
        dw_run_finish(run, next ? DW_RUN_CANCELLED : DW_RUN_SUCCEEDED, DW_REASON_NONE, now_ms);
}

void dw_run_keep_failure(dw_run *run, dw_reason reason)
{
    g_autofree char *error = g_steal_pointer(&run->error);
    if (run->failed_step)
        return;
    run->failed_step = run->step;
    run->reason = reason;
    run->failed_error = g_steal_pointer(&error);
}

void dw_run_fail(dw_run *run, dw_reason reason, int64_t now_ms)
{
    int next = run->stop == DW_STOP_NONE ? next_step(run, true) : 0;
    if (!next) {
        dw_run_finish(run, DW_RUN_FAILED, reason, now_ms);
        return;
    }
    dw_run_keep_failure(run, reason);
    run->expires_at_ms = DW_NEVER_MS;
    run->holds_key = false;
    begin_step(run, next, now_ms);
}

void dw_run_finish(dw_run *run, dw_run_state state, dw_reason reason, int64_t now_ms)
{
    run->state = run->failed_step ? DW_RUN_FAILED : state;
    if (run->failed_step) {
        move_to_step(run, run->failed_step);
        run->failed_step = 0;
        run->resumed_at_ms = MIN(run->resumed_at_ms, now_ms);
        g_free(run->error);
        run->error = g_steal_pointer(&run->failed_error);
    } else {
        run->reason = reason;
    }
    run->finished_at_ms = now_ms;
    run->wake_at_ms = DW_NEVER_MS;
    run->stop = DW_STOP_NONE;
    run->held = run->holds_key = false;
    g_clear_pointer(&run->lease_key, g_free);
    g_clear_pointer(&run->agent, g_free);
    g_clear_pointer(&run->target, g_free);
}
