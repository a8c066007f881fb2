#include "db/invariants.h"

#include "db/rows.h"

#include <inttypes.h>

#define NAMED_JOBS_MAX 20
#define RESTORE "restore a backup"

G_STATIC_ASSERT(DW_TALLY_JOBS == 0 && DW_TALLY_RUNS == 1 && DW_JOB_FAILED == 4 &&
                DW_RUN_STATES == 8);

/* Each query counts the rows that are at fault. */
static const struct {
    const char *fault, *remedy, *sql;
} rules[] = {
    { "missing or extra rows of counters", RESTORE, "SELECT abs(count(*) - 1) FROM head" },
    { "rows whose id would be given out again", RESTORE,
      "SELECT (SELECT count(*) FROM job WHERE id >= next_job_id)"
      " + (SELECT count(*) FROM run WHERE id >= next_run_id)"
      " + (SELECT count(*) FROM spec WHERE id >= next_spec_id)"
      " + (SELECT count(*) FROM audit WHERE id >= next_audit_id) FROM head" },
    { "jobs or runs in an unknown state", RESTORE,
      "SELECT (SELECT count(*) FROM job WHERE state NOT BETWEEN 0 AND 4)"
      " + (SELECT count(*) FROM run WHERE state NOT BETWEEN 0 AND 7)" },
    { "runs whose action is missing", "purge their jobs, or " RESTORE,
      "SELECT count(*) FROM run WHERE spec_id NOT IN (SELECT id FROM spec)" },
    { "runs whose job is missing", RESTORE,
      "SELECT count(*) FROM run WHERE parent_id = 0 AND job_id NOT IN (SELECT id FROM job)" },
    { "attempts whose run is missing", RESTORE,
      "SELECT count(*) FROM attempt WHERE run_id NOT IN (SELECT id FROM run)" },
    { "labels whose job is missing", RESTORE,
      "SELECT count(*) FROM label WHERE job_id NOT IN (SELECT id FROM job)" },
    { "jobs that have lost or gained runs", RESTORE,
      "SELECT count(*) FROM job"
      " WHERE record_count <> (SELECT count(*) FROM run WHERE job_id = job.id AND parent_id = 0)" },
    { "counts by pool and state that differ from the rows", RESTORE,
      "SELECT count(*) FROM (SELECT 1 FROM ("
      "  SELECT pool, subject, state, -count AS n FROM tally WHERE subject <= 1"
      "  UNION ALL SELECT pool, 0, state, count(*) FROM job WHERE is_alert = 0 GROUP BY pool, state"
      "  UNION ALL SELECT pool, 1, state, count(*) FROM run WHERE parent_id = 0"
      " GROUP BY pool, state) AS counted"
      " GROUP BY pool, subject, state HAVING sum(n) <> 0) AS wrong" },
};

typedef struct {
    GPtrArray *faults;
    int64_t count;
} unreadable_jobs;

static bool check_spec(const dw_value *row, void *context)
{
    unreadable_jobs *found = context;
    const char *name = row[0].data, *text = row[1].data;
    g_autoptr(dw_spec) spec = text ? dw_spec_load(0, text, strlen(text)) : NULL;
    const char *fault = spec ? spec->fault : "its definition is missing";
    if (fault && ++found->count <= NAMED_JOBS_MAX)
        g_ptr_array_add(
            found->faults,
            g_strdup_printf("job \"%s\" cannot run (%s); PUT it again, or purge it", name, fault));
    return true;
}

dw_status dw_check_specs(dw_connection *connection, GPtrArray *faults, dw_error *err)
{
    const char *sql = "SELECT job.name, spec.text FROM job LEFT JOIN spec ON spec.id = job.spec_id";
    unreadable_jobs found = { faults, 0 };
    DW_TRY(dw_sql_each(connection, DW_PLAIN_SQL(sql), check_spec, &found, err));
    if (found.count > NAMED_JOBS_MAX)
        g_ptr_array_add(faults, g_strdup_printf("further jobs that cannot run: %" PRId64,
                                                found.count - NAMED_JOBS_MAX));
    return DW_OK;
}

dw_status dw_check_invariants(dw_connection *connection, GPtrArray *faults, dw_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        int64_t count = 0;
        DW_TRY(dw_sql_integer(connection, DW_PLAIN_SQL(rules[i].sql), &count, err));
        if (count > 0)
            g_ptr_array_add(faults, g_strdup_printf("%s: %" PRId64 "; %s", rules[i].fault, count,
                                                    rules[i].remedy));
    }
    return DW_OK;
}
