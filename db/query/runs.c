/* Queries of runs. A run whose job has been erased is on its way out, and none of them sees it. */
#include "db/handles.h"
#include "db/query/labels.h"
#include "db/query/lookup.h"
#include "db/query/page.h"
#include "db/query/page_rows.h"
#include "scheduler/model/item_counts.h"

#define ITS_JOB "SELECT 1 FROM job WHERE job.id = run.job_id"

static const dw_order newest_first = { 'r', "run.id", .is_descending = true };
static const dw_order latest_due_first = { 'j', "run.id", "run.due_at_ms", .is_descending = true };
static const dw_order oldest_due_first = { 'l', "run.id", .key = "run.due_at_ms" };

static dw_status search_pool_and_states(dw_search *search, const dw_run_filter *filter,
                                        dw_error *err)
{
    /* These two name the partial indexes. */
    if (filter->dead_letters_only || filter->states == 1U << DW_RUN_FAILED)
        dw_search_where(search, DW_RUN_HAS_FAILED);
    else if (filter->states && !(filter->states & ~DW_OPEN_RUN_STATES))
        dw_search_where(search, DW_RUN_IS_OPEN);
    return dw_search_pool_and_states(search, DW_TALLY_RUNS, filter->pool, filter->states, err);
}

static dw_status search_runs(dw_search *search, const dw_grant *viewer, const dw_run_filter *filter,
                             dw_error *err)
{
    DW_TRY(dw_require_grant(viewer, err));
    if (filter->job_name)
        dw_search_where(search, "run.job_id = (SELECT id FROM job WHERE name = $%d)",
                        dw_search_bind(search, dw_text(filter->job_name)));
    DW_TRY(search_pool_and_states(search, filter, err));
    dw_search_text(search, "run.key", filter->key);
    if (filter->since_ms != DW_UNSET_MS)
        dw_search_where(search, "run.through_ms >= $%d",
                        dw_search_bind(search, dw_integer(filter->since_ms)));
    if (filter->until_ms != DW_NEVER_MS)
        dw_search_where(search, "run.due_at_ms <= $%d",
                        dw_search_bind(search, dw_integer(filter->until_ms)));
    dw_search_where(search, "run.parent_id = 0");
    DW_TRY(dw_search_runs_within(search, viewer, err));
    DW_TRY(dw_search_labels(search, filter->labels, NULL, err));
    if (filter->latest_only)
        dw_search_where(search,
                        "NOT EXISTS (SELECT 1 FROM run AS later WHERE later.job_id = run.job_id"
                        " AND later.due_at_ms > run.due_at_ms AND later.state IN (%d, %d))",
                        DW_RUN_SUCCEEDED, DW_RUN_FAILED);
    if (filter->dead_letters_only)
        dw_search_where(search,
                        "run.reason <> %d AND EXISTS (" ITS_JOB " AND NOT " DW_JOB_IS_CANCELLED ")",
                        DW_REASON_SUPERSEDED);
    else
        dw_search_where(search, "EXISTS (" ITS_JOB ")");
    return DW_OK;
}

typedef struct {
    dw_page_rows *rows;
    dw_run_visitor visit;
    void *context;
} listing;

static dw_status ask_for_attempts(dw_page_rows *rows, int64_t id, dw_error *err)
{
    return dw_page_rows_ask(rows, id, DW_SQL(dw_tables()->newest_attempts_sql, dw_integer(id)),
                            &dw_tables()->attempt, (GDestroyNotify)dw_attempt_free, err);
}

static dw_status begin_runs(const GArray *ids, void *context, dw_error *err)
{
    const listing *list = context;
    dw_page_rows_expect(list->rows, DW_ROW_RUN, ids);
    for (guint i = 0; i < ids->len; i++)
        DW_TRY(ask_for_attempts(list->rows, g_array_index(ids, int64_t, i), err));
    return DW_OK;
}

static int compare_attempts(const void *a, const void *b)
{
    return (*(dw_attempt *const *)a)->number - (*(dw_attempt *const *)b)->number;
}

static bool visit_run(const listing *list, const dw_run *run)
{
    GPtrArray *attempts = dw_page_rows_details(list->rows, run->id);
    g_ptr_array_sort(attempts, compare_attempts);
    return list->visit(run, attempts, list->context);
}

static dw_status show_run(int64_t id, void *context, bool *wants_more, dw_error *err)
{
    const listing *list = context;
    g_autoptr(dw_run) run = NULL;
    DW_TRY(dw_page_rows_run(list->rows, id, &run, err));
    *wants_more = visit_run(list, run);
    return DW_OK;
}

static dw_status list_runs(dw_query *query, const dw_grant *viewer, const dw_run_filter *filter,
                           const dw_order *order, dw_page *page, dw_run_visitor visit,
                           void *context, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, page->patience, &snapshot, err));
    g_auto(dw_search) search = dw_search_in(snapshot.reader, "run");
    DW_TRY(search_runs(&search, viewer, filter, err));
    g_auto(dw_page_rows) rows = dw_page_rows_on(query->driver, snapshot.reader);
    listing list = { &rows, visit, context };
    return dw_search_page(&search, order, page, (dw_page_items){ begin_runs, show_run, &list },
                          err);
}

dw_status dw_query_runs(dw_query *query, const dw_grant *viewer, const dw_run_filter *filter,
                        dw_page *page, dw_run_visitor visit, void *context, dw_error *err)
{
    const dw_order *order = filter->job_name ? &latest_due_first : &newest_first;
    return list_runs(query, viewer, filter, order, page, visit, context, err);
}

dw_status dw_query_open_runs(dw_query *query, const dw_grant *viewer, const dw_run_filter *filter,
                             dw_page *page, dw_run_visitor visit, void *context, dw_error *err)
{
    g_assert(!(filter->states & ~DW_OPEN_RUN_STATES));
    dw_run_filter open = *filter;
    open.states = filter->states ?: DW_OPEN_RUN_STATES;
    return list_runs(query, viewer, &open, &oldest_due_first, page, visit, context, err);
}

dw_status dw_query_items(dw_query *query, const dw_grant *viewer, dw_item_filter filter,
                         dw_page *page, dw_run_visitor visit, void *context, dw_error *err)
{
    static const dw_order as_listed = { .tag = 'i', .id = "run.id" };
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, page->patience, &snapshot, err));
    g_autoptr(dw_run) parent = NULL;
    DW_TRY(dw_require_run(snapshot.reader, viewer, filter.parent, &parent, err));
    g_autoptr(GString) steps = g_string_new("1 = 0");
    for (int step = 1; step <= DW_STEPS_MAX; step++) {
        dw_item_counts counts = dw_item_counts_at(parent, step);
        if (counts.step && (!filter.step || filter.step == step))
            g_string_append_printf(steps,
                                   " OR (run.step = %d AND run.id + 0 > %" G_GINT64_FORMAT ")",
                                   step, counts.after_id);
    }
    g_auto(dw_search) search = dw_search_in(snapshot.reader, "run");
    dw_search_where(&search,
                    DW_RUN_IS_ITEM_OF("$%d") " AND (%s) AND (%u >> CAST(run.state AS int)) & 1 = 1",
                    dw_search_bind(&search, dw_integer(parent->id)), steps->str,
                    filter.states ?: (1U << DW_RUN_STATES) - 1);
    g_auto(dw_page_rows) rows = dw_page_rows_on(query->driver, snapshot.reader);
    listing list = { &rows, visit, context };
    return dw_search_page(&search, &as_listed, page, (dw_page_items){ begin_runs, show_run, &list },
                          err);
}

typedef struct {
    dw_outline_visitor visit;
    void *context;
} outlining;

static bool show_outline(const dw_value *row, void *context)
{
    const outlining *list = context;
    dw_run outline = { 0 };
    dw_table_read(&dw_tables()->outline, row, &outline);
    list->visit(&outline, list->context);
    return true;
}

dw_status dw_query_run_outlines(dw_query *query, int64_t end_id, int limit,
                                dw_outline_visitor visit, void *context, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    return dw_sql_each(snapshot.reader,
                       DW_SQL(dw_tables()->outlines_sql, dw_integer(end_id), dw_integer(limit)),
                       show_outline, &(outlining){ visit, context }, err);
}

dw_status dw_query_run_ids(dw_query *query, const dw_grant *viewer, const dw_run_filter *filter,
                           GArray *ids, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, (dw_patience){ 0 }, &snapshot, err));
    g_auto(dw_search) search = dw_search_in(snapshot.reader, "run");
    DW_TRY(search_runs(&search, viewer, filter, err));
    return dw_sql_ids(snapshot.reader, dw_search_select(&search, "run.id", "ORDER BY 1"), ids, err);
}

dw_status dw_query_run(dw_query *query, const dw_grant *viewer, dw_run_ref ref,
                       dw_run_visitor visit, void *context, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    g_autoptr(dw_run) run = NULL;
    DW_TRY(dw_require_run(snapshot.reader, viewer, ref, &run, err));
    g_auto(dw_page_rows) rows = dw_page_rows_on(query->driver, snapshot.reader);
    DW_TRY(ask_for_attempts(&rows, run->id, err));
    DW_TRY(dw_page_rows_spec(&rows, run->spec_id, &run->spec, err));
    visit_run(&(listing){ &rows, visit, context }, run);
    return DW_OK;
}

static bool take_ref(const dw_value *row, void *ref)
{
    *(dw_run_ref *)ref = (dw_run_ref){ row[0].integer, row[1].integer };
    return false;
}

dw_status dw_query_last_run(dw_query *query, const dw_grant *viewer, const char *job_name,
                            bool started_only, dw_run_ref *ref, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    g_autoptr(dw_job) job = NULL;
    DW_TRY(dw_require_job(snapshot.reader, viewer, job_name, &job, err));
    const char *sql = "SELECT id, nonce FROM run WHERE " DW_RUN_IS_OF_JOB(
        "$1") " AND attempt >= $2"
              " ORDER BY due_at_ms DESC, id DESC LIMIT 1";
    *ref = (dw_run_ref){ 0 };
    DW_TRY(dw_sql_each(snapshot.reader, DW_SQL(sql, dw_integer(job->id), dw_integer(started_only)),
                       take_ref, ref, err));
    if (!ref->id)
        return dw_refuse(err, DW_NOT_FOUND, "run_not_found", "job \"%s\" has not run yet",
                         job_name);
    return DW_OK;
}

dw_status dw_query_output(dw_query *query, const dw_grant *viewer, dw_run_ref ref, int attempt,
                          GBytes **output, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    g_autoptr(dw_run) run = NULL;
    DW_TRY(dw_require_run(snapshot.reader, viewer, ref, &run, err));
    const char *sql = "SELECT coalesce(output, bytes) FROM attempt"
                      " LEFT JOIN long_output USING (run_id, number)"
                      " WHERE run_id = $1 AND number = $2";
    return dw_sql_bytes(snapshot.reader, DW_SQL(sql, dw_integer(ref.id), dw_integer(attempt)),
                        output, err);
}
