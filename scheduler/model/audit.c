#include "scheduler/model/audit.h"

#include "scheduler/model/json/write.h"

void dw_audit_entry_free(dw_audit_entry *entry)
{
    g_free(entry->token);
    g_free(entry->action);
    g_free(entry->target);
    g_free(entry->detail);
    g_free(entry);
}

void dw_view_audit_entry(GString *out, const char *name, const dw_audit_entry *entry)
{
    dw_json_open_object(out, name);
    dw_json_instant(out, "at", entry->at_ms);
    dw_json_string(out, "token", entry->token);
    dw_json_string(out, "action", entry->action);
    dw_json_string(out, "target", entry->target);
    dw_json_string(out, "detail", entry->detail);
    dw_json_close_object(out);
}
