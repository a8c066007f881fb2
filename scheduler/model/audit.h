/* An entry of the audit log: which token changed what, and when. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t id; /* Rises with each entry. */
    int64_t at_ms;
    char *token, *action;
    char *target, *detail; /* Each may be NULL. */
} dw_audit_entry;

void dw_audit_entry_free(dw_audit_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_audit_entry, dw_audit_entry_free)

void dw_view_audit_entry(GString *out, const char *name, const dw_audit_entry *entry);
