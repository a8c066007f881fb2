#include "server/credentials/token.h"

#include "server/credentials/short_file.h"

#include <sodium.h>

#define EXPOSED_LENGTH_MIN 16
#define TOKEN_LENGTH_MAX 1024
#define BOM "\xEF\xBB\xBF"

static dw_status check_token(const char *text, const char *source, dw_error *err)
{
    if (!*text)
        return dw_fail(err, DW_INVALID, "%s is empty; put a token in it, or remove it", source);
    if (strlen(text) > TOKEN_LENGTH_MAX)
        return dw_fail(err, DW_INVALID, "%s is too long; a token has at most %d characters", source,
                       TOKEN_LENGTH_MAX);
    for (const char *c = text; *c; c++) {
        if (g_ascii_isspace(*c))
            return dw_fail(err, DW_INVALID,
                           "%s has more than one word or line; leave only the token", source);
        if (!g_ascii_isgraph(*c))
            return dw_fail(err, DW_INVALID,
                           "%s has a character that a header cannot carry; use only ASCII letters, "
                           "digits and punctuation",
                           source);
    }
    return DW_OK;
}

dw_status dw_token_tidy(const char *text, size_t length, const char *source, char **token,
                        dw_error *err)
{
    if (memchr(text, '\0', length))
        return dw_fail(err, DW_INVALID, "%s is UTF-16 or binary; save it as UTF-8", source);
    g_autofree char *copy = g_strndup(text, length);
    g_autofree char *bare = g_strdup(copy + (g_str_has_prefix(copy, BOM) ? strlen(BOM) : 0));
    DW_TRY(check_token(g_strstrip(bare), source, err));
    *token = g_steal_pointer(&bare);
    return DW_OK;
}

dw_status dw_token_parse(const char *text, size_t length, const char *source, dw_token *token,
                         dw_error *err)
{
    g_autofree char *bare = NULL;
    DW_TRY(dw_token_tidy(text, length, source, &bare, err));
    g_autofree char *copy = g_strndup(text, length);
    token->hash = dw_hash_token(bare);
    token->length = strlen(bare);
    token->is_plain =
        strlen(bare) + strspn(copy + strlen(bare), "\n") == length && g_str_has_prefix(copy, bare);
    return DW_OK;
}

static dw_status read_file(const char *path, const char *source, dw_short_file *file, dw_error *err)
{
    int failure = dw_short_file_read(path, file);
    if (failure)
        return dw_fail(err, DW_FAILED, "cannot read %s: %s; check --token-file", source,
                       g_strerror(failure));
    if (file->is_too_long)
        return dw_fail(err, DW_INVALID, "%s is too long; it should hold only a token", source);
    return DW_OK;
}

dw_status dw_token_read(const char *path, dw_token *token, dw_error *err)
{
    g_autofree char *source = g_strconcat("the token file ", path, NULL);
    dw_short_file file = { 0 };
    DW_TRY(read_file(path, source, &file, err));
    return dw_token_parse(file.text, file.length, source, token, err);
}

dw_status dw_token_read_text(const char *path, char **token, dw_error *err)
{
    g_autofree char *source = g_strconcat("the token file ", path, NULL);
    dw_short_file file = { 0 };
    DW_TRY(read_file(path, source, &file, err));
    return dw_token_tidy(file.text, file.length, source, token, err);
}

dw_status dw_token_check_strength(const dw_token *token, const char *host, dw_error *err)
{
    bool is_loopback = g_str_has_prefix(host, "127.") || g_str_has_prefix(host, "::ffff:127.") ||
                       g_str_equal(host, "::1");
    if (is_loopback || token->length >= EXPOSED_LENGTH_MIN)
        return DW_OK;
    return dw_fail(err, DW_INVALID,
                   "the admin token is too short for a server that listens on %s; give it %d "
                   "characters or more, as from `openssl rand -hex 24`, or --listen on 127.0.0.1",
                   host, EXPOSED_LENGTH_MIN);
}

dw_status dw_token_make_file(const char *path, dw_error *err)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return DW_OK;
    g_autofree char *token = dw_make_token();
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    g_autoptr(GError) failure = NULL;
    GFileSetContentsFlags safely = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (!g_file_set_contents_full(path, line, -1, safely, 0600, &failure))
        return dw_fail(err, DW_FAILED, "cannot make the token file: %s", failure->message);
    return DW_OK;
}

bool dw_token_matches(const dw_token *token, const char *offered)
{
    return sodium_memcmp(token->hash.hex, dw_hash_token(offered).hex, sizeof token->hash.hex) == 0;
}
