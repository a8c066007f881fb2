/* The store's look-ups inside a transaction. */
#include "db/handles.h"
#include "db/rows.h"

bool dw_store_reads_ahead(const dw_store *store)
{
    return store->ahead != NULL;
}

void dw_store_expect(dw_store *store, dw_row_key key)
{
    dw_ahead_expect(store->ahead, key);
}

bool dw_store_expects(const dw_store *store, dw_row_key key)
{
    return dw_ahead_expects(store->ahead, key);
}

dw_status dw_store_job(dw_store *store, int64_t id, dw_job **job, dw_error *err)
{
    if (store->ahead)
        return dw_ahead_read(store->ahead, store->writer, dw_row_of(DW_ROW_JOB, id), job, err);
    return dw_fetch_job(store->writer, id, job, err);
}

dw_status dw_store_job_named(dw_store *store, const char *name, dw_job **job, dw_error *err)
{
    if (store->ahead)
        return dw_ahead_read(store->ahead, store->writer, dw_row_named(DW_ROW_NAMED_JOB, name), job,
                             err);
    return dw_fetch_job_named(store->writer, name, job, err);
}

dw_status dw_store_run(dw_store *store, int64_t id, dw_run **run, dw_error *err)
{
    if (store->ahead)
        return dw_ahead_read(store->ahead, store->writer, dw_row_of(DW_ROW_RUN, id), run, err);
    return dw_fetch_run(store->writer, id, run, err);
}

dw_status dw_store_spec(dw_store *store, int64_t id, dw_spec **spec, dw_error *err)
{
    if (store->ahead)
        return dw_ahead_read(store->ahead, store->writer, dw_row_of(DW_ROW_SPEC, id), spec, err);
    return dw_fetch_spec(store->writer, id, spec, err);
}

static bool take_input(const dw_value *row, void *context)
{
    dw_input *input = context;
    input->bytes = g_bytes_new(row[0].data, row[0].length);
    input->is_sealed = row[1].integer;
    input->is_cut = row[2].integer;
    input->secret_names = g_intern_string(row[3].data);
    return false;
}

dw_status dw_store_input(dw_store *store, int64_t run_id, int step, dw_input *input, dw_error *err)
{
    *input = (dw_input){ .run_id = run_id, .step = step };
    const char *sql =
        "SELECT bytes, is_sealed, is_cut, secret_names FROM input WHERE run_id = $1 AND step = $2";
    return dw_sql_each(store->writer, DW_SQL(sql, dw_integer(run_id), dw_integer(step)), take_input,
                       input, err);
}

dw_status dw_store_receipt(dw_store *store, const char *key, dw_receipt **receipt, dw_error *err)
{
    if (store->ahead)
        return dw_ahead_read(store->ahead, store->writer, dw_row_named(DW_ROW_RECEIPT, key),
                             receipt, err);
    const dw_table *table = &dw_tables()->receipt;
    return dw_table_fetch(store->writer, table, DW_SQL(table->select.for_one, dw_text(key)),
                          receipt, err);
}

dw_status dw_store_records(dw_store *store, int64_t job_id, int64_t from_ms, int64_t through_ms,
                           bool runs_only, GArray *ids, dw_error *err)
{
    const char *runs =
        "SELECT id FROM run WHERE " DW_RUN_IS_OF_JOB("$1") " AND due_at_ms BETWEEN $2 AND $3"
                                                           " AND NOT " DW_RUN_IS_SKIP
                                                           " ORDER BY due_at_ms, id";
    const char *records = "SELECT id FROM run WHERE " DW_RUN_IS_OF_JOB(
        "$1") " AND through_ms >= $2"
              " AND due_at_ms <= $3 ORDER BY due_at_ms, id";
    return dw_sql_ids(store->writer,
                      DW_SQL(runs_only ? runs : records, dw_integer(job_id), dw_integer(from_ms),
                             dw_integer(through_ms)),
                      ids, err);
}

dw_status dw_store_first_records(dw_store *store, int64_t job_id, int limit, GArray *ids,
                                 dw_error *err)
{
    const char *sql =
        "SELECT id FROM run WHERE " DW_RUN_IS_OF_JOB("$1") " ORDER BY due_at_ms LIMIT $2";
    return dw_sql_ids(store->writer, DW_SQL(sql, dw_integer(job_id), dw_integer(limit)), ids, err);
}

dw_status dw_store_messages(dw_store *store, int64_t job_id, GArray *ids, dw_error *err)
{
    const char *sql = "SELECT id FROM run WHERE about_job_id = $1 ORDER BY id";
    return dw_sql_ids(store->writer, DW_SQL(sql, dw_integer(job_id)), ids, err);
}

#define IS_IN_RANGE DW_RUN_IS_ITEM_OF("$1") " AND $2 IN (0, run.step) AND run.id > $3"
#define RANGE_SQL(sql, range)                                                                      \
    DW_SQL(sql " ORDER BY run.id LIMIT $4", dw_integer((range).parent_id),                         \
           dw_integer((range).step), dw_integer((range).after_id), dw_integer((range).limit))

dw_status dw_store_item_ids(dw_store *store, dw_item_range range, bool failed_only, GArray *ids,
                            dw_error *err)
{
    G_STATIC_ASSERT(DW_RUN_FAILED == 4 && DW_RUN_CANCELLED == 5);
    return dw_sql_ids(
        store->writer,
        failed_only ? RANGE_SQL("SELECT id FROM run WHERE state IN (4, 5) AND " IS_IN_RANGE, range)
                    : RANGE_SQL("SELECT id FROM run WHERE " IS_IN_RANGE, range),
        ids, err);
}

static bool take_item_result(const dw_value *row, void *results)
{
    dw_item_result result = { row[4].integer, .state = (dw_run_state)row[5].integer };
    take_input(row, &result.output);
    g_array_append_val(results, result);
    return true;
}

dw_status dw_store_item_results(dw_store *store, dw_item_range range, GArray *results,
                                dw_error *err)
{
    return dw_sql_each(
        store->writer,
        RANGE_SQL("SELECT bytes, is_sealed, is_cut, secret_names, run.id, run.state FROM run"
                  " LEFT JOIN input ON input.run_id = run.id AND input.step = run.step + 1"
                  " WHERE " IS_IN_RANGE,
                  range),
        take_item_result, results, err);
}
