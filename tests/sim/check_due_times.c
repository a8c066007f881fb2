/* Every due time is accounted for, once. */
#include "scheduler/engine/explain.h"
#include "scheduler/engine/jobs.h"
#include "scheduler/time/instant.h"
#include "tests/sim/checks.h"
#include "tests/sim/users.h"

#include <inttypes.h>

/* Of a long stretch, this many due times at each end are looked up; all are counted. */
#define ENDS_CHECKED 12
#define EXPLAINED_MAX 6

#define COVERS "job_id = ?1 AND trigger IN (0, 2) AND due_at_ms <= ?2 AND through_ms >= ?2"

static bool has_grid(const dw_job *job)
{
    return job->kind == DW_SCHEDULE_FIXED_RATE || job->kind == DW_SCHEDULE_CRON;
}

static void check_covered(dw_sim *sim, const dw_job *job, int64_t due_at_ms)
{
    if (due_at_ms <= job->forgotten_ms)
        return;
    int64_t records = dw_sim_ask(sim, "SELECT count(*) FROM run WHERE " COVERS, job->id, due_at_ms);
    int64_t backfills = dw_sim_ask(sim, "SELECT count(*) FROM run WHERE trigger = 2 AND " COVERS,
                                   job->id, due_at_ms);
    bool may_be_twice =
        sim->ledger->has_stepped_back || backfills > 0 || job->kind == DW_SCHEDULE_ONCE;
    dw_sim_expect(sim, may_be_twice ? records >= 1 : records == 1,
                  "due time %s of job %s has %" PRId64 " records",
                  dw_instant_format(due_at_ms).text, job->name, records);
    dw_handled handled = { job->id, due_at_ms };
    g_array_append_val(sim->ledger->handled, handled);
}

static void check_stretch(dw_sim *sim, const dw_job *job, dw_schedule schedule, int64_t from_ms,
                          int64_t through_ms)
{
    int64_t first_ms = from_ms - 1;
    int64_t last_ms = through_ms + 1;
    for (int i = 0; i < ENDS_CHECKED; i++) {
        first_ms = dw_schedule_next(&schedule, first_ms);
        if (first_ms >= last_ms)
            return;
        check_covered(sim, job, first_ms);
        last_ms = dw_schedule_previous(&schedule, last_ms);
        check_covered(sim, job, last_ms);
    }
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
    int64_t recorded = dw_sim_ask(
        sim, "SELECT sum(count) FROM run WHERE job_id = ?1 AND trigger = 0 AND due_at_ms >= ?2",
        job->id, job->armed_at_ms);
    /* The schedule before may have had a due time at the very instant of the edit. */
    dw_sim_expect(sim, ABS(recorded - expected) <= (job->version > 1),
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
                  !is_silenced || dw_txn_head(sim->engine->txn)->is_rewinding ||
                      sim->engine->store.is_away,
                  "a wrong clock has silenced job %s", job->name);
}

static void check_delay(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    bool has_resumed = before->next_due_ms == DW_NEVER_MS && job->next_due_ms != DW_NEVER_MS &&
                       before->version == job->version && !sim->ledger->has_stepped_back;
    dw_sim_expect(sim,
                  !has_resumed || job->next_due_ms == sim->now_ms + job->spec->schedule.every_ms,
                  "job %s does not count its delay from the end of its run", job->name);
}

void dw_check_due_times(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    bool is_rearmed = !before || before->armed_at_ms != job->armed_at_ms ||
                      before->anchor_ms != job->anchor_ms ||
                      !dw_spec_same_timing(before->spec, job->spec);
    if (before && before->next_due_ms != DW_NEVER_MS && has_grid(before)) {
        /* An edit may not drop due times that had come. */
        bool owes_all = is_rearmed && dw_job_is_live(job) && !sim->ledger->has_stepped_back;
        int64_t through_ms = sim->now_ms - before->jitter_ms;
        if (!is_rearmed || (owes_all && !before->spec->schedule.times))
            check_stretch(sim, job, dw_job_schedule(before), before->next_due_ms,
                          owes_all ? through_ms : job->handled_ms);
    }
    bool has_moved = !before || before->handled_ms < job->handled_ms;
    if (has_moved && job->handled_ms != DW_UNSET_MS && !sim->ledger->has_stepped_back)
        check_covered(sim, job, job->handled_ms);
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

static dw_status ask_why(dw_engine *engine, void *context, dw_error *err)
{
    question *asked = context;
    dw_job *job = NULL;
    DW_TRY(dw_find_job_by_id(engine, asked->handled.job_id, &job, err));
    asked->explanation = dw_explain(engine, job, asked->handled.due_at_ms);
    return DW_OK;
}

static void check_explanation(dw_sim *sim, dw_handled handled)
{
    /* By the stored state of its run; a cancelled one has run if it made an attempt. */
    static const dw_verdict verdicts[] = {
        DW_VERDICT_WAITING, DW_VERDICT_RAN,       DW_VERDICT_WAITING, DW_VERDICT_RAN,
        DW_VERDICT_RAN,     DW_VERDICT_CANCELLED, DW_VERDICT_SKIPPED,
    };
    int64_t code =
        dw_sim_ask(sim,
                   "SELECT 1 + iif(state = 5 AND attempt > 0, 3, state) FROM run WHERE " COVERS
                   " ORDER BY state = 6 LIMIT 1",
                   handled.job_id, handled.due_at_ms);
    question asked = { .handled = handled };
    dw_status status = dw_sim_call(sim, ask_why, &asked);
    g_auto(dw_explanation) explanation = asked.explanation;
    if (status != DW_OK || (code == 0 && sim->ledger->has_stepped_back))
        return;
    /* Once its record is gone, another due time or run in the same second may answer for it. */
    bool agrees = code > 0 ? explanation.verdict == verdicts[code - 1]
                           : explanation.verdict == DW_VERDICT_FORGOTTEN ||
                                 explanation.verdict == DW_VERDICT_NOT_CREATED || explanation.run ||
                                 handled.due_at_ms % DW_SECOND_MS == 0;
    dw_sim_expect(sim, agrees, "job %" PRId64 " at %s is stored in state %" PRId64 ", but: %s",
                  handled.job_id, dw_instant_format(handled.due_at_ms).text, code - 1,
                  explanation.detail);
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
    for (int i = 0; i < EXPLAINED_MAX && handled->len > 0 && !sim->engine->store.is_away; i++)
        check_explanation(sim,
                          g_array_index(handled, dw_handled, dw_sim_pick(sim, (int)handled->len)));
}
