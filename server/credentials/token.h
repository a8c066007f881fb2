/* The admin token, which requests are compared with by its hash. */
#pragma once

#include "scheduler/model/grant.h"

typedef struct {
    dw_token_hash hash;
    size_t length;
    bool is_plain; /* Its text held nothing else but line feeds at the end, so `cat` can give it. */
} dw_token;

/* Reads text as people save it: a BOM, blank lines and white space around the token are dropped.
 * Messages call the text by `source`, and never show it. The caller frees the token. */
DW_CHECKED dw_status dw_token_tidy(const char *text, size_t length, const char *source,
                                   char **token, dw_error *err);
/* The same, to compare with. */
DW_CHECKED dw_status dw_token_parse(const char *text, size_t length, const char *source,
                                    dw_token *token, dw_error *err);

DW_CHECKED dw_status dw_token_read(const char *path, dw_token *token, dw_error *err);
/* The same, to send. The caller frees it. */
DW_CHECKED dw_status dw_token_read_text(const char *path, char **token, dw_error *err);

/* Refuses a token that could be guessed, unless only this machine can try. `host` is the numeric
 * address that the server listens on. */
DW_CHECKED dw_status dw_token_check_strength(const dw_token *token, const char *host,
                                             dw_error *err);

/* Unless the file exists, writes a random token there, durably and for its owner alone. */
DW_CHECKED dw_status dw_token_make_file(const char *path, dw_error *err);

/* The time that it takes says nothing about the token. */
bool dw_token_matches(const dw_token *token, const char *offered);
