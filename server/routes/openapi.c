#include "server/openapi/document.h"
#include "server/routes/handlers.h"
#include "server/routes/table.h"

/* The text is kept, since anyone may ask for it. Only the HTTP thread comes here. */
dw_status dw_route_openapi(dw_request *request, dw_error *err)
{
    static char *text;
    if (!text) {
        json_auto_t *document = NULL;
        DW_TRY(dw_openapi_document(dw_route_table(), &document, err));
        text = json_dumps(document, JSON_INDENT(2));
    }
    g_string_append(dw_reply_json(&request->reply, 200), text);
    return DW_OK;
}

dw_status dw_route_set_schema(dw_request *request, dw_error *err G_GNUC_UNUSED)
{
    static char *text;
    if (!text) {
        json_auto_t *schema = dw_set_schema();
        text = json_dumps(schema, JSON_INDENT(2));
    }
    g_string_append(dw_reply_json(&request->reply, 200), text);
    return DW_OK;
}
