#include "tests/unit/time/reference.h"

static const int lowest[FIELD_COUNT] = { 0, 0, 0, 1, 1, 0, 1970 };
static const int highest[FIELD_COUNT] = { 59, 59, 23, 31, 12, 6, 2199 };

typedef struct {
    model_cron *model;
    GRand *random;
    GString *text;
    int field;
    int near;
} inventor;

static int roll(const inventor *maker, int from, int through)
{
    return g_rand_int_range(maker->random, from, through + 1);
}

static int pick_value(const inventor *maker)
{
    int value = maker->near + roll(maker, -1, 1);
    bool fits = value >= lowest[maker->field] && value <= highest[maker->field];
    return fits && roll(maker, 0, 3) ? value
                                     : roll(maker, lowest[maker->field], highest[maker->field]);
}

static void write_value(const inventor *maker, int value)
{
    static const char *const months[] = { "jan", "FEB", "March",     "apr", "MAY", "june",
                                          "Jul", "aug", "September", "oct", "nov", "DEC" };
    static const char *const weekdays[] = {
        "sun", "Monday", "TUE", "wed", "thursday", "Fri", "SAT"
    };
    bool counts_from_one = maker->field == WEEKDAY && maker->model->dialect != DW_DIALECT_STANDARD;
    if (maker->field == MONTH && roll(maker, 0, 1))
        g_string_append(maker->text, months[value - 1]);
    else if (maker->field == WEEKDAY && roll(maker, 0, 1))
        g_string_append(maker->text, weekdays[value]);
    else
        g_string_append_printf(maker->text, "%0*d", roll(maker, 1, 2), value + counts_from_one);
}

/* Walks from `from` to `to`, round the end if need be. Weekday 7 is Sunday again. */
static void allow_range(const inventor *maker, int from, int to, int step)
{
    int field = maker->field;
    for (int value = from, walked = 0;; walked++) {
        if (walked % step == 0)
            maker->model->allows[field][field == WEEKDAY ? value % 7 : value] = true;
        if (value == to)
            return;
        value = value == highest[field] && to <= highest[field] ? lowest[field] : value + 1;
    }
}

static void invent_range(const inventor *maker)
{
    int from = pick_value(maker);
    int to = pick_value(maker);
    if (maker->field == YEAR)
        to = MAX(from, to);
    int end = highest[maker->field] +
              (maker->field == WEEKDAY && maker->model->dialect == DW_DIALECT_STANDARD);
    int step = roll(maker, 1, roll(maker, 0, 1) ? 4 : 70);
    int form = roll(maker, 0, 5);
    if (form == 0) {
        g_string_append_printf(maker->text, "*/%d", step);
        allow_range(maker, lowest[maker->field], end, step);
        return;
    }
    write_value(maker, from);
    if (form == 1 || form == 2) {
        g_string_append_c(maker->text, '-');
        write_value(maker, to);
    } else {
        to = form == 3 ? end : from;
    }
    if (form == 2 || form == 3)
        g_string_append_printf(maker->text, "/%d", step);
    allow_range(maker, from, to, form == 1 ? 1 : step);
}

static void invent_special_day(const inventor *maker)
{
    int day = pick_value(maker);
    int before = roll(maker, 0, 1) ? 31 - day : 0;
    switch (roll(maker, 0, 2)) {
    case 0:
        g_string_append(maker->text, "LW");
        maker->model->last_workday = true;
        break;
    case 1:
        g_string_append_printf(maker->text, "%dW", day);
        maker->model->days_nearest[day] = true;
        break;
    default:
        g_string_append_c(maker->text, 'L');
        if (before > 0)
            g_string_append_printf(maker->text, "-%d", before);
        maker->model->days_before_last[before] = true;
    }
}

static void invent_special_weekday(const inventor *maker)
{
    int weekday = pick_value(maker);
    int nth = roll(maker, 0, 5);
    write_value(maker, weekday);
    if (nth == 0) {
        g_string_append_c(maker->text, 'L');
        maker->model->last_weekday[weekday] = true;
    } else {
        g_string_append_printf(maker->text, "#%d", nth);
        maker->model->nth_weekday[weekday][nth] = true;
    }
}

static void invent_list(const inventor *maker)
{
    for (int left = roll(maker, 1, 3); left > 0; left--) {
        if (maker->field == DAY && roll(maker, 0, 1))
            invent_special_day(maker);
        else if (maker->field == WEEKDAY && roll(maker, 0, 1))
            invent_special_weekday(maker);
        else
            invent_range(maker);
        g_string_append(maker->text, left > 1 ? "," : "");
    }
}

static void invent_field(const inventor *maker, bool must_be_any)
{
    static const int percent_any[FIELD_COUNT] = { 5, 10, 20, 60, 75, 60, 60 };
    if (must_be_any || roll(maker, 0, 99) < percent_any[maker->field]) {
        g_string_append_c(maker->text, '*');
        allow_range(maker, lowest[maker->field], highest[maker->field], 1);
    } else {
        invent_list(maker);
    }
}

void model_invent(model_cron *model, GRand *random, const struct tm *near)
{
    const int near_values[] = { 0,
                                near->tm_min,
                                near->tm_hour,
                                near->tm_mday,
                                near->tm_mon + 1,
                                near->tm_wday,
                                near->tm_year + 1900 };
    /* Standard three times, for 5, 6 and 7 fields. */
    static const struct {
        dw_dialect dialect;
        int first;
        int last;
    } layouts[] = {
        { DW_DIALECT_STANDARD, MINUTE, WEEKDAY }, { DW_DIALECT_STANDARD, SECOND, WEEKDAY },
        { DW_DIALECT_STANDARD, SECOND, YEAR },    { DW_DIALECT_QUARTZ, SECOND, WEEKDAY },
        { DW_DIALECT_AWS, MINUTE, YEAR },
    };
    int layout = g_rand_int_range(random, 0, G_N_ELEMENTS(layouts));
    memset(model, 0, sizeof *model);
    model->dialect = layouts[layout].dialect;
    model->allows[SECOND][0] = layouts[layout].first != SECOND;
    memset(model->allows[YEAR], layouts[layout].last != YEAR, sizeof model->allows[YEAR]);

    g_autoptr(GString) text = g_string_new(NULL);
    int free_day = g_rand_boolean(random) ? DAY : WEEKDAY;
    for (int field = layouts[layout].first; field <= layouts[layout].last; field++) {
        size_t start = text->len;
        invent_field(&(inventor){ model, random, text, field, near_values[field] },
                     model->dialect != DW_DIALECT_STANDARD && field == free_day);
        model->is_wildcard |= text->str[start] == '*' && (field == MINUTE || field == HOUR);
        model->needs_both_days |= text->str[start] == '*' && (field == DAY || field == WEEKDAY);
        g_string_append_c(text, ' ');
    }
    g_strlcpy(model->text, text->str, sizeof model->text);
}

static bool is_workday(const struct tm *date, int day)
{
    int weekday = (date->tm_wday + day - date->tm_mday + 35) % 7;
    return weekday >= 1 && weekday <= 5;
}

static int nearest_workday(const struct tm *date, int day, int length)
{
    for (int distance = 0;; distance++) {
        if (day - distance >= 1 && is_workday(date, day - distance))
            return day - distance;
        if (day + distance <= length && is_workday(date, day + distance))
            return day + distance;
    }
}

static bool matches_date(const model_cron *model, const struct tm *date)
{
    int year = date->tm_year + 1900;
    if (year > highest[YEAR] || !model->allows[YEAR][year] ||
        !model->allows[MONTH][date->tm_mon + 1])
        return false;
    int day = date->tm_mday;
    int length = g_date_get_days_in_month(date->tm_mon + 1, year);
    bool by_number = model->allows[DAY][day] || model->days_before_last[length - day] ||
                     (model->last_workday && nearest_workday(date, length, length) == day);
    for (int wanted = 1; wanted <= length; wanted++)
        by_number |= model->days_nearest[wanted] && nearest_workday(date, wanted, length) == day;
    bool by_weekday = model->allows[WEEKDAY][date->tm_wday] ||
                      model->nth_weekday[date->tm_wday][(day + 6) / 7] ||
                      (model->last_weekday[date->tm_wday] && day + 7 > length);
    return model->needs_both_days ? by_number && by_weekday : by_number || by_weekday;
}

static bool matches_minute(const model_cron *model, const struct tm *time)
{
    return model->allows[MINUTE][time->tm_min] && model->allows[HOUR][time->tm_hour] &&
           matches_date(model, time);
}

static bool matches_any_minute(const model_cron *model, time_t from_wall_s, time_t before_wall_s)
{
    struct tm time;
    for (time_t wall_s = from_wall_s; wall_s < before_wall_s; wall_s += 60)
        if (matches_minute(model, gmtime_r(&wall_s, &time)))
            return true;
    return false;
}

GArray *model_read_clock(time_t start_s, int minutes)
{
    GArray *readings = g_array_set_size(g_array_new(false, false, sizeof(struct tm)), minutes);
    for (int minute = 0; minute < minutes; minute++)
        localtime_r(&(time_t){ start_s + 60 * minute },
                    &g_array_index(readings, struct tm, minute));
    return readings;
}

GArray *model_fire_times(const model_cron *model, time_t start_s, const GArray *readings)
{
    GArray *fires = g_array_new(false, false, sizeof(time_t));
    time_t unseen_wall_s = start_s + g_array_index(readings, struct tm, 0).tm_gmtoff;
    for (guint minute = 0; minute < readings->len; minute++) {
        const struct tm *reading = &g_array_index(readings, struct tm, minute);
        time_t now_s = start_s + 60 * (time_t)minute;
        time_t wall_s = now_s + reading->tm_gmtoff;
        bool makes_up = !model->is_wildcard && wall_s - unseen_wall_s < 3 * 3600 &&
                        matches_any_minute(model, unseen_wall_s, wall_s);
        bool is_due =
            (model->is_wildcard || wall_s >= unseen_wall_s) && matches_minute(model, reading);
        for (int second = 0; (is_due || makes_up) && second < 60; second++)
            if ((is_due && model->allows[SECOND][second]) || (makes_up && second == 0))
                g_array_append_vals(fires, &(time_t){ now_s + second }, 1);
        unseen_wall_s = MAX(unseen_wall_s, wall_s + 60);
    }
    return fires;
}

bool model_ever_fires(const model_cron *model)
{
    struct tm date = { 0 };
    for (time_t at_s = 0; gmtime_r(&at_s, &date)->tm_year + 1900 <= highest[YEAR]; at_s += 86400)
        if (matches_date(model, &date))
            return true;
    return false;
}
