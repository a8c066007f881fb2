#include "scheduler/time/calendar.h"

enum {
    EPOCH_YEAR = 1970,
    EPOCH_WEEKDAY = 4,
    DAYS_IN_400_YEARS = 146097
};

const char *const dw_month_names[12] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};

const char *const dw_weekday_names[7] = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
};

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int leap_years_through(int year)
{
    return year / 4 - year / 100 + year / 400;
}

static int64_t first_day_of(int year)
{
    return INT64_C(365) * (year - EPOCH_YEAR) + leap_years_through(year - 1) -
           leap_years_through(EPOCH_YEAR - 1);
}

/* Month 13 stands for the end of the year. */
static int days_before_month(int year, int month)
{
    static const int days[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365 };
    return days[month - 1] + (month > 2 && is_leap(year));
}

int dw_month_length(int year, int month)
{
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

bool dw_date_exists(dw_date date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= dw_month_length(date.year, date.month);
}

int64_t dw_day_of_date(dw_date date)
{
    return first_day_of(date.year) + days_before_month(date.year, date.month) + date.day - 1;
}

/* Guesses a year that is never too early and a month that is never too late, and corrects each. */
dw_date dw_date_of_day(int64_t day)
{
    int year = EPOCH_YEAR + (int)(day * 400 / DAYS_IN_400_YEARS) + 1;
    while (first_day_of(year) > day)
        year--;
    int day_of_year = (int)(day - first_day_of(year));
    int month = day_of_year / 31 + 1;
    if (day_of_year >= days_before_month(year, month + 1))
        month++;
    return (dw_date){ year, month, day_of_year - days_before_month(year, month) + 1 };
}

int dw_weekday_of_day(int64_t day)
{
    return (int)((day % 7 + 7 + EPOCH_WEEKDAY) % 7);
}

int64_t dw_day_of_wall(int64_t wall_ms)
{
    return dw_round_down(wall_ms, DW_DAY_MS) / DW_DAY_MS;
}

dw_time_of_day dw_time_of_wall(int64_t wall_ms)
{
    int64_t time_ms = wall_ms - dw_round_down(wall_ms, DW_DAY_MS);
    return (dw_time_of_day){
        .hour = (int)(time_ms / DW_HOUR_MS),
        .minute = (int)(time_ms / DW_MINUTE_MS % 60),
        .second = (int)(time_ms / DW_SECOND_MS % 60),
        .millisecond = (int)(time_ms % DW_SECOND_MS),
    };
}

int64_t dw_ms_since_midnight(dw_time_of_day time)
{
    return time.hour * DW_HOUR_MS + time.minute * DW_MINUTE_MS + time.second * DW_SECOND_MS +
           time.millisecond;
}
