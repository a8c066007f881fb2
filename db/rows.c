#include "db/rows.h"

#include "scheduler/model/result.h"

#include <pthread.h>

#define LABEL_ENTRY_MAX 2048

#define HEAD(member) DW_COLUMN(dw_head, member)
static const dw_column head_columns[] = {
    { HEAD(next_job_id) },
    { HEAD(next_run_id) },
    { HEAD(next_spec_id) },
    { HEAD(seen_at_ms), .null_is = DW_UNSET_MS },
    { HEAD(is_test_time) },
    { HEAD(is_rewinding) },
    { HEAD(next_audit_id) },
    { HEAD(restored_at_ms), .null_is = DW_UNSET_MS },
    { HEAD(stopping_since_ms), .null_is = DW_UNSET_MS },
};

#define JOB(member) DW_COLUMN(dw_job, member)
static const dw_column job_columns[] = {
    { JOB(id), .is_fixed = true },
    { JOB(name), .is_fixed = true },
    { JOB(created_at_ms), .is_fixed = true },
    { JOB(spec_id) },
    { JOB(state), .is_busy = true },
    { JOB(version) },
    { JOB(set_name) },
    { JOB(is_alert) },
    { JOB(kind) },
    { JOB(pool) },
    { JOB(later_pools) },
    { JOB(key) },
    { JOB(keep_ms), .null_is = DW_UNSET_MS },
    { JOB(jitter_ms), .is_busy = true },
    { JOB(anchor_ms), .null_is = DW_UNSET_MS },
    { JOB(anchor_is_stated) },
    { JOB(armed_at_ms) },
    { JOB(next_due_ms), .null_is = DW_NEVER_MS, .is_busy = true },
    { JOB(handled_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { JOB(high_water_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { JOB(runs_made), .is_busy = true },
    { JOB(failures_in_row) },
    { JOB(is_failing) },
    { JOB(last_run_id), .is_busy = true },
    { JOB(record_count), .is_busy = true },
    { JOB(forgotten_ms), .null_is = DW_UNSET_MS },
    { JOB(last_failure_ms), .null_is = DW_UNSET_MS },
    { JOB(updated_at_ms) },
    { JOB(ended_at_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { JOB(cancelled_by) },
    { JOB(tenant_spec_id) },
    { JOB(zone) },
    { JOB(anchor_wall_ms), .null_is = DW_NEVER_MS },
    { JOB(due_wall_ms), .null_is = DW_NEVER_MS, .is_busy = true },
    { JOB(high_water_wall_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { JOB(zone_shift_ms) },
    { JOB(has_messages) },
    { JOB(folded_into) },
    { JOB(indexed_spec_id) },
    { JOB(reported_by) },
    { JOB(resume_at_ms), .null_is = DW_NEVER_MS },
    { JOB(paused_at_ms), .null_is = DW_UNSET_MS },
    { JOB(unpaused_at_ms), .null_is = DW_UNSET_MS },
    { JOB(ping_key) },
    { JOB(pinged_at_ms), .null_is = DW_UNSET_MS },
    { JOB(leaders) },
    { JOB(followers) },
    { JOB(metrics) },
    { JOB(last_success_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { JOB(last_duration_ms), .null_is = DW_UNSET_MS, .is_busy = true },
};

static const dw_column timer_columns[] = {
    { JOB(id) },
    { JOB(state) },
    { JOB(kind) },
    { JOB(next_due_ms), .null_is = DW_NEVER_MS },
    { JOB(jitter_ms) },
    { JOB(pool) },
    /* These lie at the end of the row, so reading them for every job would slow the start. */
    { JOB(ping_key), .is_read_if = "job.kind <> 0" },
    { JOB(resume_at_ms), .null_is = DW_NEVER_MS, .is_read_if = DW_JOB_IS_PAUSED },
};

static const dw_column local_time_columns[] = {
    { JOB(id) },
    { JOB(zone) },
    { JOB(anchor_ms), .null_is = DW_UNSET_MS },
    { JOB(anchor_wall_ms), .null_is = DW_NEVER_MS },
    { JOB(next_due_ms), .null_is = DW_NEVER_MS },
    { JOB(due_wall_ms), .null_is = DW_NEVER_MS },
};

#define RUN(member) DW_COLUMN(dw_run, member)
static const dw_column run_columns[] = {
    { RUN(id), .is_fixed = true },
    { RUN(nonce), .is_fixed = true },
    { RUN(job_id), .is_fixed = true },
    { RUN(due_at_ms), .is_fixed = true },
    { RUN(spec_id) },
    { RUN(is_indexed_by_spec) },
    { RUN(state), .is_busy = true },
    { RUN(reason), .is_busy = true },
    { RUN(trigger) },
    { RUN(jitter_ms) },
    { RUN(wake_at_ms), .null_is = DW_NEVER_MS, .is_busy = true },
    { RUN(expires_at_ms), .null_is = DW_NEVER_MS },
    { RUN(started_at_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { RUN(finished_at_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { RUN(step) },
    { RUN(pool) },
    { RUN(key) },
    { RUN(target), .is_busy = true },
    { RUN(priority) },
    { RUN(tries), .is_busy = true },
    { RUN(interruptions) },
    { RUN(edition) },
    { RUN(held) },
    { RUN(in_order) },
    { RUN(is_owed) },
    { RUN(holds_key) },
    { RUN(attempt), .is_busy = true },
    { RUN(attempt_started_at_ms), .null_is = DW_UNSET_MS, .is_busy = true },
    { RUN(worker), .is_busy = true },
    { RUN(node), .is_busy = true },
    { RUN(lease_ttl_ms) },
    { RUN(stop) },
    { RUN(count) },
    { RUN(through_ms) },
    { RUN(overlapped_run_id) },
    { RUN(step_pools) },
    { RUN(due_wall_ms), .is_fixed = true, .null_is = DW_NEVER_MS },
    { RUN(error) },
    { RUN(about_job_id), .null_is = DW_NO_JOB },
    { RUN(failing_since_ms), .null_is = DW_UNSET_MS },
    { RUN(noticed_at_ms), .null_is = DW_UNSET_MS },
    { RUN(noticed_slow_at_ms), .null_is = DW_UNSET_MS },
    { RUN(outlives_node) },
    { RUN(silent_since_ms), .null_is = DW_UNSET_MS },
    { RUN(agent) },
    { RUN(agent_id) },
    { RUN(parent_id), .is_fixed = true },
    { RUN(item), .is_fixed = true },
    { RUN(item_counts) },
    { RUN(resumed_at_ms), .null_is = DW_UNSET_MS },
    { RUN(failed_step) },
    { RUN(failed_error) },
    { RUN(has_stopped) },
    { RUN(passes) },
    { RUN(lease_key) },
    { RUN(has_answer) },
    { RUN(is_heartbeat) },
    { RUN(held_until_ms), .null_is = DW_UNSET_MS },
};

static const dw_column outline_columns[] = {
    { RUN(id) },
    { RUN(nonce) },
    { RUN(state) },
    { RUN(reason) },
    { RUN(trigger) },
    { RUN(pool) },
    { RUN(count) },
    { RUN(is_heartbeat) },
    { RUN(jitter_ms) },
    { RUN(due_at_ms) },
    { RUN(started_at_ms), .null_is = DW_UNSET_MS },
    { RUN(finished_at_ms), .null_is = DW_UNSET_MS },
};

#define ATTEMPT(member) DW_COLUMN(dw_attempt, member)
static const dw_column attempt_columns[] = {
    { ATTEMPT(run_id) },
    { ATTEMPT(number) },
    { ATTEMPT(step) },
    { ATTEMPT(pool) },
    { ATTEMPT(worker) },
    { ATTEMPT(node) },
    { ATTEMPT(started_at_ms) },
    { ATTEMPT(finished_at_ms) },
    { ATTEMPT(outcome) },
    { ATTEMPT(is_http) },
    { ATTEMPT(code), .null_is = DW_NO_CODE },
    { ATTEMPT(error) },
    { ATTEMPT(output) },
};

#define RECEIPT(member) DW_COLUMN(dw_receipt, member)
static const dw_column receipt_columns[] = {
    { RECEIPT(key), .is_fixed = true },
    { RECEIPT(fingerprint) },
    { RECEIPT(job_id) },
    { RECEIPT(run_id) },
    { RECEIPT(made_at_ms) },
};

#define AUDIT(member) DW_COLUMN(dw_audit_entry, member)
static const dw_column audit_columns[] = {
    { AUDIT(id), .is_fixed = true },
    { AUDIT(at_ms) },
    { AUDIT(token) },
    { AUDIT(action) },
    { AUDIT(target) },
    { AUDIT(detail) },
};

static dw_schema schema = {
    .head = DW_TABLE("head", dw_head, head_columns),
    .job = DW_TABLE("job", dw_job, job_columns),
    .timer = DW_TABLE("job", dw_job, timer_columns),
    .local_time = DW_TABLE("job", dw_job, local_time_columns),
    .run = DW_TABLE("run", dw_run, run_columns),
    .outline = DW_TABLE("run", dw_run, outline_columns),
    .attempt = DW_TABLE("attempt", dw_attempt, attempt_columns),
    .receipt = DW_TABLE("receipt", dw_receipt, receipt_columns),
    .audit = DW_TABLE("audit", dw_audit_entry, audit_columns),
};

/* A longer spec is not worth reading on a guess. */
#define IS_SHORT "length(text) <= 8192"
#define IS_SHORT_SPEC(P) "id = " P(1) " AND " IS_SHORT

static void compose_schema(void)
{
    dw_table *tables[] = {
        &schema.head,    &schema.job,     &schema.timer, &schema.run,        &schema.outline,
        &schema.attempt, &schema.receipt, &schema.audit, &schema.local_time,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        dw_table_compose(tables[i]);

    schema.job_named = dw_compose_select(schema.job.selection, "job", dw_where_key("name"));
    const char *with_spec =
        dw_sql_intern("%s, (SELECT text FROM spec WHERE spec.id = job.spec_id AND " IS_SHORT ")",
                      schema.job.selection);
    schema.job_with_spec = dw_compose_select(with_spec, "job", dw_where_key("id"));
    schema.named_job_with_spec = dw_compose_select(with_spec, "job", dw_where_key("name"));
    schema.run_with_job_name =
        dw_compose_select(dw_sql_intern("%s, job.name", schema.run.selection),
                          "run LEFT JOIN job ON job.id = run.job_id", dw_where_key("run.id"));
    schema.short_spec = dw_compose_select("text", "spec", DW_CONDITION(IS_SHORT_SPEC, 1));
    schema.live_timers_sql =
        dw_sql_intern("SELECT %s FROM job WHERE " DW_JOB_IS_LIVE, schema.timer.selection);
    schema.open_runs_sql = dw_sql_intern("SELECT %s FROM run WHERE " DW_RUN_IS_OPEN " ORDER BY id",
                                         schema.run.selection);
    schema.newest_attempts_sql =
        dw_sql_intern("SELECT %s FROM attempt WHERE run_id = $1 ORDER BY number DESC LIMIT %d",
                      schema.attempt.selection, DW_ATTEMPTS_KEPT);
    schema.outlines_sql = dw_sql_intern(
        "SELECT %s FROM run WHERE id < $1 AND parent_id = 0 ORDER BY id DESC LIMIT $2",
        schema.outline.selection);
    schema.job_outlines_sql = dw_sql_intern("SELECT %s FROM run WHERE " DW_RUN_IS_OF_JOB(
                                                "$1") " ORDER BY due_at_ms DESC, id DESC LIMIT $2",
                                            schema.outline.selection);
}

const dw_schema *dw_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compose_schema);
    return &schema;
}

char *dw_label_entry(const char *pair)
{
    return strlen(pair) <= LABEL_ENTRY_MAX
               ? g_strdup(pair)
               : g_compute_checksum_for_string(G_CHECKSUM_SHA256, pair, -1);
}

dw_status dw_fetch_job(dw_connection *connection, int64_t id, dw_job **job, dw_error *err)
{
    const dw_table *table = &dw_tables()->job;
    return dw_table_fetch(connection, table, DW_SQL(table->select.for_one, dw_integer(id)), job,
                          err);
}

dw_status dw_fetch_job_named(dw_connection *connection, const char *name, dw_job **job,
                             dw_error *err)
{
    const dw_schema *tables = dw_tables();
    return dw_table_fetch(connection, &tables->job,
                          DW_SQL(tables->job_named.for_one, dw_text(name)), job, err);
}

dw_run *dw_copy_run_with_job_name(const dw_value *row)
{
    dw_run *run = dw_table_copy(&schema.run, row);
    run->job_name = g_strdup(row[schema.run.column_count].data);
    return run;
}

static bool take_run(const dw_value *row, void *run)
{
    *(dw_run **)run = dw_copy_run_with_job_name(row);
    return false;
}

dw_status dw_fetch_run(dw_connection *connection, int64_t id, dw_run **run, dw_error *err)
{
    *run = NULL;
    return dw_sql_each(connection, DW_SQL(dw_tables()->run_with_job_name.for_one, dw_integer(id)),
                       take_run, run, err);
}

static bool take_spec(const dw_value *row, void *spec)
{
    *(dw_spec **)spec = dw_spec_load(row[0].integer, row[1].data, strlen(row[1].data));
    return false;
}

dw_status dw_fetch_spec(dw_connection *connection, int64_t id, dw_spec **spec, dw_error *err)
{
    *spec = NULL;
    return dw_sql_each(connection,
                       DW_SQL("SELECT id, text FROM spec WHERE id = $1", dw_integer(id)), take_spec,
                       spec, err);
}
