/* Compares the product's searches with a walk through every minute. */
#include "tests/unit/time/reference.h"

#include "scheduler/time/describe.h"
#include "tests/unit/time/support.h"

enum {
    SHARDS = 8,
    DAY_S = 86400,
    YEAR_S = 365 * DAY_S,
    MOST_PROBES = 40
};

/* Before 1973 some offsets were not whole minutes. */
#define FIRST_S (3 * (time_t)YEAR_S)

typedef struct {
    const char *zone;
    time_t start_s;
    GArray *readings;
    GRand *random;
} walk;

typedef struct {
    dw_schedule schedule;
    const char *text;
    const GArray *due; /* Each due time within the walk, in seconds. */
    int64_t start_ms;
    int64_t end_ms;
} comparison;

static void use_zone(const char *name)
{
    g_setenv("TZ", name, true);
    tzset();
}

static struct tm clock_at(time_t at_s)
{
    struct tm reading;
    return *localtime_r(&at_s, &reading);
}

/* The first clock change within about a year after from_s, or 0. */
static time_t next_change(time_t from_s)
{
    long offset = clock_at(from_s).tm_gmtoff;
    time_t at_s = from_s;
    for (time_t stride_s = 4 * DAY_S; stride_s >= 60;
         stride_s = stride_s > 3600 ? 3600 : stride_s / 60)
        while (at_s < from_s + YEAR_S && clock_at(at_s + stride_s).tm_gmtoff == offset)
            at_s += stride_s;
    return at_s < from_s + YEAR_S ? at_s + 60 : 0;
}

static int64_t due_ms(const comparison *both, guint index)
{
    return g_array_index(both->due, time_t, index) * DW_SECOND_MS;
}

static guint count_due_before(const comparison *both, int64_t at_ms)
{
    guint count = 0;
    for (guint stride = 1U << 30; stride > 0; stride /= 2)
        if (count + stride <= both->due->len && due_ms(both, count + stride - 1) < at_ms)
            count += stride;
    return count;
}

static void compare_at(const comparison *both, int64_t at_ms)
{
    const dw_schedule *schedule = &both->schedule;
    guint before = count_due_before(both, at_ms);
    guint through = count_due_before(both, at_ms + 1);
    int64_t next_ms = dw_schedule_next(schedule, at_ms);
    int64_t previous_ms = dw_schedule_previous(schedule, at_ms);
    bool next_agrees =
        through < both->due->len ? next_ms == due_ms(both, through) : next_ms >= both->end_ms;
    bool previous_agrees =
        before > 0 ? previous_ms == due_ms(both, before - 1) : previous_ms < both->start_ms;
    bool counts_agree =
        dw_schedule_count(schedule, both->start_ms, at_ms) == through &&
        dw_schedule_count(schedule, at_ms, both->end_ms - 1) == both->due->len - before &&
        dw_schedule_is_due_at(schedule, at_ms) == (through > before);
    if (!next_agrees || !previous_agrees || !counts_agree)
        ck_abort_msg("\"%s\" in %s at %" G_GINT64_FORMAT ": next %d, previous %d, counts %d",
                     both->text, dw_zone_name(schedule->zone), at_ms, next_agrees, previous_agrees,
                     counts_agree);
}

/* Asks at the middle of the walk, at random times near it, and at and beside due times. */
static void compare(const walk *path, dw_schedule schedule, const char *text, const GArray *due)
{
    int64_t start_ms = path->start_s * DW_SECOND_MS;
    comparison both = { schedule, text, due, start_ms,
                        start_ms + path->readings->len * DW_MINUTE_MS };
    int64_t middle_ms = (both.start_ms + both.end_ms) / 2;
    for (int nudge_ms = -1; nudge_ms <= 1; nudge_ms++)
        compare_at(&both, middle_ms + nudge_ms);
    for (int probe = 0; probe < 6; probe++)
        compare_at(&both,
                   middle_ms + g_rand_int_range(path->random, -2 * DW_HOUR_MS, 2 * DW_HOUR_MS));
    for (guint index = 0; index < due->len; index += 1 + due->len / MOST_PROBES)
        compare_at(&both,
                   MAX(start_ms, due_ms(&both, index) + g_rand_int_range(path->random, -1, 2)));
}

static void compare_random_cron(const walk *path)
{
    static model_cron model;
    model_invent(&model, path->random,
                 &g_array_index(path->readings, struct tm, path->readings->len / 2 - 1));
    g_autoptr(dw_cron) cron = NULL;
    dw_error err = { 0 };
    if (dw_cron_parse(model.text, model.dialect, NULL, &cron, &err) != DW_OK) {
        ck_assert_msg(!g_strcmp0(err.code, DW_CRON_NEVER_FIRES) && !model_ever_fires(&model),
                      "\"%s\": %s", model.text, err.message);
        return;
    }
    g_autoptr(GArray) due = model_fire_times(&model, path->start_s, path->readings);
    dw_schedule schedule = cron_schedule(cron, path->zone);
    compare(path, schedule, model.text, due);
    g_autofree char *summary = dw_schedule_describe(&schedule);
    ck_assert_msg(!strstr(summary, "  ") && !strstr(summary, " ,"), "%s", summary);
}

/* A daily grid is due whenever the clock first reaches, or jumps past, its next local time. */
static void compare_daily_grid(const walk *path)
{
    guint first = path->readings->len / 2 - 24 * 60 + g_rand_int_range(path->random, -90, 90);
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(time_t));
    time_t wanted_wall_s = 0;
    for (guint minute = first; minute < path->readings->len; minute++) {
        time_t now_s = path->start_s + 60 * (time_t)minute;
        time_t wall_s = now_s + g_array_index(path->readings, struct tm, minute).tm_gmtoff;
        if (minute == first)
            wanted_wall_s = wall_s;
        if (wall_s >= wanted_wall_s)
            g_array_append_val(due, now_s);
        while (wall_s >= wanted_wall_s)
            wanted_wall_s += DAY_S;
    }
    dw_schedule schedule = every_schedule("1d", "0", path->zone);
    schedule.anchor_ms = g_array_index(due, time_t, 0) * DW_SECOND_MS;
    compare(path, schedule, "every 1d", due);
}

static void compare_around(const char *zone, time_t middle_s, int hours, int expressions,
                           GRand *random)
{
    time_t start_s = middle_s - hours * 3600;
    g_autoptr(GArray) readings = model_read_clock(start_s, 2 * hours * 60);
    walk path = { zone, start_s, readings, random };
    for (int round = 0; round < expressions; round++)
        compare_random_cron(&path);
    compare_daily_grid(&path);
}

/* At noon by the local clock, so never within a fold. */
static time_t random_noon(GRand *random, int first_year, int last_year)
{
    struct tm noon = {
        .tm_year = g_rand_int_range(random, first_year, last_year + 1) - 1900,
        .tm_mday = g_rand_int_range(random, 1, 365),
        .tm_hour = 12,
        .tm_isdst = -1,
    };
    return mktime(&noon);
}

static void compare_at_random_change(const char *zone, int first_year, int last_year, GRand *random)
{
    time_t from_s = random_noon(random, first_year, last_year);
    time_t change_s = next_change(from_s);
    compare_around(zone, change_s ? change_s : from_s, 27, change_s ? 8 : 2, random);
}

static void compare_at_each_change(const char *zone, int years, GRand *random)
{
    for (time_t at_s = FIRST_S; at_s < FIRST_S + years * (time_t)YEAR_S;) {
        time_t change_s = next_change(at_s);
        if (change_s)
            compare_around(zone, change_s, 27, 6, random);
        at_s = change_s ? change_s : at_s + YEAR_S;
    }
}

TEST_EACH(every_zone_agrees_around_its_clock_changes, SHARDS)
{
    g_auto(GStrv) zones = all_zone_names();
    guint count = g_strv_length(zones);
    ck_assert_uint_gt(count, 400);
    for (guint index = _i; index < count; index += SHARDS) {
        g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(zones[index]));
        use_zone(zones[index]);
        compare_at_random_change(zones[index], 1973, 2037, random);
        compare_at_random_change(zones[index], 2025, index % 4 ? 2035 : 2199, random);
        compare_at_each_change(zones[index], dw_test_size(0, 70), random);
    }
}
END_TEST

static const struct {
    const char *zone;
    const char *before;
} odd_changes[] = {
    { "Pacific/Apia", "2011-12-01T00:00" },        /* A day is skipped. */
    { "Pacific/Kwajalein", "1993-08-01T00:00" },   /* Likewise. */
    { "Antarctica/Casey", "2009-10-01T00:00" },    /* Three hours forward. */
    { "Antarctica/Casey", "2010-03-01T00:00" },    /* Three hours back. */
    { "Antarctica/Troll", "2025-03-01T00:00" },    /* Two hours forward. */
    { "Australia/Lord_Howe", "2025-03-01T00:00" }, /* Half an hour back. */
    { "Australia/Lord_Howe", "2025-09-01T00:00" }, /* Half an hour forward. */
    { "America/Havana", "2025-03-01T00:00" },      /* Midnight is skipped. */
    { "America/Santiago", "2025-03-01T00:00" },    /* Back into the day before. */
    { "America/St_Johns", "2006-10-01T00:00" },    /* Back from 00:01, across midnight. */
    { "Asia/Kathmandu", "1985-12-01T00:00" },      /* A quarter of an hour, into a new year. */
    { "Europe/Dublin", "2040-03-01T00:00" },       /* Negative daylight saving. */
};

TEST_EACH(odd_clock_changes_agree, G_N_ELEMENTS(odd_changes))
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    use_zone(odd_changes[_i].zone);
    time_t change_s = next_change(instant(odd_changes[_i].before) / DW_SECOND_MS);
    ck_assert_int_ne(change_s, 0);
    compare_around(odd_changes[_i].zone, change_s, 27, dw_test_size(100, 5000), random);
}
END_TEST

/* Long walks, for the day rules and for searches that leap over clock changes. */
TEST_EACH(whole_years_agree, dw_test_size(2, 12))
{
    static const char *const zones[] = { "Europe/Berlin", "America/Santiago", "Africa/Casablanca",
                                         "UTC" };
    const char *zone = zones[_i % G_N_ELEMENTS(zones)];
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    use_zone(zone);
    compare_around(zone, random_noon(random, 1975, 2110), 200 * 24, dw_test_size(30, 300), random);
}
END_TEST
