/* Candidates for clean-up. Each call looks at a bounded stretch, so that its snapshot is short. */
#include "db/handles.h"
#include "db/rows.h"

#define STRETCH 10000

typedef struct {
    GArray *spent, *long_lived;
} job_lists;

static bool sort_job(const dw_value *row, void *context)
{
    job_lists *lists = context;
    g_array_append_vals(row[1].integer ? lists->spent : lists->long_lived, &row[0].integer, 1);
    return true;
}

/* $1 is now, $2 the server's keep and $3 the factor for failures. */
#define JOB_IS_SPENT                                                                               \
    "(ended_at_ms IS NOT NULL AND set_name IS NULL AND $1 - ended_at_ms >= coalesce(keep_ms, $2)"  \
    " AND (last_failure_ms IS NULL OR ($1 - last_failure_ms) / $3 >= coalesce(keep_ms, $2)))"

#define KEEP "coalesce(job.keep_ms, $2)"
/* Each of these two walks the job's index from its oldest record, and stops when it knows. */
#define JOB_HAS_OLD_RECORD                                                                         \
    "(SELECT 1 FROM run WHERE " DW_RUN_IS_OF_JOB(                                                  \
        "job.id") " AND due_at_ms <= $1 - " KEEP                                                   \
                  " AND run.id <> job.last_run_id AND NOT " DW_RUN_IS_OPEN                         \
                  " AND ($1 - finished_at_ms) / CASE WHEN " DW_RUN_HAS_FAILED                      \
                  " THEN $3 ELSE 1 END >= " KEEP " ORDER BY due_at_ms LIMIT 1) IS NOT NULL"
#define JOB_HAS_FINISHED_OVER(count)                                                               \
    "(SELECT 1 FROM run WHERE " DW_RUN_IS_OF_JOB(                                                  \
        "job.id") " AND NOT " DW_RUN_IS_OPEN " ORDER BY due_at_ms LIMIT 1 OFFSET " count           \
                  ") IS NOT NULL"
/* $4 and $5 are the least and the most records that a job keeps. */
/* clang-format off */
#define JOB_MAY_HAVE_SPENT_RECORDS                                                                 \
    "(record_count > $4 AND ((" JOB_HAS_OLD_RECORD " AND " JOB_HAS_FINISHED_OVER("$4") ")"         \
    " OR (record_count > $5 AND " JOB_HAS_FINISHED_OVER("$5") ")))"
/* clang-format on */

dw_status dw_query_spent_jobs(dw_query *query, const dw_retention *retention, int64_t *after_id,
                              GArray *spent, GArray *long_lived, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    int64_t first_id = 0;
    DW_TRY(dw_sql_integer(snapshot.reader,
                          DW_SQL("SELECT min(id) FROM job WHERE id > $1", dw_integer(*after_id)),
                          &first_id, err));
    *after_id = first_id ? first_id + STRETCH - 1 : 0;
    const char *sql = "SELECT id, CASE WHEN " JOB_IS_SPENT " THEN 1 ELSE 0 END FROM job"
                      " WHERE id BETWEEN $6 AND $7"
                      " AND (" JOB_IS_SPENT " OR " JOB_MAY_HAVE_SPENT_RECORDS ") ORDER BY id";
    return dw_sql_each(
        snapshot.reader,
        DW_SQL(sql, dw_integer(retention->now_ms), dw_integer(retention->keep_ms),
               dw_integer(retention->failure_factor), dw_integer(retention->records_min),
               dw_integer(retention->records_max), dw_integer(first_id), dw_integer(*after_id)),
        sort_job, &(job_lists){ spent, long_lived }, err);
}

/* Each class has the cap to itself, so that successes push out no failure. A failed run that was
 * asked for may hold the only copy of its input, and is not capped. */
typedef enum {
    ORDINARY,
    FAILED_ON_SCHEDULE,
    FAILED_ON_REQUEST,
    CLASS_COUNT,
} record_class;

#define CLASS_OF_RUN                                                                               \
    "CASE WHEN NOT " DW_RUN_HAS_FAILED " THEN 0 WHEN run.trigger IN (1, 4) THEN 2 ELSE 1 END"
G_STATIC_ASSERT(DW_TRIGGER_MANUAL == 1 && DW_TRIGGER_ALERT == 4);

typedef struct {
    const dw_retention *retention;
    int64_t keep_ms;
    int64_t last_run_id;
    int64_t kept; /* Finished records that have been passed over. */
    int64_t surplus[CLASS_COUNT];
    GArray *ids;
} trimming;

static bool count_class(const dw_value *row, void *context)
{
    trimming *trim = context;
    if (row[0].integer != FAILED_ON_REQUEST)
        trim->surplus[row[0].integer] = row[1].integer - trim->retention->records_max;
    return true;
}

static bool consider_record(const dw_value *row, void *context)
{
    trimming *trim = context;
    const dw_retention *retention = trim->retention;
    int64_t due_at_ms = row[1].integer, finished_at_ms = row[2].integer;
    record_class class = (record_class)row[3].integer;
    int factor = class == ORDINARY ? 1 : retention->failure_factor;
    bool is_old = (retention->now_ms - finished_at_ms) / factor >= trim->keep_ms;
    if (row[0].integer != trim->last_run_id && (trim->surplus[class] > 0 || is_old)) {
        g_array_append_vals(trim->ids, &row[0].integer, 1);
        trim->surplus[class]--;
        return true;
    }
    if (++trim->kept < retention->records_min)
        return true;
    /* A record finishes after it is due, so none past one that was due lately is old enough. */
    return trim->surplus[ORDINARY] > 0 || trim->surplus[FAILED_ON_SCHEDULE] > 0 ||
           retention->now_ms - due_at_ms >= trim->keep_ms;
}

dw_status dw_query_spent_runs(dw_query *query, const dw_retention *retention, int64_t job_id,
                              GArray *ids, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    g_autoptr(dw_job) job = NULL;
    DW_TRY(dw_fetch_job(snapshot.reader, job_id, &job, err));
    if (!job || job->record_count <= retention->records_min)
        return DW_OK;
    trimming trim = {
        .retention = retention,
        .keep_ms = job->keep_ms == DW_UNSET_MS ? retention->keep_ms : job->keep_ms,
        .last_run_id = job->last_run_id,
        .ids = ids,
    };
    if (job->record_count > retention->records_max)
        DW_TRY(
            dw_sql_each(snapshot.reader,
                        DW_SQL("SELECT " CLASS_OF_RUN ", count(*) FROM run WHERE " DW_RUN_IS_OF_JOB(
                                   "$1") " AND NOT " DW_RUN_IS_OPEN " GROUP BY 1",
                               dw_integer(job_id)),
                        count_class, &trim, err));
    const char *sql =
        "SELECT id, due_at_ms, finished_at_ms, " CLASS_OF_RUN " FROM run"
        " WHERE " DW_RUN_IS_OF_JOB("$1") " AND NOT " DW_RUN_IS_OPEN " ORDER BY due_at_ms, id";
    guint earlier = ids->len;
    DW_TRY(
        dw_sql_each(snapshot.reader, DW_SQL(sql, dw_integer(job_id)), consider_record, &trim, err));
    /* The newest of those that were picked make up the least number that a job keeps. */
    int64_t lacking = MAX(retention->records_min - trim.kept, 0);
    g_array_set_size(ids, MAX(ids->len - lacking, earlier));
    return DW_OK;
}

typedef struct {
    int64_t made_by_ms;
    int seen;
    char *last_key;
    GPtrArray *keys;
} receipt_scan;

static bool consider_receipt(const dw_value *row, void *context)
{
    receipt_scan *scan = context;
    if (row[1].integer <= scan->made_by_ms)
        g_ptr_array_add(scan->keys, g_strdup(row[0].data));
    if (++scan->seen == STRETCH)
        scan->last_key = g_strdup(row[0].data);
    return true;
}

dw_status dw_query_spent_receipts(dw_query *query, int64_t made_by_ms, char **after_key,
                                  GPtrArray *keys, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    g_autofree char *start = g_steal_pointer(after_key);
    receipt_scan scan = { .made_by_ms = made_by_ms, .keys = keys };
    const char *sql = "SELECT key, made_at_ms FROM receipt WHERE key > $1 ORDER BY key LIMIT $2";
    dw_status status =
        dw_sql_each(snapshot.reader, DW_SQL(sql, dw_text(start ? start : ""), dw_integer(STRETCH)),
                    consider_receipt, &scan, err);
    *after_key = scan.last_key;
    return status;
}
