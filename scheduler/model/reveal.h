/* An action with the values of its secrets in place, for one attempt. */
#pragma once

#include "scheduler/model/secret.h"
#include "scheduler/model/spec.h"

typedef struct {
    dw_action action;        /* It borrows from the action that it was made from. */
    GBytes *signing_keys[3]; /* The current one first; ends in NULL. */
    char **masked;           /* What the attempt's output must not show. */
    GPtrArray *allocations;
} dw_revealed;

/* `secrets` are dw_secret by name; nothing of them is borrowed. No message shows a value. */

/* DW_UNAVAILABLE if one that the action names is missing, or this server's key does not open it. */
DW_CHECKED dw_status dw_check_secrets_exist(const dw_action *action, GTree *secrets, dw_error *err);

/* For the step of that number. It fails as above, and is DW_FORBIDDEN if a secret does not fit its
 * place, or may not go where the request does. The secrets of earlier steps are masked too, since
 * they may be in what those have handed on. */
DW_CHECKED dw_status dw_reveal(const dw_spec *spec, int step, GTree *secrets, int64_t now_ms,
                               dw_revealed **revealed, dw_error *err);
void dw_revealed_free(dw_revealed *revealed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_revealed, dw_revealed_free)

/* For a command that another machine runs, which is told what to mask: keeps only what that learns
 * anyway, from the variables or the input. `input` may be NULL. */
void dw_mask_only_what_is_given(dw_revealed *revealed, GBytes *input);

/* Whether the bytes hold the secret or a part of it, in any form that is masked. A value of under 8
 * bytes does not count, since ordinary data holds one by chance. */
bool dw_repeats_secret(GBytes *bytes, const dw_secret *secret);

/* The rest is for an action type's `reveal`. */

typedef struct {
    dw_revealed *revealed;
    GTree *secrets; /* It has each secret that the action names. */
    int64_t now_ms;
    GPtrArray *masked;
} dw_revealing;

/* Gives the memory to the revealed action, which frees it. */
void *dw_revealing_own(const dw_revealing *work, void *memory);
/* Masks the value, and returns it without the line end that a file or `echo` leaves. */
const char *dw_revealing_take(const dw_revealing *work, const char *value);
/* Also masks a part that a receiver may repeat alone, such as a token without its "Bearer". */
void dw_revealing_mask_part(const dw_revealing *work, const char *part);
