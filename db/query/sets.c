/* A set has no row of its own: it is the jobs that name it. */
#include "db/handles.h"
#include "db/sql.h"
#include "scheduler/query.h"

typedef struct {
    dw_set_visitor visit;
    void *context;
} listing;

static bool show_set(const dw_value *row, void *context)
{
    const listing *list = context;
    return list->visit(row[0].data, row[1].integer, list->context);
}

dw_status dw_query_sets(dw_query *query, dw_set_visitor visit, void *context, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    return dw_sql_each(snapshot.reader,
                       DW_PLAIN_SQL("SELECT set_name, count(*) FROM job WHERE set_name IS NOT NULL"
                                    " GROUP BY set_name ORDER BY set_name"),
                       show_set, &(listing){ visit, context }, err);
}
