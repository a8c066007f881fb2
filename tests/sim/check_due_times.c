/* Every due time is accounted for, once. */
#include "db/handles.h"
#include "db/sql.h"
#include "scheduler/engine/api/explain.h"
#include "scheduler/engine/api/jobs.h"
#include "scheduler/time/instant.h"
#include "tests/sim/checks.h"
#include "tests/sim/users.h"

#include <inttypes.h>

#define EXPLAINED_MAX 6

#define COVERS "job_id = ?1 AND trigger IN (0, 2) AND due_at_ms <= ?2 AND through_ms >= ?2"
#define SINCE_ARMED "job_id = ?1 AND trigger = 0 AND due_at_ms >= ?2"

static bool has_grid(const dw_job *job)
{
    return job->kind == DW_SCHEDULE_FIXED_RATE || job->kind == DW_SCHEDULE_CRON;
}

/* Walks a job's records in due order, beside the due times that they have to cover. */
typedef struct {
    dw_sim *sim;
    const dw_job *job; /* Under the terms that the due times came by. */
    dw_schedule schedule;
    int64_t owed_ms; /* The first due time that no record has covered so far. */
    int64_t covered_ms, end_ms;
} walk;

static void remember(dw_sim *sim, const dw_job *job, int64_t due_at_ms)
{
    g_array_append_vals(sim->ledger->handled, &(dw_handled){ job->id, due_at_ms }, 1);
}

static bool pass_record(const dw_value *row, void *context)
{
    walk *at = context;
    int64_t due_at_ms = row[0].integer, through_ms = row[1].integer;
    if (due_at_ms > at->owed_ms)
        return false;
    /* A backfill, and a one-shot that follows a series, may lie within a skip record. */
    if (row[2].integer && !at->sim->ledger->has_stepped_back) {
        dw_sim_expect(at->sim, due_at_ms > at->covered_ms, "due time %s of job %s has two records",
                      dw_instant_format(due_at_ms).text, at->job->name);
        at->covered_ms = through_ms;
    }
    if (through_ms >= at->owed_ms && at->owed_ms <= at->end_ms) {
        int64_t middle_ms = at->owed_ms + (MIN(through_ms, at->end_ms) - at->owed_ms) / 2;
        remember(at->sim, at->job, dw_schedule_next(&at->schedule, middle_ms - 1));
        at->owed_ms = dw_schedule_next(&at->schedule, through_ms);
    }
    return true;
}

static void check_stretch(dw_sim *sim, const dw_job *job, int64_t from_ms, int64_t through_ms)
{
    walk at = { sim, job, dw_job_schedule(job), .covered_ms = DW_UNSET_MS, .end_ms = through_ms };
    at.owed_ms = dw_schedule_next(&at.schedule, from_ms - 1);
    if (at.owed_ms > through_ms)
        return;
    const char *sql = "SELECT due_at_ms, through_ms, trigger = 0 AND spec_id = ?4 FROM run WHERE "
                      "job_id = ?1 AND trigger IN (0, 2) AND through_ms >= ?2 AND due_at_ms <= ?3 "
                      "ORDER BY due_at_ms";
    dw_statement records = DW_SQL(sql, dw_integer(job->id), dw_integer(from_ms),
                                  dw_integer(through_ms), dw_integer(job->spec_id));
    g_auto(dw_snapshot) snapshot = { 0 };
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_sql_each(snapshot.reader, records, pass_record, &at, &err) == DW_OK,
                  "%s", err.message);
    dw_sim_expect(sim, at.owed_ms > through_ms, "due time %s of job %s has no record",
                  dw_instant_format(at.owed_ms).text, job->name);
}

static void check_latest(dw_sim *sim, const dw_job *job)
{
    dw_sim_expect(sim,
                  job->handled_ms <= job->forgotten_ms ||
                      dw_sim_ask(sim, "SELECT 1 FROM run WHERE " COVERS " ORDER BY due_at_ms DESC",
                                 job->id, job->handled_ms),
                  "the latest due time of job %s has no record", job->name);
    remember(sim, job, job->handled_ms);
}

/* The records since the job was armed stand for as many due times as its schedule has had. */
static void check_total(dw_sim *sim, const dw_job *job)
{
    if (sim->ledger->has_stepped_back || job->forgotten_ms >= job->armed_at_ms)
        return;
    dw_schedule schedule = dw_job_schedule(job);
    schedule.until_ms = DW_NEVER_MS;
    int64_t expected = dw_schedule_count(
        &schedule, dw_job_armed_after_ms(job, job->armed_at_ms) + 1, job->handled_ms);
    int64_t recorded =
        dw_sim_ask(sim, "SELECT sum(count) FROM run WHERE " SINCE_ARMED, job->id, job->armed_at_ms);
    /* Pings in the instant that it was armed may have been for the schedule before. */
    int64_t doubtful = dw_sim_ask(sim,
                                  "SELECT count(*) FROM run WHERE " SINCE_ARMED
                                  " AND is_heartbeat AND started_at_ms = ?2 AND spec_id <> ?3",
                                  job->id, job->armed_at_ms, job->spec_id);
    /* That schedule may also have had a due time at the very instant of the edit. */
    int slack = job->version > 1;
    dw_sim_expect(sim, expected - slack <= recorded && recorded <= expected + slack + doubtful,
                  "job %s has had %" PRId64 " due times, and records %" PRId64, job->name, expected,
                  recorded);
}

static void check_next(dw_sim *sim, const dw_job *job)
{
    dw_schedule schedule = dw_job_schedule(job);
    bool is_spent = schedule.times > 0 && job->runs_made >= schedule.times;
    int64_t next_ms = dw_schedule_next(
        &schedule, MAX(job->handled_ms, dw_job_armed_after_ms(job, job->armed_at_ms)));
    /* A series that was over, and is extended or rewound, goes on from then. */
    bool may_leap = sim->ledger->has_stepped_back || job->next_due_ms == DW_NEVER_MS;
    dw_sim_expect(sim, may_leap || (!is_spent && job->next_due_ms == next_ms),
                  "job %s is next due at the wrong time", job->name);
    /* Only jobs with a zone of their own are daily. */
    bool is_daily = !g_str_equal(dw_zone_name(dw_schedule_zone(&schedule)), "UTC");
    bool is_silenced = job->next_due_ms != DW_NEVER_MS && !job->anchor_is_stated &&
                       job->next_due_ms > sim->now_ms + (is_daily ? 27 : 2) * DW_HOUR_MS;
    dw_sim_expect(sim,
                  !is_silenced || dw_txn_head(sim->engine->round.txn)->is_rewinding ||
                      dw_round_lacks_store(&sim->engine->round),
                  "a wrong clock has silenced job %s", job->name);
}

static void check_delay(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    bool has_resumed = before->next_due_ms == DW_NEVER_MS && job->next_due_ms != DW_NEVER_MS &&
                       before->version == job->version && !sim->ledger->has_stepped_back;
    /* A heartbeat that stayed away is next due as if it had come on time. */
    bool counts_from_due = dw_spec_is_heartbeat(job->spec) && job->pinged_at_ms != sim->now_ms;
    dw_sim_expect(sim,
                  !has_resumed || counts_from_due ||
                      job->next_due_ms ==
                          MAX(sim->now_ms, job->handled_ms) + job->spec->schedule.every_ms,
                  "job %s does not count its delay from the end of its run", job->name);
}

/* The last instant whose due time, under the job's earlier terms, must have its record by now. */
static int64_t owed_through_ms(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    bool is_rearmed = before->armed_at_ms != job->armed_at_ms ||
                      before->anchor_ms != job->anchor_ms ||
                      !dw_spec_same_timing(before->spec, job->spec);
    /* What its `times` cut off is not owed. */
    bool owes_all = !sim->ledger->has_stepped_back && !before->spec->schedule.times;
    if (is_rearmed)
        return owes_all ? sim->now_ms : DW_UNSET_MS;
    /* A cancel comes before a due time that is only just there. */
    if (job->state == DW_JOB_CANCELLED && owes_all)
        return sim->now_ms - before->jitter_ms - DW_SECOND_MS - 1;
    return job->handled_ms;
}

void dw_check_due_times(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    if (before && before->next_due_ms != DW_NEVER_MS && has_grid(before))
        check_stretch(sim, before, MAX(before->next_due_ms, job->forgotten_ms + 1),
                      owed_through_ms(sim, before, job));
    bool has_moved = !before || before->handled_ms < job->handled_ms;
    if (has_moved && job->handled_ms != DW_UNSET_MS && !sim->ledger->has_stepped_back)
        check_latest(sim, job);
    if (has_grid(job) && has_moved && job->handled_ms >= job->armed_at_ms)
        check_total(sim, job);
    if (has_grid(job) && dw_job_is_live(job))
        check_next(sim, job);
    if (before && job->kind == DW_SCHEDULE_FIXED_DELAY)
        check_delay(sim, before, job);
}

typedef struct {
    dw_handled handled;
    dw_explanation explanation;
} question;

static dw_status ask_why(dw_api *api, void *context, dw_error *err)
{
    question *asked = context;
    const dw_job *job = NULL;
    DW_TRY(dw_find_job_by_id(api, asked->handled.job_id, &job, err));
    asked->explanation = dw_explain(api, job, asked->handled.due_at_ms);
    return DW_OK;
}

static bool was_down_at(const dw_sim *sim, int64_t at_ms)
{
    return sim->ledger->down.from_ms < at_ms && at_ms < sim->ledger->down.to_ms;
}

static void check_cause(dw_sim *sim, dw_handled handled, const dw_explanation *explanation)
{
    const dw_run *record = explanation->run;
    dw_sim_expect(sim,
                  record && dw_sim_ask(sim, "SELECT 1 FROM run WHERE " COVERS " AND id = ?3",
                                       handled.job_id, handled.due_at_ms, record->id),
                  "this names the wrong record: %s", explanation->detail);
    const char *cause = "";
    if (record->reason == DW_REASON_PAUSED)
        cause = "paused";
    else if (record->reason == DW_REASON_EXCEPTED)
        cause = record->error ? "the calendar" : "`except`";
    else if (dw_sim_ask(sim, "SELECT 1 FROM run WHERE id = ?1", record->overlapped_run_id))
        cause = ": run_";
    else if (record->reason == DW_REASON_MISSED && record->is_heartbeat)
        cause = "no ping could be taken";
    else if (record->reason == DW_REASON_MISSED && !sim->ledger->has_stepped_back &&
             was_down_at(sim, handled.due_at_ms + record->jitter_ms))
        cause = "the server was down from";
    dw_sim_expect(sim, strstr(explanation->detail, cause), "this does not say \"%s\": %s", cause,
                  explanation->detail);
}

static void check_explanation(dw_sim *sim, dw_handled handled)
{
    /* By the stored state of its run; a cancelled one has run if it made an attempt. */
    static const dw_verdict verdicts[] = {
        DW_VERDICT_WAITING, DW_VERDICT_RAN,       DW_VERDICT_WAITING, DW_VERDICT_RAN,
        DW_VERDICT_RAN,     DW_VERDICT_CANCELLED, DW_VERDICT_SKIPPED, DW_VERDICT_WAITING,
    };
    int64_t code =
        dw_sim_ask(sim,
                   "SELECT 1 + iif(state = 5 AND attempt > 0, 3, state) FROM run WHERE " COVERS
                   " ORDER BY state = 6 LIMIT 1",
                   handled.job_id, handled.due_at_ms);
    question asked = { .handled = handled };
    dw_status status = dw_sim_call(sim, ask_why, &asked);
    g_auto(dw_explanation) explanation = asked.explanation;
    /* After a step back, an older schedule's skip record may span a time whose own record is gone.
     */
    bool is_only_spanned =
        code == 1 + DW_RUN_SKIPPED && explanation.verdict == DW_VERDICT_FORGOTTEN;
    if (status != DW_OK || ((code == 0 || is_only_spanned) && sim->ledger->has_stepped_back))
        return;
    /* Once its record is gone, another due time or run in the same second may answer for it. */
    bool agrees = code > 0 ? explanation.verdict == verdicts[code - 1]
                           : explanation.verdict == DW_VERDICT_FORGOTTEN ||
                                 explanation.verdict == DW_VERDICT_NOT_CREATED || explanation.run ||
                                 handled.due_at_ms % DW_SECOND_MS == 0;
    dw_sim_expect(sim, agrees, "job %" PRId64 " at %s is stored in state %" PRId64 ", but: %s",
                  handled.job_id, dw_instant_format(handled.due_at_ms).text, code - 1,
                  explanation.detail);
    if (code > 0)
        check_cause(sim, handled, &explanation);
}

static void check_outlook(dw_sim *sim, int subject)
{
    g_autofree char *name = g_strdup_printf("job-%d", subject);
    g_autoptr(dw_job) job = dw_sim_stored_job(sim, name);
    if (!job || job->next_due_ms == DW_NEVER_MS || job->next_due_ms <= sim->now_ms + 1 ||
        sim->ledger->has_stepped_back)
        return;
    /* A whole second would stand for all that is due in it. */
    bool asks_too_soon = dw_sim_pick(sim, 2) && (job->next_due_ms - 1) % DW_SECOND_MS != 0;
    question asked = { .handled = { job->id, job->next_due_ms - asks_too_soon } };
    dw_status status = dw_sim_call(sim, ask_why, &asked);
    g_auto(dw_explanation) explanation = asked.explanation;
    bool agrees = asks_too_soon ? explanation.verdict == DW_VERDICT_NOT_DUE &&
                                      explanation.next_due_ms == job->next_due_ms
                                : explanation.verdict == DW_VERDICT_UPCOMING;
    dw_sim_expect(sim, status != DW_OK || agrees, "job %s is next due at %s, but: %s", name,
                  dw_instant_format(job->next_due_ms).text, explanation.detail);
}

void dw_check_explanations(dw_sim *sim)
{
    GArray *handled = sim->ledger->handled;
    dw_sim_settle(sim);
    check_outlook(sim, dw_sim_pick(sim, DW_SIM_SUBJECTS));
    for (int i = 0;
         i < EXPLAINED_MAX && handled->len > 0 && !dw_round_lacks_store(&sim->engine->round); i++)
        check_explanation(sim,
                          g_array_index(handled, dw_handled, dw_sim_pick(sim, (int)handled->len)));
}
