/* A cursor over text, for the parsers of this room. Each function moves it past what it reads. */
#pragma once

#include "scheduler/time/calendar.h"

#include <glib.h>

#define DW_BLANKS " \t"

/* What dw_scan_number gives for any longer number. */
#define DW_HUGE_NUMBER INT64_C(1000000000000000)

/* Takes the character, which is a capital if it is a letter, in either case. */
static inline bool dw_scan_char(const char **cursor, char wanted)
{
    char found = **cursor;
    bool matches = (g_ascii_islower(found) ? found - 'a' + 'A' : found) == wanted;
    *cursor += matches;
    return matches;
}

/* Takes the word in any letter case. */
bool dw_scan_word(const char **cursor, const char *word);

/* Takes a run of letters, and gives its length. */
size_t dw_scan_letters(const char **cursor);

void dw_scan_space(const char **cursor);

/* Whether nothing but white space is left. */
bool dw_scan_end(const char **cursor);

/* Takes a run of digits; false if there is none. */
bool dw_scan_number(const char **cursor, int64_t *number);

/* Takes exactly `count` digits. */
bool dw_scan_digits(const char **cursor, int count, int *number);

/* Takes the digits after a decimal point, and gives them in billionths. */
bool dw_scan_fraction(const char **cursor, int64_t *billionths);

/* Takes `2027-12-25`, whether or not there is such a date. */
bool dw_scan_date(const char **cursor, dw_date *date);
