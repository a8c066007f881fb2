#include "scheduler/time/cron_match.h"

enum {
    NO_DAY = -1
};

/* The 1st, 8th, 15th, 22nd and 29th. */
#define EVERY_SEVENTH UINT64_C(0x10204081)

/* Days within a month count from 0 here, like their bits. */
typedef struct {
    int length;
    int first_weekday;
} month_shape;

static int count_bits(uint64_t set)
{
    return __builtin_popcountll(set);
}

static int lowest_bit(uint64_t set)
{
    return __builtin_ctzll(set);
}

static int highest_bit(uint64_t set)
{
    return 63 - __builtin_clzll(set);
}

static int nth_bit(uint64_t set, int nth)
{
    for (; nth > 0; nth--)
        set &= set - 1;
    return lowest_bit(set);
}

static int nearest_workday(month_shape month, int day)
{
    switch ((month.first_weekday + day) % 7) {
    case DW_SATURDAY:
        return day == 0 ? day + 2 : day - 1;
    case DW_SUNDAY:
        return day == month.length - 1 ? day - 2 : day + 1;
    default:
        return day;
    }
}

static uint64_t days_by_number(const dw_cron *cron, month_shape month)
{
    uint64_t whole_month = DW_BITS_BELOW(month.length);
    uint64_t days = cron->sets[DW_CRON_DAY] & whole_month;
    for (uint64_t rest = cron->days_before_last & whole_month; rest; rest &= rest - 1)
        days |= DW_BIT(month.length - 1 - lowest_bit(rest));
    for (uint64_t rest = cron->days_nearest & whole_month; rest; rest &= rest - 1)
        days |= DW_BIT(nearest_workday(month, lowest_bit(rest)));
    if (cron->on_last_workday)
        days |= DW_BIT(nearest_workday(month, month.length - 1));
    return days;
}

/* The days of the month that fall on one of the weekdays. */
static uint64_t days_on(uint64_t weekdays, month_shape month)
{
    uint64_t first_week = ((weekdays | weekdays << 7) >> month.first_weekday) & DW_BITS_BELOW(7);
    return first_week * EVERY_SEVENTH & DW_BITS_BELOW(month.length);
}

static uint64_t days_by_weekday(const dw_cron *cron, month_shape month)
{
    uint64_t days = days_on(cron->sets[DW_CRON_WEEKDAY], month);
    for (size_t week = 0; week < G_N_ELEMENTS(cron->nth_weekdays); week++)
        days |= days_on(cron->nth_weekdays[week], month) & DW_BITS_BELOW(7) << 7 * week;
    return days | (days_on(cron->last_weekdays, month) & ~DW_BITS_BELOW(month.length - 7));
}

/* The matching days of the month that the date lies in. */
static uint64_t days_of_month(const dw_cron *cron, dw_date date)
{
    if (!dw_cron_has(cron, DW_CRON_YEAR, date.year) ||
        !dw_cron_has(cron, DW_CRON_MONTH, date.month))
        return 0;
    month_shape month = {
        .length = dw_month_length(date.year, date.month),
        .first_weekday = dw_weekday_of_day(dw_day_of_date((dw_date){ date.year, date.month, 1 })),
    };
    uint64_t by_number = days_by_number(cron, month);
    uint64_t by_weekday = days_by_weekday(cron, month);
    return cron->needs_both_days ? by_number & by_weekday : by_number | by_weekday;
}

/* The start of the next month, or of the next year if this one does not match. */
static dw_date month_after(const dw_cron *cron, dw_date date)
{
    if (date.month == 12 || !dw_cron_has(cron, DW_CRON_YEAR, date.year))
        return (dw_date){ date.year + 1, 1, 1 };
    return (dw_date){ date.year, date.month + 1, 1 };
}

/* The mirror image. Its 31st stands for the end of any month. */
static dw_date month_before(const dw_cron *cron, dw_date date)
{
    if (date.month == 1 || !dw_cron_has(cron, DW_CRON_YEAR, date.year))
        return (dw_date){ date.year - 1, 12, 31 };
    return (dw_date){ date.year, date.month - 1, 31 };
}

static int64_t first_day_from(const dw_cron *cron, int64_t day)
{
    dw_date date = dw_date_of_day(MAX(day, 0));
    for (; date.year <= DW_CRON_LAST_YEAR; date = month_after(cron, date)) {
        uint64_t days = days_of_month(cron, date) & ~DW_BITS_BELOW(date.day - 1);
        if (days)
            return dw_day_of_date((dw_date){ date.year, date.month, lowest_bit(days) + 1 });
    }
    return NO_DAY;
}

static int64_t last_day_through(const dw_cron *cron, int64_t day)
{
    dw_date date = dw_date_of_day(MIN(day, DW_CRON_END_DAY - 1));
    for (; date.year >= DW_CRON_FIRST_YEAR; date = month_before(cron, date)) {
        uint64_t days = days_of_month(cron, date) & DW_BITS_BELOW(date.day);
        if (days)
            return dw_day_of_date((dw_date){ date.year, date.month, highest_bit(days) + 1 });
    }
    return NO_DAY;
}

static int64_t count_days(const dw_cron *cron, int64_t from_day, int64_t before_day)
{
    int64_t end_day = MIN(before_day, DW_CRON_END_DAY);
    int64_t count = 0;
    dw_date date = dw_date_of_day(MAX(from_day, 0));
    for (; dw_day_of_date(date) < end_day; date = month_after(cron, date)) {
        uint64_t days_ahead = days_of_month(cron, date) >> (date.day - 1);
        count += count_bits(days_ahead & DW_BITS_BELOW(MIN(end_day - dw_day_of_date(date), 31)));
    }
    return count;
}

bool dw_cron_matches_day(const dw_cron *cron, int64_t day)
{
    if (day < 0 || day >= DW_CRON_END_DAY)
        return false;
    dw_date date = dw_date_of_day(day);
    return days_of_month(cron, date) & DW_BIT(date.day - 1);
}

int dw_cron_times_per_day(const dw_cron *cron)
{
    return count_bits(cron->sets[DW_CRON_HOUR]) * count_bits(cron->sets[DW_CRON_MINUTE]) *
           count_bits(cron->sets[DW_CRON_SECOND]);
}

dw_time_of_day dw_cron_nth_time(const dw_cron *cron, int nth)
{
    int seconds = count_bits(cron->sets[DW_CRON_SECOND]);
    int minutes = count_bits(cron->sets[DW_CRON_MINUTE]);
    return (dw_time_of_day){
        .hour = nth_bit(cron->sets[DW_CRON_HOUR], nth / seconds / minutes),
        .minute = nth_bit(cron->sets[DW_CRON_MINUTE], nth / seconds % minutes),
        .second = nth_bit(cron->sets[DW_CRON_SECOND], nth % seconds),
    };
}

/* How many of a day's times come before the time of day of wall_ms. */
static int times_before(const dw_cron *cron, int64_t wall_ms)
{
    dw_time_of_day time = dw_time_of_wall(wall_ms);
    const int values[] = { time.second + (time.millisecond > 0), time.minute, time.hour };
    int count = 0;
    int times_per_value = 1;
    for (dw_cron_field field = DW_CRON_SECOND; field <= DW_CRON_HOUR; field++) {
        uint64_t set = cron->sets[field];
        int within_value = set & DW_BIT(values[field]) ? count : 0;
        count = count_bits(set & DW_BITS_BELOW(values[field])) * times_per_value + within_value;
        times_per_value *= count_bits(set);
    }
    return count;
}

static int64_t wall_of(const dw_cron *cron, int64_t day, int nth_time)
{
    return day * DW_DAY_MS + dw_ms_since_midnight(dw_cron_nth_time(cron, nth_time));
}

int64_t dw_cron_first_match(const dw_cron *cron, int64_t from_wall_ms)
{
    int64_t today = dw_day_of_wall(from_wall_ms);
    int passed = times_before(cron, from_wall_ms);
    int64_t day = first_day_from(cron, passed < dw_cron_times_per_day(cron) ? today : today + 1);
    return day == NO_DAY ? DW_NEVER_MS : wall_of(cron, day, day == today ? passed : 0);
}

int64_t dw_cron_last_match(const dw_cron *cron, int64_t before_wall_ms)
{
    int64_t today = dw_day_of_wall(before_wall_ms);
    int passed = times_before(cron, before_wall_ms);
    int64_t day = last_day_through(cron, passed > 0 ? today : today - 1);
    if (day == NO_DAY)
        return DW_UNSET_MS;
    return wall_of(cron, day, (day == today ? passed : dw_cron_times_per_day(cron)) - 1);
}

static int matches_since_midnight(const dw_cron *cron, int64_t wall_ms)
{
    return dw_cron_matches_day(cron, dw_day_of_wall(wall_ms)) ? times_before(cron, wall_ms) : 0;
}

int64_t dw_cron_count_matches(const dw_cron *cron, int64_t from_wall_ms, int64_t before_wall_ms)
{
    if (from_wall_ms >= before_wall_ms)
        return 0;
    int64_t days = count_days(cron, dw_day_of_wall(from_wall_ms), dw_day_of_wall(before_wall_ms));
    return days * dw_cron_times_per_day(cron) - matches_since_midnight(cron, from_wall_ms) +
           matches_since_midnight(cron, before_wall_ms);
}
