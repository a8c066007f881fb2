#include "server/http/params.h"
#include "server/routes/handlers.h"
#include "server/routes/list.h"

static bool add_entry(const dw_audit_entry *entry, void *context)
{
    dw_request *request = context;
    dw_view_audit_entry(request->reply.body, NULL, entry);
    return dw_list_has_room(request);
}

static dw_status read_entries(dw_request *request, dw_error *err)
{
    dw_audit_filter filter = { .token = dw_param_id(request, "token"),
                               .action = dw_param(request, "action"),
                               .target = dw_param_id(request, "target"),
                               .text = dw_param(request, "q") };
    dw_page page;
    DW_TRY(dw_list_read_page(request, &page, err));
    dw_list_open(request);
    DW_TRY(dw_query_audit(request->services->query, &filter, &page, add_entry, request, err));
    dw_list_close(request, &page);
    return DW_OK;
}

dw_status dw_route_audit(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    return dw_then_list(request, read_entries);
}
