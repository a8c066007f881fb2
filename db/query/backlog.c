/* Which keys fill a pool's queue. */
#include "db/handles.h"
#include "db/query/search.h"
#include "db/rows.h"

#define RUNS_MAX 50000
#define KEYS_MAX 10

typedef struct {
    dw_backlog_visitor visit;
    void *context;
    int64_t counted;
} listing;

static bool show_key(const dw_value *row, void *context)
{
    listing *list = context;
    list->visit(row[0].type == DW_SQL_NULL ? NULL : row[0].data, row[1].integer, list->context);
    list->counted = row[2].integer;
    return true;
}

dw_status dw_query_backlog(dw_query *query, const dw_grant *viewer, const char *pool,
                           dw_backlog_visitor visit, void *context, int64_t *counted, dw_error *err)
{
    DW_TRY(dw_require_grant(viewer, err));
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, (dw_patience){ 0 }, &snapshot, err));
    g_auto(dw_search) search = dw_search_in(snapshot.reader, "run");
    dw_search_where(&search, DW_RUN_IS_OPEN); /* It names the partial index. */
    DW_TRY(dw_search_pool_and_states(&search, DW_TALLY_RUNS, pool, 1U << DW_RUN_QUEUED, err));
    DW_TRY(dw_search_runs_within(&search, viewer, err));

    dw_statement select =
        dw_search_select(&search, "run.key", "ORDER BY run.id LIMIT " G_STRINGIFY(RUNS_MAX));
    g_autofree char *sql = g_strdup_printf(
        "SELECT key, count(*), CAST(sum(count(*)) OVER () AS BIGINT) FROM (%s) AS queued"
        " GROUP BY key ORDER BY 2 DESC, 1 LIMIT %d",
        select.sql, KEYS_MAX);
    select.sql = sql;
    listing list = { visit, context, 0 };
    DW_TRY(dw_sql_each(snapshot.reader, select, show_key, &list, err));
    *counted = list.counted;
    return DW_OK;
}
