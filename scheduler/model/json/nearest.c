#include "scheduler/model/json/nearest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Longer names are compared by their starts. */
#define COMPARED_MAX 40
#define LISTED_MAX 40

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* How many letters have to be added, dropped, changed or swapped. Letter case is free. */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t slips[COMPARED_MAX + 1][COMPARED_MAX + 1];
    for (size_t j = 0; j <= b_length; j++)
        slips[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        slips[i][0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t least = slips[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            least = MIN(least, MIN(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    return slips[a_length][b_length];
}

const char *dw_nearest_name(const char *typed, const char *const *names)
{
    const char *nearest = NULL;
    size_t fewest = G_MAXSIZE;
    size_t typed_length = strnlen(typed, COMPARED_MAX);
    for (; *names; names++) {
        size_t length = strnlen(*names, COMPARED_MAX);
        size_t slips = count_slips(typed, typed_length, *names, length);
        size_t shorter = MIN(typed_length, length);
        bool starts_alike = shorter >= 4 && g_ascii_strncasecmp(typed, *names, shorter) == 0;
        bool is_near = slips <= (MAX(typed_length, length) + 2) / 3 && slips < shorter;
        if ((is_near || starts_alike) && slips < fewest) {
            nearest = *names;
            fewest = slips;
        }
    }
    return nearest;
}

char *dw_unknown_name_message(const char *noun, const char *typed, const char *const *names)
{
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "unknown %s \"%.64s\"", noun, typed);
    const char *nearest = dw_nearest_name(typed, names);
    if (nearest)
        g_string_append_printf(message, "; did you mean \"%s\"?", nearest);
    else if (!names[0])
        g_string_append(message, "; there are none here");
    for (size_t i = 0; !nearest && names[i] && i <= LISTED_MAX; i++) {
        g_string_append(message, i == 0 ? "; use one of " : ", ");
        g_string_append(message, i < LISTED_MAX ? names[i] : "...");
    }
    return g_utf8_make_valid(message->str, -1);
}
