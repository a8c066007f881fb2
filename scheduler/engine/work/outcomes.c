#include "scheduler/engine/work/outcomes.h"

#include "scheduler/model/follows.h"
#include "scheduler/model/messages/mailto.h"

struct dw_outcomes {
    GQueue list;
    GQueue due_followers; /* Ids. */
};

dw_outcomes *dw_outcomes_new(void)
{
    return g_new0(dw_outcomes, 1);
}

void dw_outcomes_free(dw_outcomes *outcomes)
{
    g_queue_clear_full(&outcomes->list, (GDestroyNotify)dw_outcome_free);
    g_queue_clear(&outcomes->due_followers);
    g_free(outcomes);
}

dw_outcome *dw_outcomes_take(dw_outcomes *outcomes)
{
    return g_queue_pop_head(&outcomes->list);
}

void dw_outcome_free(dw_outcome *outcome)
{
    dw_job_free(outcome->job);
    dw_run_free(outcome->run);
    g_free(outcome);
}

dw_event dw_outcome_event_for(const dw_outcome *outcome, const dw_alert *alert)
{
    dw_delay delay = outcome->delay;
    if (delay.kind != DW_NO_DELAY) {
        int64_t after_ms = alert->after_ms[delay.kind];
        /* An alert may have been made, or widened, after its time had passed. */
        bool was_told = after_ms <= delay.noticed_ms && dw_alert_has_reported(alert, outcome->job);
        if (was_told || after_ms > outcome->at_ms - delay.since_ms)
            return DW_EVENTS;
    }
    return dw_alert_pick_event(alert, outcome->job, outcome->events);
}

bool dw_outcome_is_mailed(const dw_round *round, const dw_outcome *outcome)
{
    bool is_worth_mail = round->options->sends_mail &&
                         outcome->events & (1U << DW_EVENT_FAILED | 1U << DW_EVENT_OUTPUT);
    dw_pair label = { DW_MAILTO_LABEL, is_worth_mail ? dw_mailto_of(outcome->run) : NULL };
    const GPtrArray *alerts = dw_settings_alerts(round->settings);
    for (unsigned i = 0; label.value && i < alerts->len; i++) {
        const dw_alert *alert = g_ptr_array_index(alerts, i);
        if (dw_spec_has_label(alert->spec, &label) && dw_alert_watches(alert, outcome->job))
            return false;
    }
    return label.value != NULL;
}

/* It borrows the rows, and copies them only if the outcome is of use. The job learns now who tells
 * of its trouble, since its recovery may come before the list is emptied. */
static void add(dw_round *round, dw_outcome outcome, dw_job *job, const dw_run *run)
{
    const GPtrArray *alerts = dw_settings_alerts(round->settings);
    outcome.job = job;
    outcome.run = (dw_run *)run;
    outcome.at_ms = round->now_ms;
    int concerned = dw_outcome_is_mailed(round, &outcome);
    for (unsigned i = 0; i < alerts->len; i++)
        concerned += dw_outcome_event_for(&outcome, g_ptr_array_index(alerts, i)) != DW_EVENTS;
    if (concerned == 0)
        return;
    /* Each alert will make a run, which comes out of the present phase's share. */
    dw_txn_count_work(round->txn, concerned - 1);
    outcome.job = dw_job_copy(job);
    outcome.run = dw_run_copy(run);
    g_queue_push_tail(&round->outcomes->list, g_memdup2(&outcome, sizeof outcome));
    for (unsigned i = 0; i < alerts->len; i++) {
        const dw_alert *alert = g_ptr_array_index(alerts, i);
        if (1U << dw_outcome_event_for(&outcome, alert) & DW_TROUBLE_EVENTS &&
            dw_job_note_report(job, alert))
            dw_txn_put_job(round->txn, job);
    }
}

void dw_note_run_ended(dw_round *round, dw_job *job, const dw_run *run, const dw_attempt *attempt)
{
    bool has_succeeded = run->state == DW_RUN_SUCCEEDED;
    /* A pause and an exception are what the user asked for. */
    bool is_unwanted_skip = run->state == DW_RUN_SKIPPED && run->reason != DW_REASON_PAUSED &&
                            run->reason != DW_REASON_EXCEPTED;
    unsigned events = (unsigned)(run->state == DW_RUN_FAILED) << DW_EVENT_FAILED |
                      (unsigned)has_succeeded << DW_EVENT_RECOVERED |
                      (unsigned)(attempt && attempt->output) << DW_EVENT_OUTPUT |
                      (unsigned)has_succeeded << DW_EVENT_SUCCEEDED |
                      (unsigned)is_unwanted_skip << DW_EVENT_SKIPPED;
    add(round, (dw_outcome){ events, .attempt = attempt, .delay.kind = DW_NO_DELAY }, job, run);
}

void dw_note_job_paused(dw_round *round, dw_job *job, const dw_run *run)
{
    add(round, (dw_outcome){ 1U << DW_EVENT_PAUSED, .delay.kind = DW_NO_DELAY }, job, run);
}

void dw_note_if_delayed(dw_round *round, dw_run *run)
{
    const dw_run_entry *entry = dw_index_run(round->index, run->id);
    if (!entry || dw_index_notice_at_ms(round->index, entry) > round->now_ms)
        return;
    dw_delay delay = dw_run_delay(run);
    *(delay.kind == DW_DELAY_SLOW ? &run->noticed_slow_at_ms : &run->noticed_at_ms) = round->now_ms;
    dw_txn_put_run(round->txn, run);
    dw_job *job = dw_txn_job(round->txn, run->job_id);
    if (job)
        add(round, (dw_outcome){ 1U << dw_delay_events[delay.kind], .delay = delay }, job, run);
}

void dw_note_still_failing(dw_round *round, dw_run *run)
{
    dw_delay delay = dw_run_delay(run);
    dw_job *job = delay.kind == DW_DELAY_FAILING && delay.noticed_ms > 0
                      ? dw_txn_job(round->txn, run->job_id)
                      : NULL;
    if (!job)
        return;
    run->noticed_at_ms = round->now_ms;
    add(round, (dw_outcome){ 1U << DW_EVENT_FAILING, .delay = delay }, job, run);
}

void dw_note_if_follower_is_due(dw_round *round, const dw_job *job)
{
    dw_leaders leaders = dw_leaders_of(job);
    if (dw_are_all_met(&leaders))
        g_queue_push_tail(&round->outcomes->due_followers, GSIZE_TO_POINTER(job->id));
}

int64_t dw_take_due_follower(dw_round *round)
{
    return (int64_t)GPOINTER_TO_SIZE(g_queue_pop_head(&round->outcomes->due_followers));
}
