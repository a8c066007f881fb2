/* The sentence is made from the values that match, not from how they were written, so two
 * expressions that mean the same read the same. */
#include "scheduler/time/cron_english.h"

#include "scheduler/time/cron_match.h"
#include "scheduler/time/cron_values.h"
#include "scheduler/time/english.h"

enum {
    MOST_LISTED_TIMES = 6,
    MOST_WINDOWS = 3
};

#define WEEKEND (DW_BIT(DW_SATURDAY) | DW_BIT(DW_SUNDAY))
#define WORKDAYS (DW_BITS_BELOW(7) & ~WEEKEND)
#define ODD_DAYS UINT64_C(0x55555555)
#define EVEN_DAYS UINT64_C(0x2aaaaaaa)

typedef struct {
    dw_values seconds;
    dw_values minutes;
    dw_values hours;
} day_times;

static day_times times_of(const dw_cron *cron)
{
    return (day_times){ dw_values_of(cron, DW_CRON_SECOND), dw_values_of(cron, DW_CRON_MINUTE),
                        dw_values_of(cron, DW_CRON_HOUR) };
}

static bool is_full(const dw_values *list)
{
    return list->count == list->cycle;
}

static int last_of(const dw_values *list)
{
    return list->values[list->count - 1];
}

static bool is_once_an_hour(const day_times *times)
{
    return times->minutes.count == 1 && times->seconds.count == 1;
}

/* "every minute", "every 15 minutes" */
static void say_every(GString *text, int step, const char *unit)
{
    if (step == 1)
        g_string_append(g_string_append(text, "every "), unit);
    else
        g_string_append_printf(text, "every %d %ss", step, unit);
}

/* "minute 5", "minutes 5 and 35" */
static void say_numbered(GString *text, const char *unit, const dw_values *list)
{
    g_string_append(g_string_append(text, unit), list->count == 1 ? " " : "s ");
    dw_say_values(text, list, dw_say_number);
}

static void say_window(GString *text, const day_times *times, int first_hour, int last_hour)
{
    dw_time_of_day first = { first_hour, times->minutes.values[0], times->seconds.values[0], 0 };
    dw_time_of_day last = { last_hour, last_of(&times->minutes), last_of(&times->seconds), 0 };
    dw_say_clock(g_string_append(text, "from "), first, last.second > 0);
    dw_say_clock(g_string_append(text, " to "), last, last.second > 0);
}

/* How many runs of hours there are; 0 if they are too many or too thin to read well as windows. */
static int count_windows(const day_times *times)
{
    int count = 0;
    for (int index = 0, end = 0; index < times->hours.count; index = end, count++) {
        end = dw_values_run_end(&times->hours, index);
        if (is_once_an_hour(times) && end - index == 1)
            return 0;
    }
    return count <= MOST_WINDOWS ? count : 0;
}

/* "from 09:00 to 11:45 and from 14:00 to 17:45", or "during hours 0, 6, 12 and 18" */
static void say_hours(GString *text, const day_times *times)
{
    const dw_values *hours = &times->hours;
    int windows = count_windows(times);
    if (windows == 0)
        say_numbered(g_string_append(text, "during "), "hour", hours);
    for (int window = 0, index = 0; window < windows; window++) {
        int end = dw_values_run_end(hours, index);
        dw_say_separator(text, window, windows);
        say_window(text, times, hours->values[index], hours->values[end - 1]);
        index = end;
    }
}

/* Says what happens within an hour. True if that is a steady beat, which needs no "of the hour". */
static bool say_within_hour(GString *text, const day_times *times)
{
    int second_step = dw_values_even_step(&times->seconds);
    int minute_step = dw_values_even_step(&times->minutes);
    bool is_on_the_minute = last_of(&times->seconds) == 0;
    if (is_on_the_minute && minute_step > 0) {
        say_every(text, minute_step, "minute");
        return true;
    }
    if (second_step > 0)
        say_every(text, second_step, "second");
    else if (!is_on_the_minute)
        say_numbered(g_string_append(text, "at "), "second", &times->seconds);
    if (is_full(&times->minutes)) {
        g_string_append(text, second_step > 0 ? "" : " of every minute");
        return true;
    }
    if (is_on_the_minute)
        g_string_append(text, "at ");
    else
        g_string_append(text, second_step > 0 ? " during " : " of ");
    say_numbered(text, "minute", &times->minutes);
    return false;
}

/* Says it as one beat from a first time to a last, if it is one. */
static bool say_one_window(GString *text, const day_times *times)
{
    const dw_values *hours = &times->hours;
    int hour_step = is_once_an_hour(times) && !is_full(hours) ? dw_values_step(hours) : 0;
    int minute_step =
        hours->count == 1 && times->seconds.count == 1 ? dw_values_step(&times->minutes) : 0;
    int second_step =
        hours->count == 1 && times->minutes.count == 1 ? dw_values_step(&times->seconds) : 0;
    if (hour_step > 0)
        say_every(text, hour_step, "hour");
    else if (minute_step > 0)
        say_every(text, minute_step, "minute");
    else if (second_step > 0)
        say_every(text, second_step, "second");
    else
        return false;
    say_window(g_string_append_c(text, ' '), times, hours->values[0], last_of(hours));
    return true;
}

static void say_many_times(GString *text, const day_times *times)
{
    const dw_values *hours = &times->hours;
    if (say_one_window(text, times))
        return;
    bool is_on_the_hour = last_of(&times->minutes) == 0 && last_of(&times->seconds) == 0;
    bool has_windows = !is_full(hours) && hours->count > 1 && count_windows(times) > 0;
    if (is_on_the_hour && is_full(hours)) {
        say_every(text, 1, "hour");
    } else if (is_once_an_hour(times) && has_windows) {
        say_hours(g_string_append(text, "every hour "), times);
    } else if (say_within_hour(text, times)) {
        if (!is_full(hours))
            say_hours(g_string_append_c(text, ' '), times);
    } else if (is_full(hours)) {
        g_string_append(text, " of every hour");
    } else if (has_windows) {
        say_hours(g_string_append(text, " of the hour, "), times);
    } else {
        say_numbered(g_string_append(text, " of "), "hour", hours);
    }
}

static void say_listed_times(GString *text, const dw_cron *cron)
{
    int count = dw_cron_times_per_day(cron);
    g_string_append(text, "at ");
    for (int nth = 0; nth < count; nth++) {
        dw_say_separator(text, nth, count);
        dw_say_clock(text, dw_cron_nth_time(cron, nth), cron->sets[DW_CRON_SECOND] != DW_BIT(0));
    }
}

static void say_month(GString *text, int month)
{
    g_string_append(text, dw_month_names[month - 1]);
}

static void say_weekday(GString *text, int weekday)
{
    g_string_append(text, dw_weekday_names[weekday]);
}

static void say_each_weekday(GString *text, int weekday)
{
    say_weekday(text, weekday);
    g_string_append_c(text, 's');
}

/* "Mondays and Fridays", but "Monday to Thursday". */
static void say_weekdays(GString *text, const dw_cron *cron)
{
    dw_values list = dw_values_of(cron, DW_CRON_WEEKDAY);
    dw_say_values(text, &list, dw_values_have_range(&list) ? say_weekday : say_each_weekday);
}

static void say_field(GString *text, const dw_cron *cron, dw_cron_field field, dw_value_sayer *say)
{
    dw_values list = dw_values_of(cron, field);
    dw_say_values(text, &list, say);
}

/* Days that count within a month are "of" it; others are "in" it. */
static void say_months(GString *text, const dw_cron *cron, bool counts_within_month)
{
    if (!dw_cron_has_all(cron, DW_CRON_MONTH))
        say_field(g_string_append(text, counts_within_month ? " of " : " in "), cron, DW_CRON_MONTH,
                  say_month);
    else if (counts_within_month)
        g_string_append(text, " of the month");
}

/* A list whose length is known before its items are. */
typedef struct {
    GString *text;
    int said;
    int count;
} phrase_list;

static GString *next_phrase(phrase_list *list, const char *start)
{
    dw_say_separator(list->text, list->said++, list->count);
    return g_string_append(list->text, start);
}

static void say_numbered_days(phrase_list *list, const dw_cron *cron)
{
    uint64_t days = cron->sets[DW_CRON_DAY];
    if (days == ODD_DAYS || days == EVEN_DAYS)
        next_phrase(list, days == ODD_DAYS ? "the odd days" : "the even days");
    else if (days)
        say_field(next_phrase(list, "the "), cron, DW_CRON_DAY, dw_say_ordinal);
}

static void say_days_of_month(GString *text, const dw_cron *cron)
{
    phrase_list list = { text, 0,
                         (cron->sets[DW_CRON_DAY] != 0) + __builtin_popcount(cron->days_nearest) +
                             __builtin_popcount(cron->days_before_last) + cron->on_last_workday };
    say_numbered_days(&list, cron);
    for (int index = 0; index < 31; index++)
        if (cron->days_nearest & DW_BIT(index))
            dw_say_ordinal(next_phrase(&list, "the weekday nearest the "), index + 1);
    for (int before = 30; before > 0; before--) {
        if (cron->days_before_last & DW_BIT(before)) {
            dw_say_ordinal(next_phrase(&list, "the "), before + 1);
            g_string_append(text, "-to-last day");
        }
    }
    if (cron->days_before_last & DW_BIT(0))
        next_phrase(&list, "the last day");
    if (cron->on_last_workday)
        next_phrase(&list, "the last weekday");
}

static int count_placed_weekdays(const dw_cron *cron)
{
    int count = __builtin_popcount(cron->last_weekdays);
    for (size_t week = 0; week < G_N_ELEMENTS(cron->nth_weekdays); week++)
        count += __builtin_popcount(cron->nth_weekdays[week]);
    return count;
}

static void say_placed_weekdays(phrase_list *list, const char *place, uint64_t weekdays)
{
    for (int weekday = 0; weekday < 7; weekday++)
        if (weekdays & DW_BIT(weekday))
            say_weekday(next_phrase(list, place), weekday);
}

static void say_days_of_week(GString *text, const dw_cron *cron)
{
    static const char *const places[] = { "the first ", "the second ", "the third ", "the fourth ",
                                          "the fifth " };
    uint64_t weekdays = cron->sets[DW_CRON_WEEKDAY];
    phrase_list list = { text, 0, (weekdays != 0) + count_placed_weekdays(cron) };
    if (weekdays == WORKDAYS || weekdays == WEEKEND)
        next_phrase(&list, weekdays == WORKDAYS ? "weekdays" : "weekends");
    else if (weekdays)
        say_weekdays(next_phrase(&list, ""), cron);
    for (size_t week = 0; week < G_N_ELEMENTS(places); week++)
        say_placed_weekdays(&list, places[week], cron->nth_weekdays[week]);
    say_placed_weekdays(&list, "the last ", cron->last_weekdays);
}

static bool is_every_day(const dw_cron *cron)
{
    bool any_number = dw_cron_has_all(cron, DW_CRON_DAY);
    bool any_weekday = dw_cron_has_all(cron, DW_CRON_WEEKDAY);
    return cron->needs_both_days ? any_number && any_weekday : any_number || any_weekday;
}

static void say_days(GString *text, const dw_cron *cron)
{
    bool by_number = !dw_cron_has_all(cron, DW_CRON_DAY);
    if (by_number) {
        say_days_of_month(g_string_append(text, " on "), cron);
        say_months(text, cron, true);
    }
    if (dw_cron_has_all(cron, DW_CRON_WEEKDAY))
        return;
    if (by_number && cron->needs_both_days) {
        say_days_of_week(g_string_append(text, ", but only on "), cron);
        return;
    }
    say_days_of_week(g_string_append(text, by_number ? " and also on " : " on "), cron);
    say_months(text, cron, count_placed_weekdays(cron) > 0);
}

/* Appends, after a space, whatever restricts the date. */
static void say_dates(GString *text, const dw_cron *cron)
{
    if (is_every_day(cron))
        say_months(text, cron, false);
    else
        say_days(text, cron);
    if (!dw_cron_has_all(cron, DW_CRON_YEAR))
        say_field(g_string_append(text, " in "), cron, DW_CRON_YEAR, dw_say_number);
}

void dw_say_cron(GString *text, const dw_cron *cron)
{
    if (dw_cron_times_per_day(cron) <= MOST_LISTED_TIMES) {
        say_listed_times(text, cron);
        g_string_append(text, is_every_day(cron) ? " every day" : "");
    } else {
        day_times times = times_of(cron);
        say_many_times(text, &times);
    }
    say_dates(text, cron);
}

static bool is_every_date(const dw_cron *cron)
{
    return is_every_day(cron) && dw_cron_has_all(cron, DW_CRON_MONTH) &&
           dw_cron_has_all(cron, DW_CRON_YEAR);
}

bool dw_cron_depends_on_zone(const dw_cron *cron)
{
    return !dw_cron_has_all(cron, DW_CRON_HOUR) || !is_every_date(cron);
}

void dw_say_excepted_cron(GString *text, const dw_cron *cron)
{
    bool covers_hours = dw_cron_has_all(cron, DW_CRON_MINUTE) &&
                        (!cron->has_second_field || dw_cron_has_all(cron, DW_CRON_SECOND));
    if (!covers_hours || !dw_cron_depends_on_zone(cron)) {
        dw_say_cron(text, cron);
        return;
    }
    gssize start = (gssize)text->len;
    day_times times = times_of(cron);
    if (!is_full(&times.hours))
        say_hours(g_string_append_c(text, ' '), &times);
    say_dates(text, cron);
    g_string_erase(text, start, 1);
}
