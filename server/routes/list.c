#include "server/routes/list.h"

#include "scheduler/model/json/write.h"
#include "server/http/params.h"

#define LIMIT_USUAL 100
#define LIMIT_MAX 1000
#define PAGE_SIZE_MAX (4 * DW_MIB)

dw_status dw_list_read_page(const dw_request *request, dw_page *page, dw_error *err)
{
    *page = (dw_page){ .limit = LIMIT_USUAL, .cursor = dw_param(request, "cursor") };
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
    dw_json_close_object(out);
    g_clear_pointer(&page->next, g_free);
}
