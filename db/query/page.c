#include "db/query/page.h"

#include <inttypes.h>

#define GROUP_SIZE 100
#define SAMPLE_SIZE 2000
/* With fewer jobs, a sample costs more than it saves. */
#define SAMPLED_SPAN_MIN 100000

/* An item's place in an order. */
typedef struct {
    int64_t id;
    char *key; /* A number too is kept as text. */
} place;

static void place_clear(void *item)
{
    g_free(((place *)item)->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(place, place_clear)

/* TAG ID:KEY, in base64url. */
static char *write_cursor(const dw_order *order, const place *last)
{
    g_autofree char *plain = g_strdup_printf("%c%" PRId64 ":%s", order->tag, last->id, last->key);
    char *cursor = g_base64_encode((const guchar *)plain, strlen(plain));
    cursor[strcspn(cursor, "=")] = '\0';
    return g_strdelimit(g_strdelimit(cursor, "+", '-'), "/", '_');
}

static bool read_cursor(const dw_order *order, const char *cursor, place *last)
{
    g_autofree char *padded = g_strconcat(cursor, &"==="[(strlen(cursor) + 3) % 4], NULL);
    size_t length = 0;
    g_autofree guchar *bytes =
        g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &length);
    g_autofree char *plain = g_strndup((char *)bytes, length);
    const char *colon = plain ? strchr(plain, ':') : NULL;
    if (!colon || !g_str_is_ascii(plain))
        return false;
    *last = (place){ g_ascii_strtoll(plain + 1, NULL, 10), g_strdup(colon + 1) };
    /* The decoders above pass over what they do not understand. */
    g_autofree char *rewritten = write_cursor(order, last);
    return strcmp(rewritten, cursor) == 0;
}

static void search_past(dw_search *search, const dw_order *order, const place *last)
{
    char past = order->is_descending ? '<' : '>';
    int id = dw_search_bind(search, dw_integer(last->id));
    if (!order->key) {
        dw_search_where(search, "%s %c $%d", order->id, past, id);
        return;
    }
    dw_value key =
        order->key_is_text ? dw_text(last->key) : dw_integer(g_ascii_strtoll(last->key, NULL, 10));
    dw_search_where(search, "(%s, %s) %c ($%d, $%d)", order->key, order->id, past,
                    dw_search_bind(search, key), id);
}

static bool add_place(const dw_value *row, void *places)
{
    char *key = row[1].type == DW_SQL_INTEGER ? g_strdup_printf("%" PRId64, row[1].integer)
                                              : g_strdup(row[1].data ? row[1].data : "");
    g_array_append_vals(places, &(place){ row[0].integer, key }, 1);
    return true;
}

/* Sorting costs a row twice as much as reading it. A page of an evenly spread sample ends no
 * earlier than the real page, so rows beyond that end are dropped before the sort. */
static dw_status search_up_to_sample(dw_search *search, const dw_order *order, int limit,
                                     dw_error *err)
{
    int64_t span = 0, end = 0;
    DW_TRY(dw_sql_integer(
        search->reader,
        DW_PLAIN_SQL("SELECT (SELECT max(id) FROM job) - (SELECT min(id) FROM job)"), &span, err));
    if (span < SAMPLED_SPAN_MIN)
        return DW_OK;
    g_autofree char *tail = g_strdup_printf(
        "AND %s IN (WITH RECURSIVE sample (id, number) AS (SELECT min(id), 1 FROM job"
        " UNION ALL SELECT id + %" PRId64 ", number + 1 FROM sample WHERE number < %d)"
        " SELECT id FROM sample) ORDER BY 1 LIMIT 1 OFFSET %d",
        order->id, span / SAMPLE_SIZE, SAMPLE_SIZE, limit - 1);
    DW_TRY(dw_sql_integer(search->reader, dw_search_select(search, order->key, tail), &end, err));
    if (end == 0 || end == INT64_MAX)
        return DW_OK;
    /* It goes first, so that most rows need no other test. */
    g_autofree char *first = g_strdup_printf("%s <= %" PRId64 " AND ", order->key_floor, end);
    g_string_insert(search->where, strlen(" WHERE "), first);
    return DW_OK;
}

/* Selects only places, so that a sort moves no whole rows. */
static dw_status find_places(dw_search *search, const dw_order *order, int limit, GArray *places,
                             dw_error *err)
{
    const char *way = order->is_descending ? "DESC" : "ASC";
    g_autofree char *columns =
        g_strdup_printf("%s, %s", order->id, order->key ? order->key : "NULL");
    g_autofree char *tail = order->key
                                ? g_strdup_printf("ORDER BY 2 %s, 1 %s LIMIT %d", way, way, limit)
                                : g_strdup_printf("ORDER BY 1 %s LIMIT %d", way, limit);
    return dw_sql_each(search->reader, dw_search_select(search, columns, tail), add_place, places,
                       err);
}

static dw_status show_items(const GArray *places, guint count, dw_page_items items, guint *shown,
                            dw_error *err)
{
    g_autoptr(GArray) group = g_array_new(false, false, sizeof(int64_t));
    for (bool wants_more = true; wants_more && *shown < count; ++*shown) {
        if (*shown % GROUP_SIZE == 0) {
            g_array_set_size(group, 0);
            for (guint i = *shown; i < MIN(count, *shown + GROUP_SIZE); i++)
                g_array_append_val(group, g_array_index(places, place, i).id);
            DW_TRY(items.begin_group(group, items.context, err));
        }
        DW_TRY(
            items.show(g_array_index(places, place, *shown).id, items.context, &wants_more, err));
    }
    return DW_OK;
}

static dw_status count_items(dw_search *search, int64_t *total, dw_error *err)
{
    dw_statement count = dw_search_select(search, "1", "LIMIT " G_STRINGIFY(DW_TOTAL_MAX));
    g_autofree char *sql = g_strdup_printf("SELECT count(*) FROM (%s) AS few", count.sql);
    count.sql = sql;
    return dw_sql_integer(search->reader, count, total, err);
}

dw_status dw_search_page(dw_search *search, const dw_order *order, dw_page *page,
                         dw_page_items items, dw_error *err)
{
    g_assert(page->limit > 0);
    page->next = NULL;
    /* A first page counts as it goes, unless it passes over rows. That spares it a second scan. */
    bool counts_places = page->wants_total && !page->cursor && !order->key_floor;
    if (page->wants_total && !counts_places)
        DW_TRY(count_items(search, &page->total, err));
    g_auto(place) last = { 0 };
    if (page->cursor) {
        if (!read_cursor(order, page->cursor, &last))
            return dw_fail_at(err, "/cursor",
                              "the cursor is not from this list; pass the `next` of the page "
                              "before as it is, with the same `sort`");
        search_past(search, order, &last);
    }
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(place));
    g_array_set_clear_func(places, place_clear);
    if (order->key_floor)
        DW_TRY(search_up_to_sample(search, order, page->limit + 1, err));
    DW_TRY(find_places(search, order, counts_places ? DW_TOTAL_MAX : page->limit + 1, places, err));
    if (counts_places)
        page->total = places->len;

    guint shown = 0;
    DW_TRY(show_items(places, MIN(places->len, (guint)page->limit), items, &shown, err));
    if (shown < places->len)
        page->next = write_cursor(order, &g_array_index(places, place, shown - 1));
    return DW_OK;
}
