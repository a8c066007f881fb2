/* Numbers are written by hand, as each job that is read back gets a summary and printf is slow. */
#include "scheduler/time/english.h"

static void say_digits(GString *text, int number, int least_width)
{
    char digits[12];
    char *start = digits + sizeof digits;
    for (int width = 0; width < least_width || number > 0; width++, number /= 10)
        *--start = (char)('0' + number % 10);
    g_string_append_len(text, start, digits + sizeof digits - start);
}

void dw_say_number(GString *text, int number)
{
    say_digits(text, number, 1);
}

void dw_say_ordinal(GString *text, int number)
{
    static const char *const endings[] = { "th", "st", "nd", "rd" };
    bool is_regular = number % 10 > 3 || number / 10 % 10 == 1;
    dw_say_number(text, number);
    g_string_append(text, endings[is_regular ? 0 : number % 10]);
}

void dw_say_separator(GString *text, int index, int count)
{
    if (index > 0)
        g_string_append(text, index == count - 1 ? " and " : ", ");
}

void dw_say_clock(GString *text, dw_time_of_day time, bool with_seconds)
{
    say_digits(text, time.hour, 2);
    say_digits(g_string_append_c(text, ':'), time.minute, 2);
    if (with_seconds)
        say_digits(g_string_append_c(text, ':'), time.second, 2);
}

void dw_say_time(GString *text, dw_time_of_day time)
{
    dw_say_clock(text, time, time.second > 0 || time.millisecond > 0);
    if (time.millisecond > 0)
        say_digits(g_string_append_c(text, '.'), time.millisecond, 3);
}

void dw_say_day(GString *text, int64_t day)
{
    dw_date date = dw_date_of_day(day);
    dw_say_number(text, date.day);
    g_string_append(g_string_append_c(text, ' '), dw_month_names[date.month - 1]);
    dw_say_number(g_string_append_c(text, ' '), date.year);
}

void dw_say_wall(GString *text, int64_t wall_ms)
{
    dw_say_time(text, dw_time_of_wall(wall_ms));
    dw_say_day(g_string_append(text, " on "), dw_day_of_wall(wall_ms));
}
