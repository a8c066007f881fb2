#include "server/tls.h"

#include <string.h>

static dw_status read_pem(const char *flag, const char *path, const char *label, char **text,
                          dw_error *err)
{
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, text, NULL, &failure))
        return dw_fail(err, DW_FAILED, "%s: %s", flag, failure->message);
    g_autofree char *line_end = g_strconcat(label, "-----", NULL);
    if (!strstr(*text, line_end))
        return dw_fail(err, DW_INVALID, "%s: %s holds no %s in PEM form", flag, path, label);
    return DW_OK;
}

dw_status dw_tls_read(const char *certificate_path, const char *key_path, dw_tls *tls,
                      dw_error *err)
{
    if (!certificate_path && !key_path)
        return DW_OK;
    if (!certificate_path || !key_path)
        return dw_fail(err, DW_INVALID, "give both --tls-cert and --tls-key, or neither");
    DW_TRY(read_pem("--tls-cert", certificate_path, "CERTIFICATE", &tls->certificate, err));
    DW_TRY(read_pem("--tls-key", key_path, "PRIVATE KEY", &tls->key, err));
    if (strstr(tls->key, " ENCRYPTED ") || strstr(tls->key, ",ENCRYPTED"))
        return dw_fail(err, DW_INVALID,
                       "--tls-key: %s has a passphrase; write a copy without it, with `openssl "
                       "pkey`",
                       key_path);
    return DW_OK;
}

void dw_tls_clear(dw_tls *tls)
{
    g_free(tls->certificate);
    g_free(tls->key);
}
