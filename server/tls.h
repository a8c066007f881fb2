/* The certificate and key of --tls-cert and --tls-key. */
#pragma once

#include "scheduler/base/error.h"

/* PEM text. Both are NULL for plain HTTP. */
typedef struct {
    char *certificate, *key;
} dw_tls;

/* Either path may be NULL, but not one alone. The caller clears `tls` whatever the status. */
DW_CHECKED dw_status dw_tls_read(const char *certificate_path, const char *key_path, dw_tls *tls,
                                 dw_error *err);
void dw_tls_clear(dw_tls *tls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_tls, dw_tls_clear)
