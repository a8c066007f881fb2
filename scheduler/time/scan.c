#include "scheduler/time/scan.h"

bool dw_scan_word(const char **cursor, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(*cursor, word, length) != 0)
        return false;
    *cursor += length;
    return true;
}

size_t dw_scan_letters(const char **cursor)
{
    const char *start = *cursor;
    while (g_ascii_isalpha(**cursor))
        (*cursor)++;
    return (size_t)(*cursor - start);
}

void dw_scan_space(const char **cursor)
{
    while (g_ascii_isspace(**cursor))
        (*cursor)++;
}

bool dw_scan_end(const char **cursor)
{
    dw_scan_space(cursor);
    return **cursor == '\0';
}

bool dw_scan_number(const char **cursor, int64_t *number)
{
    const char *start = *cursor;
    for (*number = 0; g_ascii_isdigit(**cursor); (*cursor)++)
        *number = MIN(*number * 10 + (**cursor - '0'), DW_HUGE_NUMBER);
    return *cursor > start;
}

bool dw_scan_digits(const char **cursor, int count, int *number)
{
    for (*number = 0; count > 0 && g_ascii_isdigit(**cursor); count--, (*cursor)++)
        *number = *number * 10 + (**cursor - '0');
    return count == 0;
}

bool dw_scan_fraction(const char **cursor, int64_t *billionths)
{
    const char *start = *cursor;
    *billionths = 0;
    for (int64_t worth = 100000000; g_ascii_isdigit(**cursor); worth /= 10, (*cursor)++)
        *billionths += (**cursor - '0') * worth;
    return *cursor > start;
}

bool dw_scan_date(const char **cursor, dw_date *date)
{
    return dw_scan_digits(cursor, 4, &date->year) && dw_scan_char(cursor, '-') &&
           dw_scan_digits(cursor, 2, &date->month) && dw_scan_char(cursor, '-') &&
           dw_scan_digits(cursor, 2, &date->day);
}
