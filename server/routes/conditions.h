/* ETags, If-Match and If-None-Match, for what has no version number. A tag is a digest of the
 * thing's settings as text. */
#pragma once

#include "server/http/request.h"

/* The If-Match header without its quotes, or NULL. The caller frees it. */
char *dw_read_wanted_tag(const dw_request *request);

void dw_reply_tag(dw_request *request, const char *settings);

/* DW_STALE unless the request's conditions hold for `stored`, which is NULL if there is no such
 * thing. A write of what is already stored always passes, so it can be repeated after a lost reply.
 */
DW_CHECKED dw_status dw_check_conditions(const dw_request *request, const char *noun,
                                         const char *stored, const char *written, dw_error *err);
