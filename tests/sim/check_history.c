/* What one commit may change: nothing is lost, and each new record has its cause. */
#include "db/handles.h"
#include "db/rows.h"
#include "tests/sim/checks.h"

#include <inttypes.h>

static bool was_purged(const dw_sim *sim, int64_t job_id)
{
    return g_hash_table_contains(sim->ledger->purged, GSIZE_TO_POINTER(job_id));
}

static void check_state(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    int limit = job->spec->pause_after_failures;
    bool has_failed_too_often = limit > 0 && job->failures_in_row >= limit &&
                                job->failures_in_row > before->failures_in_row;
    dw_sim_expect(sim, !has_failed_too_often || job->state != DW_JOB_ACTIVE,
                  "job %s goes on after too many failures", job->name);
    dw_sim_expect(sim,
                  job->state != DW_JOB_PAUSED || before->state == DW_JOB_PAUSED ||
                      (limit > 0 && job->last_failure_ms == sim->now_ms),
                  "job %s has paused for no reason", job->name);
    dw_sim_expect(sim,
                  before->state != DW_JOB_PAUSED || job->state != DW_JOB_ACTIVE ||
                      before->resume_at_ms <= sim->now_ms,
                  "job %s has resumed before its time", job->name);
    dw_sim_expect(sim, before->state != DW_JOB_CANCELLED || job->state == DW_JOB_CANCELLED,
                  "job %s has come back from its cancel", job->name);
}

void dw_check_job_survives(dw_sim *sim, const dw_job *before, const dw_job *job)
{
    if (job && job->id == before->id) {
        dw_sim_expect(sim, job->version >= before->version, "job %s has lost a write", job->name);
        if (job->version == before->version)
            check_state(sim, before, job);
        return;
    }
    int64_t keep_ms = before->keep_ms == DW_UNSET_MS ? DW_SIM_KEEP_MS : before->keep_ms;
    bool is_spent =
        !dw_job_is_live(before) && !before->set_name &&
        sim->now_ms - before->ended_at_ms >= keep_ms * (before->state == DW_JOB_FAILED ? 4 : 1);
    dw_sim_expect(sim, is_spent || was_purged(sim, before->id), "job %s is gone", before->name);
}

static bool note_open_run(const dw_value *row, void *open_runs)
{
    dw_open_run run = { row[0].integer, row[1].integer, (int)row[2].integer };
    g_array_append_val(open_runs, run);
    return true;
}

static bool was_reported(const dw_sim *sim, dw_open_run run, dw_reason outcome)
{
    for (unsigned i = 0; i < sim->node->results->len; i++) {
        dw_reported result = g_array_index(sim->node->results, dw_reported, i);
        if (result.run_id == run.id && result.attempt == run.attempt && result.outcome == outcome)
            return true;
    }
    return false;
}

/* The engine ends an attempt by itself only as interrupted, or when it gives up a worker. */
static void check_outcome(dw_sim *sim, dw_open_run run)
{
    dw_reason outcome =
        dw_sim_ask(sim,
                   "SELECT outcome FROM attempt WHERE run_id = ?1 AND number = ?2 AND "
                   "outcome NOT IN (?3, ?4) AND coalesce(error, '') NOT LIKE '%was replaced' "
                   "AND coalesce(error, '') NOT LIKE '%silent until its timeout'",
                   run.id, run.attempt, DW_REASON_INTERRUPTED, DW_REASON_CANCELLED);
    dw_sim_expect(sim, outcome == DW_REASON_NONE || was_reported(sim, run, outcome),
                  "attempt %d of run %" PRId64 " has ended with a result that is not its own",
                  run.attempt, run.id);
}

static void check_open_runs_survive(dw_sim *sim, dw_connection *reader)
{
    GArray *open_runs = sim->ledger->open_runs;
    dw_error err;
    for (unsigned i = 0; i < open_runs->len; i++) {
        dw_open_run run = g_array_index(open_runs, dw_open_run, i);
        dw_sim_expect(sim,
                      was_purged(sim, run.job_id) ||
                          dw_sim_ask(sim, "SELECT 1 FROM run WHERE id = ?1", run.id),
                      "run %" PRId64 " was open, and is gone", run.id);
        if (run.attempt > 0)
            check_outcome(sim, run);
    }
    g_array_set_size(open_runs, 0);
    const char *sql = "SELECT id, job_id, iif(state = 1 AND lease_ttl_ms = 0 AND NOT is_heartbeat "
                      "AND agent IS NULL, "
                      "attempt, 0) FROM run "
                      "WHERE state NOT BETWEEN 3 AND 6 AND trigger <> 4";
    dw_sim_expect(sim,
                  dw_sql_each(reader, DW_PLAIN_SQL(sql), note_open_run, open_runs, &err) == DW_OK,
                  "%s", err.message);
}

static void check_skip(dw_sim *sim, const dw_job *job, const dw_run *record, bool was_paused)
{
    const dw_spec *spec = job->spec;
    dw_schedule schedule = dw_job_schedule(job);
    int64_t age_ms = sim->now_ms - record->due_at_ms - record->jitter_ms;
    bool has_cause = false;
    if (record->reason == DW_REASON_PAUSED)
        has_cause = was_paused || job->state == DW_JOB_PAUSED || !dw_job_is_live(job);
    else if (record->reason == DW_REASON_EXCEPTED)
        has_cause = sim->ledger->has_new_calendars ||
                    (dw_schedule_is_excepted(&schedule, record->due_at_ms) &&
                     dw_schedule_is_excepted(&schedule, record->through_ms));
    else if (record->reason == DW_REASON_MISSED && schedule.ping_within_ms)
        has_cause = age_ms >= schedule.ping_within_ms;
    else if (record->reason == DW_REASON_EXPIRED)
        has_cause = age_ms > spec->expires_ms || job->kind == DW_SCHEDULE_ONCE;
    else if (record->reason == DW_REASON_MISSED && spec->missed == DW_MISSED_SKIP)
        has_cause = age_ms > DW_MINUTE_MS;
    else if (record->reason == DW_REASON_MISSED && spec->missed == DW_MISSED_LATEST)
        has_cause = dw_schedule_next(&schedule, record->due_at_ms) + job->jitter_ms <= sim->now_ms;
    else if (record->reason == DW_REASON_MISSED)
        has_cause = dw_schedule_count(&schedule, record->due_at_ms, sim->now_ms) > 10000;
    else if (spec->overlap == DW_OVERLAP_SKIP || spec->overlap == DW_OVERLAP_QUEUE_ONE)
        has_cause =
            dw_sim_ask(sim,
                       "SELECT count(*) FROM run WHERE job_id = ?1 AND id < ?2 AND "
                       "coalesce(finished_at_ms, ?3) >= ?3",
                       job->id, record->id, sim->now_ms) > (spec->overlap == DW_OVERLAP_QUEUE_ONE);
    dw_sim_expect(sim, has_cause, "record %" PRId64 " of job %s is skipped for reason %d, wrongly",
                  record->id, job->name, record->reason);
}

static void check_overlap(dw_sim *sim, const dw_job *job, const dw_run *run)
{
    const dw_spec *spec = job->spec;
    bool has_grid = job->kind == DW_SCHEDULE_FIXED_RATE || job->kind == DW_SCHEDULE_CRON;
    /* A catch-up waits its turn, whatever the job's `overlap`. */
    if (!has_grid || spec->missed == DW_MISSED_ALL || spec->overlap == DW_OVERLAP_ALLOW ||
        spec->overlap == DW_OVERLAP_QUEUE_ALL)
        return;
    int64_t in_the_way = dw_sim_ask(
        sim,
        "SELECT count(*) FROM run WHERE job_id = ?1 AND id < ?2 AND state NOT BETWEEN 3 AND 6 AND "
        "NOT (?3 AND (stop = 2 OR trigger = 2 OR is_owed))",
        job->id, run->id, spec->overlap == DW_OVERLAP_REPLACE);
    dw_sim_expect(sim, in_the_way <= (spec->overlap == DW_OVERLAP_QUEUE_ONE),
                  "run %" PRId64 " of job %s ignores its `overlap`", run->id, job->name);
}

static void check_queue_room(dw_sim *sim, const dw_job *job, const dw_run *run)
{
    const dw_pool_entry *pool = dw_pool_index_find(sim->engine->round.index->pools, job->pool);
    /* After a failed commit, the index is out of date. */
    if (dw_round_lacks_store(&sim->engine->round) ||
        sim->ledger->open_runs->len <= pool->settings->queue_capacity)
        return;
    dw_sim_expect(
        sim,
        dw_sim_ask(
            sim,
            "SELECT count(*) FROM run WHERE state NOT BETWEEN 3 AND 6 AND attempt = 0 AND NOT "
            "held AND NOT is_heartbeat AND id < ?1 AND pool = (SELECT pool FROM job WHERE id = ?2)",
            run->id, job->id) < pool->settings->queue_capacity,
        "run %" PRId64 " has entered a full queue", run->id);
}

static void check_run(dw_sim *sim, const dw_job *job, const dw_run *run)
{
    dw_schedule schedule = dw_job_schedule(job);
    dw_sim_expect(
        sim, sim->ledger->has_new_calendars || !dw_schedule_is_excepted(&schedule, run->due_at_ms),
        "job %s runs at a time that is excepted", job->name);
    dw_sim_expect(sim,
                  job->spec->missed != DW_MISSED_SKIP ||
                      sim->now_ms - run->due_at_ms - run->jitter_ms <= DW_MINUTE_MS,
                  "job %s runs a due time that it should have missed", job->name);
    dw_sim_expect(
        sim,
        !schedule.times || sim->ledger->has_stepped_back ||
            dw_sim_ask(sim,
                       "SELECT count(*) FROM run WHERE job_id = ?1 AND trigger = 0 AND "
                       "state <> 6 AND min(due_at_ms, coalesce(started_at_ms, due_at_ms)) > ?2",
                       job->id, job->armed_at_ms) <= schedule.times,
        "job %s runs more often than its `times`", job->name);
    check_overlap(sim, job, run);
    if (!run->is_heartbeat)
        check_queue_room(sim, job, run);
}

static void check_record(dw_sim *sim, const dw_run *record, GHashTable *jobs)
{
    const dw_job *job = g_hash_table_lookup(jobs, record->job_name);
    const dw_job *before = g_hash_table_lookup(sim->ledger->jobs, record->job_name);
    dw_sim_expect(sim,
                  dw_sim_ask(sim,
                             "SELECT count(*) FROM run WHERE job_id = ?1 AND due_at_ms = ?2 AND "
                             "trigger IN (0, 2) AND state <> 6",
                             job->id, record->due_at_ms) <= 1,
                  "a due time of job %s has two runs", job->name);
    /* In the step of an edit, it is not known which terms the record was made under. */
    if (record->trigger == DW_TRIGGER_BACKFILL || !before || before->id != job->id ||
        before->version != job->version)
        return;
    /* A ping that comes early makes its due time's run. With `every`, that is due at the ping, or
     * just after the due time before. */
    int64_t early_ms = record->attempt > 0 ? job->spec->schedule.ping_within_ms : 0;
    if (early_ms && job->kind == DW_SCHEDULE_FIXED_DELAY)
        early_ms = MAX(1, before->handled_ms + 1 - sim->now_ms);
    dw_sim_expect(sim,
                  record->through_ms + record->jitter_ms <= sim->now_ms + early_ms &&
                      record->through_ms <= job->spec->schedule.until_ms,
                  "job %s has a record before its time, or past its `until`", job->name);
    if (record->state == DW_RUN_SKIPPED)
        check_skip(sim, job, record, before->state == DW_JOB_PAUSED);
    else
        check_run(sim, job, record);
}

void dw_check_records(dw_sim *sim, GHashTable *jobs)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    g_autoptr(GArray) ids = dw_ids_new();
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_sql_ids(snapshot.reader,
                                 DW_SQL("SELECT id FROM run WHERE id > ?1 AND trigger IN (0, 2) "
                                        "ORDER BY id",
                                        dw_integer(sim->ledger->last_record_id)),
                                 ids, &err) == DW_OK,
                  "%s", err.message);
    check_open_runs_survive(sim, snapshot.reader);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(dw_run) record = NULL;
        sim->ledger->last_record_id = dw_ids_at(ids, i);
        dw_sim_expect(sim, dw_fetch_run(snapshot.reader, dw_ids_at(ids, i), &record, &err) == DW_OK,
                      "%s", err.message);
        check_record(sim, record, jobs);
    }
}

void dw_check_results_are_stored(dw_sim *sim)
{
    GArray *results = sim->node->results;
    for (unsigned i = 0; i < results->len; i++) {
        dw_reported result = g_array_index(results, dw_reported, i);
        dw_reason or_else =
            result.outcome == DW_REASON_INTERRUPTED ? DW_REASON_CANCELLED : result.outcome;
        dw_sim_expect(
            sim,
            result.may_be_late ||
                !dw_sim_ask(sim,
                            "SELECT 1 FROM run WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM "
                            "attempt WHERE run_id = ?1 AND number = ?2 AND "
                            "outcome IN (?3, ?4))",
                            result.run_id, result.attempt, result.outcome, or_else),
            "the result of attempt %d of run %" PRId64 " is lost", result.attempt, result.run_id);
    }
    g_array_set_size(results, 0);
}

void dw_check_own_result(dw_sim *sim, int64_t run_id, int attempt, dw_reason outcome)
{
    dw_reason stored = dw_sim_ask(
        sim,
        "SELECT outcome FROM attempt WHERE run_id = ?1 AND number = ?2 AND outcome <> ?3 AND "
        "coalesce(error, '') NOT LIKE '%silent until its timeout' AND coalesce(error, '') NOT LIKE "
        "'%was replaced'",
        run_id, attempt, DW_REASON_CANCELLED);
    dw_sim_expect(sim, stored == DW_REASON_NONE || stored == outcome,
                  "the result of command %d of run %" PRId64 " is lost", attempt, run_id);
}

void dw_check_kept_results(dw_sim *sim)
{
    g_autoptr(GList) all = g_hash_table_get_values(sim->kept);
    for (const GList *link = all; link; link = link->next) {
        const dw_sim_kept *kept = link->data;
        dw_check_own_result(sim, kept->run_id, kept->attempt, kept->result.outcome);
    }
}
