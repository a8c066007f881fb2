#include "scheduler/model/view/view.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/names.h"
#include "scheduler/model/result.h"
#include "scheduler/model/story.h"
#include "scheduler/model/words.h"

/* By dw_verdict. */
static const char *const verdict_words[] = {
    "ran", "waiting", "skipped", "not_due", "not_created", "cancelled", "upcoming", "forgotten",
};

static void write_reason(GString *out, const char *name, dw_reason reason)
{
    dw_json_string(out, name, reason == DW_REASON_NONE ? NULL : dw_reason_words[reason]);
}

static void write_attempt(GString *out, const dw_attempt *attempt)
{
    bool has_code = attempt->code != DW_NO_CODE;
    bool is_signal = attempt->outcome == DW_REASON_SIGNAL;
    dw_json_open_object(out, NULL);
    dw_json_int(out, "number", attempt->number);
    dw_json_int(out, "step", attempt->step);
    dw_json_string(out, "pool", attempt->pool);
    dw_json_string(out, "worker", attempt->worker);
    dw_json_string(out, "node", attempt->node);
    dw_json_instant(out, "started_at", attempt->started_at_ms);
    dw_json_instant(out, "finished_at", attempt->finished_at_ms);
    write_reason(out, "outcome", attempt->outcome);
    dw_json_int_if(out, "status", has_code && attempt->is_http, attempt->code);
    dw_json_int_if(out, "exit_code", has_code && !attempt->is_http && !is_signal, attempt->code);
    dw_json_int_if(out, "signal", has_code && is_signal, attempt->code);
    dw_json_string(out, "error", attempt->error);
    dw_json_close_object(out);
}

static dw_attempt attempt_in_flight(const dw_run *run)
{
    return (dw_attempt){
        .number = run->attempt,
        .step = run->step,
        .pool = run->pool,
        .worker = run->worker,
        .node = run->node,
        .started_at_ms = run->attempt_started_at_ms,
        .finished_at_ms = DW_UNSET_MS,
        .code = DW_NO_CODE,
    };
}

static void write_attempts(GString *out, const dw_run *run, const GPtrArray *attempts)
{
    dw_json_open_array(out, "attempts");
    for (guint i = 0; i < attempts->len; i++)
        write_attempt(out, attempts->pdata[i]);
    if (run->state == DW_RUN_RUNNING) {
        dw_attempt in_flight = attempt_in_flight(run);
        write_attempt(out, &in_flight);
    }
    dw_json_close_array(out);
}

static void write_items(GString *out, const dw_run *run)
{
    dw_json_open_array(out, "items");
    for (int step = 1; step <= DW_STEPS_MAX; step++) {
        dw_item_counts counts = dw_item_counts_at(run, step);
        if (!counts.step)
            continue;
        dw_json_open_object(out, NULL);
        dw_json_int(out, "step", step);
        dw_json_int(out, "count", counts.count);
        dw_json_int(out, "succeeded", counts.succeeded);
        dw_json_int(out, "failed", counts.failed);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

static void write_step_names(GString *out, const dw_spec *spec)
{
    dw_json_open_array(out, "step_names");
    for (int i = 0; i < spec->step_count; i++)
        dw_json_string(out, NULL, spec->steps[i].name);
    dw_json_close_array(out);
}

/* Each is left out where it does not apply, as in most runs. */
static void write_course(GString *out, const dw_run *run)
{
    if (run->step_pools || run->parent_id)
        dw_json_int(out, "step", run->step);
    if (dw_run_is_asleep(run) || dw_run_is_away(run))
        dw_json_instant(out, "waiting_until", run->wake_at_ms);
    if (run->item_counts)
        write_items(out, run);
    if (run->parent_id) {
        dw_json_string(out, "parent", dw_parent_name(run).text);
        dw_json_int(out, "item", run->item);
    }
}

void dw_view_run(GString *out, const char *name, const dw_run *run, const GPtrArray *attempts)
{
    if (!run) {
        dw_json_null(out, name);
        return;
    }
    bool is_skip = run->state == DW_RUN_SKIPPED;
    g_autofree char *error = run->state == DW_RUN_FAILED
                                 ? dw_tell_failure(run)
                                 : g_strdup(run->error ?: run->failed_error);
    dw_json_open_object(out, name);
    dw_json_string(out, "id", dw_run_name(run).text);
    dw_json_string(out, "job", run->job_name);
    dw_json_string(out, "state", dw_run_state_words[run->state]);
    write_reason(out, "reason", dw_run_is_open(run) ? DW_REASON_NONE : run->reason);
    dw_json_string(out, "error", error);
    dw_json_bool(out, "paused", run->held && dw_run_is_open(run));
    dw_json_string(out, "trigger", dw_trigger_words[run->trigger]);
    dw_json_string(out, "pool", run->pool);
    dw_json_instant(out, "due_at", run->due_at_ms);
    dw_json_instant(out, "started_at", run->started_at_ms);
    dw_json_instant(out, "finished_at", run->finished_at_ms);
    dw_json_int_if(out, "late_ms",
                   run->started_at_ms != DW_UNSET_MS && !run->is_heartbeat && !run->parent_id,
                   dw_run_late_ms(run));
    dw_json_instant(out, "next_attempt_at",
                    run->state == DW_RUN_RETRYING ? run->wake_at_ms : DW_NEVER_MS);
    dw_json_instant(out, "silent_since",
                    dw_run_is_silent(run) ? run->silent_since_ms : DW_UNSET_MS);
    dw_json_int_if(out, "count", is_skip, run->count);
    dw_json_instant(out, "through", is_skip ? run->through_ms : DW_UNSET_MS);
    write_course(out, run);
    if (attempts && run->spec && run->spec->has_steps && !run->parent_id)
        write_step_names(out, run->spec);
    if (attempts)
        write_attempts(out, run, attempts);
    dw_json_close_object(out);
}

void dw_view_run_outlines(GString *out, const char *name, const GPtrArray *runs)
{
    dw_json_open_array(out, name);
    for (guint i = 0; i < runs->len; i++) {
        const dw_run *run = runs->pdata[i];
        dw_json_open_object(out, NULL);
        dw_json_string(out, "id", dw_run_name(run).text);
        dw_json_string(out, "state", dw_run_state_words[run->state]);
        write_reason(out, "reason", dw_run_is_open(run) ? DW_REASON_NONE : run->reason);
        dw_json_instant(out, "due_at", run->due_at_ms);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

static void write_input(GString *out, GBytes *input)
{
    size_t length = 0;
    const char *text = input ? g_bytes_get_data(input, &length) : NULL;
    dw_json_text(out, "input", input && length == 0 ? "" : text, length);
}

void dw_view_lease(GString *out, const char *name, const dw_lease *lease)
{
    const dw_run *run = lease->run;
    dw_json_open_object(out, name);
    dw_json_string(out, "lease", dw_lease_name(run).text);
    dw_json_string(out, "run", dw_run_name(run).text);
    dw_json_string(out, "job", run->job_name);
    dw_json_int(out, "attempt", run->attempt);
    dw_json_instant(out, "due_at", run->due_at_ms);
    dw_json_raw(out, "task", dw_lease_payload(&dw_run_step(run)->action));
    write_input(out, lease->input);
    dw_json_instant(out, "expires_at", run->wake_at_ms);
    dw_json_instant(out, "timeout_at", dw_lease_timeout_at_ms(run));
    dw_json_close_object(out);
}

void dw_view_explanation(GString *out, const char *name, const dw_explanation *explanation)
{
    dw_json_open_object(out, name);
    dw_json_string(out, "verdict", verdict_words[explanation->verdict]);
    dw_json_string(out, "detail", explanation->detail);
    dw_view_run(out, "run", explanation->run, NULL);
    dw_json_instant(out, "previous_due_at", explanation->previous_due_ms);
    dw_json_instant(out, "next_due_at", explanation->next_due_ms);
    dw_json_close_object(out);
}
