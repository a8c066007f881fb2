#include "scheduler/keeper/masking.h"

#include "scheduler/base/mask/parts.h"

#define ERROR_LENGTH_MAX 2000

dw_masker *dw_masker_for(const dw_launch *launch, const GArray *own_needles, const char *login_url)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *secret = launch->masked; secret && *secret; secret++)
        dw_list_with_parts(*secret, secrets);
    dw_list_url_login(login_url, secrets);
    g_ptr_array_add(secrets, NULL);
    return dw_masker_new(own_needles, (const char *const *)secrets->pdata);
}

/* It is masked first, or a cut could leave part of a secret. */
void dw_make_error_safe(dw_result *result, dw_masker *masker)
{
    g_autofree char *masked = dw_mask_text(masker, result->error);
    g_free(result->error);
    result->error = g_utf8_make_valid(masked, (gssize)strnlen(masked, ERROR_LENGTH_MAX));
}
