/* An action with the values of its secrets in place, for one attempt. */
#pragma once

#include "scheduler/model/action.h"
#include "scheduler/model/secret.h"

typedef struct {
    dw_action action;        /* It borrows from the action that it was made from. */
    GBytes *signing_keys[3]; /* The current one first; ends in NULL. */
    char **masked;           /* What the attempt's output must not show. */
    GPtrArray *allocations;
} dw_revealed;

/* `secrets` are dw_secret by name; nothing of them is borrowed. DW_FORBIDDEN if one is missing,
 * does not fit its place, or may not go where the request does. DW_UNAVAILABLE if this server's key
 * does not open one. The message shows no part of a value. */
DW_CHECKED dw_status dw_reveal(const dw_action *action, GTree *secrets, int64_t now_ms,
                               dw_revealed **revealed, dw_error *err);
void dw_revealed_free(dw_revealed *revealed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_revealed, dw_revealed_free)
