/* Queries of the audit log. */
#include "db/handles.h"
#include "db/query/page.h"
#include "db/rows.h"

#define STRETCH 1000
#define WORDS "lower(audit.token || ' ' || audit.action || ' ' || coalesce(audit.target, ''))"

static const dw_order newest_first = { 'u', "audit.id", .is_descending = true };

typedef struct {
    dw_connection *reader;
    dw_audit_visitor visit;
    void *context;
    GQueue group; /* dw_audit_entry: those yet to be shown. */
} listing;

static void listing_clear(listing *list)
{
    g_queue_clear_full(&list->group, (GDestroyNotify)dw_audit_entry_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing, listing_clear)

static bool add_entry(const dw_value *row, void *group)
{
    g_queue_push_tail(group, dw_table_copy(&dw_tables()->audit, row));
    return true;
}

static dw_status fetch_entries(const GArray *ids, void *context, dw_error *err)
{
    listing *list = context;
    g_autofree char *wanted = dw_search_list_ids(ids);
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM audit WHERE id IN (%s) ORDER BY id DESC",
                                           dw_tables()->audit.selection, wanted);
    return dw_sql_each(list->reader, (dw_statement){ .sql = sql, .is_passing = true }, add_entry,
                       &list->group, err);
}

static dw_status show_entry(int64_t id G_GNUC_UNUSED, void *context, bool *wants_more,
                            dw_error *err G_GNUC_UNUSED)
{
    listing *list = context;
    g_autoptr(dw_audit_entry) entry = g_queue_pop_head(&list->group);
    *wants_more = list->visit(entry, list->context);
    return DW_OK;
}

dw_status dw_query_audit(dw_query *query, const dw_audit_filter *filter, dw_page *page,
                         dw_audit_visitor visit, void *context, dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, page->patience, &snapshot, err));
    g_auto(dw_search) search = dw_search_in(snapshot.reader, "audit");
    dw_search_text(&search, "audit.token", filter->token);
    dw_search_text(&search, "audit.action", filter->action);
    dw_search_text(&search, "audit.target", filter->target);
    g_autofree char *part = filter->text ? g_ascii_strdown(filter->text, -1) : NULL;
    if (part)
        dw_search_where(&search, "replace(" WORDS ", $%d, '') <> " WORDS,
                        dw_search_bind(&search, dw_text(part)));
    g_auto(listing) list = { snapshot.reader, visit, context, G_QUEUE_INIT };
    return dw_search_page(&search, &newest_first, page,
                          (dw_page_items){ fetch_entries, show_entry, &list }, err);
}

dw_status dw_query_spent_audit(dw_query *query, int64_t made_by_ms, int64_t after_id, GArray *ids,
                               dw_error *err)
{
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take(query, &snapshot, err));
    const char *sql = "SELECT id FROM (SELECT id, at_ms FROM audit WHERE id > $1"
                      " ORDER BY id LIMIT $2) AS oldest WHERE at_ms <= $3 ORDER BY id";
    return dw_sql_ids(
        snapshot.reader,
        DW_SQL(sql, dw_integer(after_id), dw_integer(STRETCH), dw_integer(made_by_ms)), ids, err);
}
