/* What an attempt's output and its error must not show. */
#pragma once

#include "scheduler/base/mask/mask.h"
#include "scheduler/runner.h"

/* For `own_needles` and the launch's secrets, and the login of a URL, which may be NULL. The caller
 * frees it. */
dw_masker *dw_masker_for(const dw_launch *launch, const GArray *own_needles, const char *login_url);

/* Masks the result's error, which may quote anything, and makes it short and valid. The masker has
 * to be new. */
void dw_make_error_safe(dw_result *result, dw_masker *masker);
