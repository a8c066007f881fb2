#include "server/routes/list.h"

#include "scheduler/model/json/write.h"
#include "server/http/params.h"

#include <sodium.h>

#define LIMIT_USUAL 100
#define LIMIT_MAX 1000
#define PAGE_SIZE_MAX (4 * DW_MIB)

dw_status dw_list_read_page(dw_request *request, dw_page *page, dw_error *err)
{
    *page = (dw_page){ .limit = LIMIT_USUAL,
                       .cursor = dw_param(request, "cursor"),
                       .patience = dw_request_patience(request) };
    DW_TRY(dw_param_bool(request, "total", &page->wants_total, err));
    return dw_param_int(request, "limit", 1, LIMIT_MAX, &page->limit, err);
}

void dw_list_open(dw_request *request)
{
    GString *out = dw_reply_json(&request->reply, 200);
    dw_json_open_object(out, NULL);
    dw_json_open_array(out, "items");
}

bool dw_list_has_room(const dw_request *request)
{
    return request->reply.body->len < PAGE_SIZE_MAX;
}

void dw_list_close(dw_request *request, dw_page *page)
{
    GString *out = request->reply.body;
    dw_json_close_array(out);
    dw_json_string(out, "next", page->next);
    if (page->wants_total)
        dw_json_int(out, "total", page->total);
    dw_json_close_object(out);
    g_clear_pointer(&page->next, g_free);
}

dw_status dw_named_list_open(dw_request *request, dw_named_list *list, dw_error *err)
{
    *list = (dw_named_list){ .request = request };
    DW_TRY(dw_list_read_page(request, &list->page, err));
    const char *cursor = list->page.cursor;
    if (cursor && cursor[strspn(cursor, "0123456789abcdef")])
        return dw_fail(err, DW_INVALID, "cursor: must be the `next` of the page before");
    dw_list_open(request);
    return DW_OK;
}

/* A cursor is a name in hex, which is URL-safe and sorts as the name does. */
bool dw_named_list_takes(dw_named_list *list, const char *name)
{
    char cursor[sizeof list->last_cursor];
    sodium_bin2hex(cursor, sizeof cursor, (const unsigned char *)name, strlen(name));
    if (g_strcmp0(cursor, list->page.cursor) <= 0)
        return false;
    list->has_more = list->count == list->page.limit || !dw_list_has_room(list->request);
    if (list->has_more)
        return false;
    g_strlcpy(list->last_cursor, cursor, sizeof cursor);
    list->count++;
    return true;
}

void dw_named_list_close(dw_named_list *list)
{
    list->page.next = list->has_more ? g_strdup(list->last_cursor) : NULL;
    dw_list_close(list->request, &list->page);
}
