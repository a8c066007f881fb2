#include "scheduler/executor/mask.h"

#include <string.h>

/* A Knuth-Morris-Pratt search. */
typedef struct {
    const uint8_t *text;
    size_t length;
    size_t matched;    /* The stream ends in so many bytes of the text. */
    uint32_t *borders; /* For each count matched, what is still matched if the next byte differs. */
} search;

struct dw_masker {
    GArray *searches;
    GByteArray *held;    /* Not given out yet. */
    GByteArray *covered; /* For each of those bytes, whether a copy covers it. */
    GByteArray *out;
    bool is_masking; /* The last byte given out was covered. */
};

static size_t extend(const search *secret, size_t matched, uint8_t byte)
{
    while (matched > 0 && (matched == secret->length || secret->text[matched] != byte))
        matched = secret->borders[matched];
    return matched + (secret->text[matched] == byte);
}

static search prepare(const char *text)
{
    search secret = { .text = (const uint8_t *)text, .length = strlen(text) };
    g_assert(secret.length > 0);
    secret.borders = g_new0(uint32_t, secret.length + 1);
    for (size_t i = 1; i < secret.length; i++)
        secret.borders[i + 1] = extend(&secret, secret.borders[i], secret.text[i]);
    return secret;
}

static void clear_search(void *secret)
{
    g_free(((search *)secret)->borders);
}

dw_masker *dw_masker_new(const char *const *secrets)
{
    if (!secrets)
        return NULL;
    dw_masker *masker = g_new(dw_masker, 1);
    *masker = (dw_masker){ .searches = g_array_new(false, false, sizeof(search)),
                           .held = g_byte_array_sized_new(1),
                           .covered = g_byte_array_sized_new(1),
                           .out = g_byte_array_sized_new(1) };
    g_array_set_clear_func(masker->searches, clear_search);
    for (; *secrets; secrets++) {
        search secret = prepare(*secrets);
        g_array_append_val(masker->searches, secret);
    }
    return masker;
}

void dw_masker_free(dw_masker *masker)
{
    if (!masker)
        return;
    g_array_unref(masker->searches);
    g_byte_array_unref(masker->held);
    g_byte_array_unref(masker->covered);
    g_byte_array_unref(masker->out);
    g_free(masker);
}

/* Searches the held bytes from `start` on, and gives how many of the last could begin a copy. */
static size_t cover_copies(const dw_masker *masker, search *secret, size_t start)
{
    size_t covered_until = 0;
    for (size_t end = start + 1; end <= masker->held->len; end++) {
        secret->matched = extend(secret, secret->matched, masker->held->data[end - 1]);
        if (secret->matched < secret->length)
            continue;
        size_t from = MAX(end - secret->length, covered_until);
        memset(masker->covered->data + from, true, end - from);
        covered_until = end;
        secret->matched = secret->borders[secret->length];
    }
    return secret->matched;
}

static dw_masked give_out(dw_masker *masker, size_t count)
{
    const uint8_t *covered = masker->covered->data;
    g_byte_array_set_size(masker->out, 0);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const uint8_t *change = memchr(covered + start, !covered[start], count - start);
        end = change ? (size_t)(change - covered) : count;
        if (!covered[start])
            g_byte_array_append(masker->out, masker->held->data + start, end - start);
        else if (!masker->is_masking)
            g_byte_array_append(masker->out, (const uint8_t *)DW_MASK, strlen(DW_MASK));
        masker->is_masking = covered[start];
    }
    g_byte_array_remove_range(masker->held, 0, count);
    g_byte_array_remove_range(masker->covered, 0, count);
    return (dw_masked){ masker->out->data, masker->out->len };
}

dw_masked dw_masker_pass(dw_masker *masker, const void *bytes, size_t length)
{
    if (!masker)
        return (dw_masked){ bytes, length };
    size_t start = masker->held->len;
    g_byte_array_append(masker->held, bytes, length);
    g_byte_array_set_size(masker->covered, masker->held->len);
    memset(masker->covered->data + start, false, length);
    size_t doubtful = 0;
    for (guint i = 0; i < masker->searches->len; i++) {
        size_t begun = cover_copies(masker, &g_array_index(masker->searches, search, i), start);
        doubtful = MAX(doubtful, begun);
    }
    return give_out(masker, masker->held->len - doubtful);
}

dw_masked dw_masker_end(dw_masker *masker, bool was_cut_off)
{
    if (!masker)
        return (dw_masked){ 0 };
    if (was_cut_off)
        memset(masker->covered->data, true, masker->covered->len);
    return give_out(masker, masker->held->len);
}

static void append(GString *text, dw_masked piece)
{
    g_string_append_len(text, (const char *)piece.bytes, (gssize)piece.length);
}

char *dw_mask_text(const char *const *secrets, const char *text)
{
    g_autoptr(dw_masker) masker = dw_masker_new(secrets);
    GString *masked = g_string_new(NULL);
    append(masked, dw_masker_pass(masker, text, strlen(text)));
    append(masked, dw_masker_end(masker, false));
    return g_string_free(masked, false);
}
