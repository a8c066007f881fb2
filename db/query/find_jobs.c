/* Finds jobs by their text. SQL picks the candidates, and each is then checked here: a spec's text
 * also holds credentials and payloads, which a search must not match. */
#include "db/handles.h"
#include "db/query/page_rows.h"
#include "db/query/search.h"

#include <inttypes.h>

/* A LIKE pattern that matches at least what the text does. The databases fold only ASCII alike, so
 * any other character is a wildcard. The caller frees it. */
static char *loose_pattern(const char *before, const char *text)
{
    GString *pattern = g_string_new(before);
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        if (*c == '"' || *c == '\\')
            g_string_append(pattern, "__"); /* As JSON escapes it. */
        else
            g_string_append_c(pattern,
                              g_ascii_isprint(*c) && *c != '%' ? g_ascii_tolower(*c) : '_');
    }
    return g_string_free(g_string_append_c(pattern, '%'), false);
}

static bool contains(const char *text, const char *part)
{
    g_autofree char *folded_text = g_utf8_strdown(text ?: "", -1);
    g_autofree char *folded_part = g_utf8_strdown(part, -1);
    return strstr(folded_text, folded_part);
}

static bool uses_secret(const dw_spec *spec, const char *name)
{
    for (int i = 0; i < spec->step_count; i++) {
        for (size_t k = 0; k < spec->steps[i].action.secrets.count; k++) {
            if (g_str_equal(spec->steps[i].action.secrets.uses[k].name, name))
                return true;
        }
    }
    return false;
}

static bool matches(const dw_job *job, dw_job_wish wish)
{
    if (wish.secret)
        return uses_secret(job->spec, wish.secret);
    return contains(job->name, wish.text) ||
           contains(json_string_value(json_object_get(job->spec->document, "description")),
                    wish.text);
}

/* Appends, newest first, the ids from first_id up to end_id that may match. */
static dw_status find_candidates(dw_connection *reader, const dw_grant *viewer, dw_job_wish wish,
                                 int64_t first_id, int64_t end_id, GArray *ids, dw_error *err)
{
    g_autofree char *in_name = wish.text ? loose_pattern("%", wish.text) : NULL;
    g_autofree char *in_spec = wish.text ? loose_pattern("%\"description\":\"%", wish.text)
                                         : loose_pattern("%\"secret\":\"", wish.secret);
    g_auto(dw_search) search = dw_search_in(reader, "job JOIN spec ON spec.id = job.spec_id");
    dw_search_where(&search, "job.id >= %" PRId64 " AND job.id < %" PRId64 " AND job.is_alert = 0",
                    first_id, end_id);
    dw_search_jobs_within(&search, viewer);
    int name = dw_search_bind(&search, dw_text(in_name ?: ""));
    dw_search_where(&search, "(lower(job.name) LIKE $%d OR lower(spec.text) LIKE $%d)", name,
                    dw_search_bind(&search, dw_text(in_spec)));
    return dw_sql_ids(reader, dw_search_select(&search, "job.id", "ORDER BY 1 DESC"), ids, err);
}

typedef struct {
    dw_job_wish wish;
    int room;
    dw_job_visitor visit;
    void *context;
} listing;

static dw_status show_if_match(dw_page_rows *rows, int64_t id, listing *list, dw_error *err)
{
    g_auto(dw_job_report) report = { 0 };
    DW_TRY(dw_page_rows_job(rows, id, &report.job, err));
    if (!matches(report.job, list->wish))
        return DW_OK;
    if (report.job->last_run_id)
        DW_TRY(dw_page_rows_run(rows, report.job->last_run_id, &report.last_run, err));
    list->room = list->visit(&report, list->context) ? list->room - 1 : 0;
    return DW_OK;
}

/* The cursor is the id of the last job that was looked at. */
static dw_status read_end(dw_connection *reader, const char *cursor, int64_t *end_id, dw_error *err)
{
    if (cursor && !g_ascii_string_to_signed(cursor, 10, 1, G_MAXINT64, end_id, NULL))
        return dw_fail_at(err, "/cursor", "the cursor is not from this list");
    /* This also passes over the ids of erased jobs. */
    return dw_sql_integer(reader,
                          DW_SQL("SELECT max(id) + 1 FROM job WHERE id < $1",
                                 dw_integer(cursor ? *end_id : G_MAXINT64)),
                          end_id, err);
}

dw_status dw_query_found_jobs(dw_query *query, const dw_grant *viewer, dw_job_wish wish,
                              dw_page *page, dw_job_visitor visit, void *context, dw_error *err)
{
    DW_TRY(dw_require_grant(viewer, err));
    g_auto(dw_snapshot) snapshot = { 0 };
    DW_TRY(dw_snapshot_take_for_scan(query, page->patience, &snapshot, err));
    int64_t end_id = 0, oldest_id = 0;
    DW_TRY(read_end(snapshot.reader, page->cursor, &end_id, err));
    DW_TRY(
        dw_sql_integer(snapshot.reader, DW_PLAIN_SQL("SELECT min(id) FROM job"), &oldest_id, err));
    int64_t first_id = end_id - (int64_t)page->limit * DW_JOBS_PER_FIND;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    DW_TRY(find_candidates(snapshot.reader, viewer, wish, first_id, end_id, ids, err));

    g_auto(dw_page_rows) rows = dw_page_rows_on(query->driver, snapshot.reader);
    listing list = { wish, page->limit, visit, context };
    guint looked = 0;
    for (; looked < ids->len && list.room > 0; looked++)
        DW_TRY(show_if_match(&rows, g_array_index(ids, int64_t, looked), &list, err));
    /* Only a match may end a page early, or the cursor would tell where the candidates are. */
    int64_t last_id = list.room == 0 ? g_array_index(ids, int64_t, looked - 1) : first_id;
    page->next = last_id > oldest_id ? g_strdup_printf("%" PRId64, last_id) : NULL;
    return DW_OK;
}
