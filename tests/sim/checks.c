#include "tests/sim/checks.h"

#include "db/handles.h"
#include "db/invariants.h"
#include "db/rows.h"
#include "db/sql.h"
#include "tests/sim/flows.h"
#include "tests/sim/waiters.h"

#include <inttypes.h>

/* These faults stay once they are made, and the queries read whole tables. */
#define STORE_CHECK_EVERY 32

static GHashTable *new_job_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)dw_job_free);
}

dw_ledger *dw_ledger_new(void)
{
    dw_ledger *ledger = g_new0(dw_ledger, 1);
    ledger->jobs = new_job_table();
    ledger->open_runs = g_array_new(false, false, sizeof(dw_open_run));
    ledger->leases = g_array_new(false, false, sizeof(dw_held_lease));
    ledger->waiters = g_ptr_array_new();
    ledger->troubles = g_ptr_array_new_with_free_func(g_free);
    ledger->purged = g_hash_table_new(NULL, NULL);
    ledger->launched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ledger->starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ledger->handled = g_array_new(false, false, sizeof(dw_handled));
    return ledger;
}

void dw_ledger_free(dw_ledger *ledger)
{
    g_hash_table_unref(ledger->jobs);
    g_hash_table_unref(ledger->launched);
    g_hash_table_unref(ledger->starts);
    g_array_unref(ledger->handled);
    g_array_unref(ledger->open_runs);
    g_array_unref(ledger->leases);
    g_ptr_array_unref(ledger->waiters);
    g_ptr_array_unref(ledger->troubles);
    g_hash_table_unref(ledger->purged);
    dw_calendars_unref(ledger->calendars);
    g_free(ledger);
}

void dw_ledger_forget_starts(dw_sim *sim)
{
    g_hash_table_remove_all(sim->ledger->starts);
}

void dw_ledger_note_step_back(dw_sim *sim)
{
    sim->ledger->has_stepped_back = true;
    dw_ledger_forget_starts(sim);
}

/* Each finds what should not be there. States are numbers here, as they are stored. */
static const struct {
    const char *fault, *sql;
} store_faults[] = {
    { "a stale result was stored",
      "SELECT run_id FROM attempt WHERE error = '" DW_STALE_RESULT "'" },
    { "a run's attempts are not all on record",
      "SELECT id FROM run WHERE attempt - (state = 1) <> "
      "(SELECT count(*) FROM attempt WHERE run_id = run.id)" },
    { "a spec is left over", "SELECT id FROM spec WHERE id NOT IN (SELECT spec_id FROM job UNION "
                             "SELECT spec_id FROM run)" },
    { "an attempt or input is left over",
      "SELECT run_id FROM (SELECT run_id FROM attempt UNION SELECT run_id FROM input) "
      "WHERE run_id NOT IN (SELECT id FROM run)" },
    { "a job's labels differ from its spec's",
      "SELECT job_id FROM (SELECT job.id AS job_id, e.key || '=' || e.value AS pair FROM job "
      "JOIN spec ON spec.id = spec_id, json_each(spec.text, '$.labels') AS e "
      "UNION ALL SELECT job_id, pair FROM label) GROUP BY job_id, pair HAVING count(*) <> 2" },
    { "a job's last run is gone",
      "SELECT id FROM job WHERE last_run_id <> 0 AND last_run_id NOT IN (SELECT id FROM run)" },
    { "a job that has ended has work ahead",
      "SELECT id FROM job WHERE state > 1 AND (next_due_ms NOT NULL OR EXISTS (SELECT 1 FROM run "
      "WHERE job_id = job.id AND state NOT BETWEEN 3 AND 6 AND NOT (job.state = 2 AND state = 1 "
      "AND stop > 0))) AND '' || id NOT IN (SELECT name FROM setting WHERE kind = 'sweep')" },
    { "a live job will never do anything",
      "SELECT id FROM job WHERE state <= 1 AND kind <= 3 AND next_due_ms IS NULL AND "
      "NOT EXISTS (SELECT 1 FROM run WHERE job_id = job.id AND state NOT BETWEEN 3 AND 6)" },
    { "a pause and its runs disagree",
      "SELECT run.id FROM run JOIN job ON job.id = job_id WHERE run.state NOT BETWEEN 3 AND 6 AND "
      "job.state <= 1 "
      "AND parent_id = 0 AND stop = 0 AND held <> job.state AND NOT (trigger = 1 AND job.state = "
      "1)" },
    { "a heartbeat has been tried again",
      "SELECT id FROM run WHERE is_heartbeat AND (attempt > 1 OR state IN (0, 2))" },
    { "a heartbeat has timed out before its window closed",
      "SELECT run.id FROM run JOIN spec ON spec.id = spec_id WHERE is_heartbeat AND state = 4 AND "
      "attempt = 0 AND finished_at_ms < "
      "due_at_ms + 1000 * rtrim(spec.text ->> '$.heartbeat.within', 's')" },
    { "the count of later steps is wrong",
      "SELECT (SELECT total(count) FROM tally WHERE subject = 2) <> total(length(later_pools) - "
      "length(replace(later_pools, ',', '')) + 1) FROM job WHERE state <= 1" },
};

/* What `duewheel check` looks for. */
static void check_invariants(dw_sim *sim)
{
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    g_auto(dw_snapshot) snapshot = { 0 };
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_check_invariants(snapshot.reader, faults, &err) == DW_OK &&
                      dw_check_specs(snapshot.reader, faults, &err) == DW_OK,
                  "%s", err.message);
    dw_sim_expect(sim, faults->len == 0, "%s", (char *)faults->pdata[0]);
}

void dw_check_store(dw_sim *sim)
{
    check_invariants(sim);
    for (size_t i = 0; i < G_N_ELEMENTS(store_faults); i++) {
        int64_t id = dw_sim_ask_with(sim, store_faults[i].sql, NULL, 0);
        dw_sim_expect(sim, id == 0, "%s: id %" PRId64, store_faults[i].fault, id);
    }
    dw_sim_expect(
        sim,
        sim->ledger->has_stepped_back ||
            !dw_sim_ask(sim,
                        "SELECT 1 FROM (SELECT due_at_ms - lag(due_at_ms) OVER (PARTITION "
                        "BY bytes ORDER BY id) AS gap_ms FROM input JOIN run ON id = run_id "
                        "WHERE trigger = 1 AND input.step = 1) WHERE gap_ms <= ?1",
                        DW_DAY_MS),
        "an idempotency key has made two runs in a day");
}

/* The alert "all" has a message for every success and failure, unless a purge has taken it.
 * The last number of a sweep says that it is one. */
static void check_alerts(dw_sim *sim)
{
    int64_t id = dw_sim_ask(
        sim,
        "SELECT run.id FROM job AS alert CROSS JOIN run WHERE alert.name = 'alert~all' AND "
        "alert.updated_at_ms < ?1 AND run.finished_at_ms = ?1 AND run.trigger <> 4 AND "
        "run.state IN (3, 4) AND '' || run.job_id NOT IN "
        "(SELECT name FROM setting WHERE kind = 'sweep' AND body LIKE '% 1') "
        "GROUP BY alert.id HAVING count(*) > (SELECT count(*) FROM run AS told "
        "WHERE told.job_id = alert.id AND told.due_at_ms >= ?1)",
        sim->now_ms);
    dw_sim_expect(sim, id == 0, "run %" PRId64 " has raised no alert", id);
}

static bool add_calendar(const dw_value *row, void *context)
{
    dw_calendars **list = context;
    g_autoptr(dw_calendars) earlier = *list;
    g_autoptr(dw_calendar) calendar = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    ck_assert(dw_parse_calendar(row[0].data, dw_json_body(row[1].data, strlen(row[1].data)), NULL,
                                &calendar, &faults, &err) == DW_OK);
    *list = dw_calendars_with(earlier, calendar->name, calendar);
    return true;
}

bool dw_are_same_calendars(const dw_calendars *a, const dw_calendars *b)
{
    for (int i = 0; a && b && i < MIN(a->count, b->count); i++) {
        if (!g_str_equal(a->items[i]->name, b->items[i]->name) ||
            !g_str_equal(a->items[i]->text, b->items[i]->text))
            return false;
    }
    return (a ? a->count : 0) == (b ? b->count : 0);
}

static dw_calendars *read_calendars(dw_sim *sim)
{
    dw_calendars *calendars = NULL;
    dw_statement all = DW_PLAIN_SQL("SELECT name, body FROM setting WHERE kind = 'calendar'");
    g_auto(dw_snapshot) snapshot = { 0 };
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_sql_each(snapshot.reader, all, add_calendar, &calendars, &err) == DW_OK,
                  "%s", err.message);
    return calendars;
}

/* Parsing specs would be most of a step's cost, so those that are known are kept. */
static dw_job *read_job(dw_sim *sim, dw_connection *reader, int64_t id)
{
    dw_job *job = NULL;
    dw_error err;
    dw_sim_expect(sim, dw_fetch_job(reader, id, &job, &err) == DW_OK, "%s", err.message);
    job->calendars = sim->ledger->calendars;
    const dw_job *before = g_hash_table_lookup(sim->ledger->jobs, job->name);
    if (before && before->spec_id == job->spec_id)
        job->spec = dw_spec_ref(before->spec);
    else
        dw_sim_expect(sim,
                      dw_fetch_spec(reader, job->spec_id, &job->spec, &err) == DW_OK && job->spec,
                      "job %s has no spec", job->name);
    return job;
}

static GHashTable *read_jobs(dw_sim *sim)
{
    GHashTable *jobs = new_job_table();
    g_auto(dw_snapshot) snapshot = { 0 };
    g_autoptr(GArray) ids = dw_ids_new();
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_sql_ids(snapshot.reader,
                                 DW_PLAIN_SQL("SELECT id FROM job WHERE NOT is_alert"), ids,
                                 &err) == DW_OK,
                  "%s", err.message);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_job *job = read_job(sim, snapshot.reader, dw_ids_at(ids, i));
        g_hash_table_insert(jobs, job->name, job);
    }
    return jobs;
}

static void check_commit(dw_sim *sim)
{
    dw_ledger *ledger = sim->ledger;
    g_autoptr(dw_calendars) earlier = ledger->calendars;
    ledger->calendars = read_calendars(sim);
    ledger->has_new_calendars = !dw_are_same_calendars(earlier, ledger->calendars);
    GHashTable *jobs = read_jobs(sim);
    GHashTableIter each;
    void *name = NULL;
    void *job = NULL;
    for (g_hash_table_iter_init(&each, ledger->jobs); g_hash_table_iter_next(&each, &name, &job);)
        dw_check_job_survives(sim, job, g_hash_table_lookup(jobs, name));
    for (g_hash_table_iter_init(&each, jobs); g_hash_table_iter_next(&each, &name, &job);) {
        const dw_job *before = g_hash_table_lookup(ledger->jobs, name);
        dw_check_due_times(sim, before && before->id == ((dw_job *)job)->id ? before : NULL, job);
    }
    if (sim->flows)
        dw_check_flow_commit(sim);
    else
        dw_check_records(sim, jobs);
    g_hash_table_unref(ledger->jobs);
    ledger->jobs = jobs;
    if (!ledger->has_stepped_back)
        check_alerts(sim);
    if (sim->disk.commits % STORE_CHECK_EVERY == 0)
        dw_check_store(sim);
}

void dw_check_step(dw_sim *sim)
{
    if (!dw_round_lacks_store(&sim->engine->round))
        dw_check_index(sim);
    if (sim->ledger->commits_checked < sim->disk.commits)
        check_commit(sim);
    sim->ledger->commits_checked = sim->disk.commits;
}

static void check_interrupts(dw_sim *sim)
{
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *flight = g_ptr_array_index(sim->flights, i);
        dw_sim_expect(sim,
                      flight->node != sim->node || flight->is_abandoned || flight->is_interrupted ||
                          dw_sim_ask(sim,
                                     "SELECT 1 FROM run WHERE id = ?1 AND state = 1 AND stop < 2",
                                     flight->launch->run_id),
                      "%s goes on", flight->launch->run_name);
    }
}

void dw_check_rest(dw_sim *sim)
{
    if (dw_round_lacks_store(&sim->engine->round) || sim->node->is_cut_off)
        return;
    if (sim->flows) {
        dw_check_flows_at_rest(sim);
        return;
    }
    check_interrupts(sim);
    dw_check_results_are_stored(sim);
    dw_check_nobody_waits_in_vain(sim);
    dw_check_nothing_overslept(sim);
}
