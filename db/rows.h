/* The tables, and the look-ups that the store and the queries share. */
#pragma once

#include "db/table.h"
#include "scheduler/store.h"

/* States as SQL. They are literals, because only then does a planner use a partial index. */
#define DW_JOB_IS_ACTIVE "job.state = 0"
#define DW_JOB_IS_PAUSED "job.state = 1"
#define DW_JOB_IS_LIVE "job.state <= 1"
#define DW_JOB_IS_CANCELLED "job.state = 2"
/* It names the final states, so a new state is open without a change to the index run_open. */
#define DW_RUN_IS_OPEN "(run.state NOT BETWEEN 3 AND 6)"
#define DW_RUN_HAS_FAILED "run.state = 4"
#define DW_RUN_IS_OF_JOB(id) "run.job_id = " id " AND run.parent_id = 0"
#define DW_RUN_IS_ITEM_OF(id) "run.parent_id = " id " AND run.parent_id > 0"
#define DW_RUN_IS_SKIP "run.state = 6"
#define DW_ATTEMPT_HAS_FAILED "attempt.outcome <> 1"
G_STATIC_ASSERT(DW_REASON_SUCCEEDED == 1);
G_STATIC_ASSERT(DW_JOB_ACTIVE == 0 && DW_JOB_PAUSED == 1 && DW_JOB_CANCELLED == 2);
G_STATIC_ASSERT(DW_RUN_SUCCEEDED == 3 && DW_RUN_FAILED == 4 && DW_RUN_SKIPPED == 6);

typedef struct {
    dw_table head, job, run, attempt, receipt, audit;
    dw_table timer;      /* The part of a job that start-up needs. */
    dw_table local_time; /* The part of a job that tells whether its zone's rules have changed. */
    dw_table outline;    /* The part of a run that charts need. */

    dw_sql_forms job_named, run_with_job_name, short_spec;
    dw_sql_forms job_with_spec, named_job_with_spec; /* The last column is NULL for a long one. */
    const char *live_timers_sql, *open_runs_sql, *newest_attempts_sql;
    const char *outlines_sql, *job_outlines_sql;
} dw_schema;

const dw_schema *dw_tables(void);

/* What stands for a label's `name=value` in the table: itself or, if that is too long for an index
 * of PostgreSQL's, its digest. The caller frees it. */
char *dw_label_entry(const char *pair);

/* Of a row of `run_with_job_name`. The caller frees it. */
dw_run *dw_copy_run_with_job_name(const dw_value *row);

/* Each gives NULL where there is no such row; else the caller frees it. */
DW_CHECKED dw_status dw_fetch_job(dw_connection *connection, int64_t id, dw_job **job,
                                  dw_error *err);
DW_CHECKED dw_status dw_fetch_job_named(dw_connection *connection, const char *name, dw_job **job,
                                        dw_error *err);
/* Its job_name is NULL if its job has been erased. */
DW_CHECKED dw_status dw_fetch_run(dw_connection *connection, int64_t id, dw_run **run,
                                  dw_error *err);
DW_CHECKED dw_status dw_fetch_spec(dw_connection *connection, int64_t id, dw_spec **spec,
                                   dw_error *err);
