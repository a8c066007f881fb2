#include "scheduler/time/zone.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* Clock changes are known between these Unix seconds, which lie well outside all instants. */
#define EARLIEST_S (-DW_WEEK_MS / DW_SECOND_MS)
#define LATEST_S ((DW_END_OF_TIME_MS + DW_WEEK_MS) / DW_SECOND_MS)

/* Beyond any year that can be written, with room to add an offset. */
#define FAR_AWAY_MS (INT64_MAX / 2)

/* GLib numbers the intervals between clock changes, but does not tell when they start. Each start
 * is found by bisection when it is first needed, and remembered. */
typedef struct {
    GTimeZone *source;
    int first_interval;
    int last_interval;
    _Atomic int64_t starts_ms[]; /* By interval; 0 until known. */
} zone_rules;

struct dw_zone {
    const char *name;
    zone_rules *_Atomic rules; /* Loaded before the zone is first handed out. */
};

static pthread_once_t listing = PTHREAD_ONCE_INIT;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *zones_by_name; /* Never changes once it is listed. */
static dw_zone utc = { .name = "UTC" };

static int interval_at(GTimeZone *source, int64_t unix_s)
{
    return g_time_zone_find_interval(source, G_TIME_TYPE_UNIVERSAL, unix_s);
}

static zone_rules *rules_new(GTimeZone *source)
{
    int last_interval = interval_at(source, LATEST_S);
    zone_rules *rules = g_malloc0(sizeof *rules + (last_interval + 1) * sizeof *rules->starts_ms);
    rules->source = source;
    rules->first_interval = interval_at(source, EARLIEST_S);
    rules->last_interval = last_interval;
    return rules;
}

static guint hash_ignoring_case(gconstpointer key)
{
    guint hash = 0;
    for (const guchar *letter = key; *letter; letter++)
        hash = hash * 31 + (*letter | ('a' ^ 'A'));
    return hash;
}

static gboolean equal_ignoring_case(gconstpointer one, gconstpointer other)
{
    return g_ascii_strcasecmp(one, other) == 0;
}

/* In tzdata.zi a zone is `Z NAME ...` and another name for one is `L TARGET NAME`. */
static void list_zone_on_line(const char *line)
{
    char name[64];
    if (sscanf(line, "Z %63s", name) != 1 && sscanf(line, "L %*s %63s", name) != 1)
        return;
    if (g_hash_table_contains(zones_by_name, name))
        return;
    dw_zone *zone = g_new0(dw_zone, 1);
    zone->name = g_strdup(name);
    g_hash_table_insert(zones_by_name, (char *)zone->name, zone);
}

static const char *tzdata_folder(void)
{
    const char *folder = g_getenv("TZDIR");
    return folder ? folder : "/usr/share/zoneinfo";
}

/* Names are checked against this list, because GLib also takes offsets, POSIX rules and paths. */
static void list_zones(void)
{
    zones_by_name = g_hash_table_new(hash_ignoring_case, equal_ignoring_case);
    utc.rules = rules_new(g_time_zone_new_utc());
    g_hash_table_insert(zones_by_name, (char *)utc.name, &utc);

    g_autofree char *path = g_build_filename(tzdata_folder(), "tzdata.zi", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (char *rest = text; rest;)
        list_zone_on_line(strsep(&rest, "\n"));
}

/* GLib misreads Ireland's rule, whose daylight saving is negative, from 2038 on. London's clocks
 * have read the same since before 1970. */
static const char *source_name(const char *name)
{
    return g_str_equal(name, "Europe/Dublin") || g_str_equal(name, "Eire") ? "Europe/London" : name;
}

static void *read_with_own_descriptors(void *name)
{
    close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_UNSHARE);
    return g_time_zone_new_identifier(name);
}

/* A stored job whose zone cannot be read is never due again, and a lack of descriptors must not do
 * that. A thread that lets go of the process's descriptors has room for its own. */
static GTimeZone *read_source(const char *name)
{
    void *source = g_time_zone_new_identifier(name);
    pthread_t reader;
    if (!source && pthread_create(&reader, NULL, read_with_own_descriptors, (char *)name) == 0)
        pthread_join(reader, &source);
    return source;
}

static bool load_rules(dw_zone *zone)
{
    pthread_mutex_lock(&loading);
    GTimeZone *source = zone->rules ? NULL : read_source(source_name(zone->name));
    if (source)
        zone->rules = rules_new(source);
    pthread_mutex_unlock(&loading);
    return zone->rules != NULL;
}

static const char *last_part(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static gboolean is_of_city(gpointer name, gpointer zone G_GNUC_UNUSED, gpointer city)
{
    return strchr(name, '/') && equal_ignoring_case(last_part(name), city);
}

static dw_status refuse_name(const char *name, dw_error *err)
{
    if (g_hash_table_size(zones_by_name) == 1)
        return dw_fail(err, DW_INVALID,
                       "the time zone \"%.60s\" is unknown, as %s/tzdata.zi cannot be read; "
                       "install the tzdata package",
                       name, tzdata_folder());
    g_autofree char *city = g_strdelimit(g_strstrip(g_strndup(last_part(name), 60)), " ", '_');
    const dw_zone *meant = g_hash_table_find(zones_by_name, is_of_city, city);
    if (meant)
        return dw_fail(err, DW_INVALID, "the time zone \"%.60s\" is unknown; did you mean %s?",
                       name, meant->name);
    return dw_fail(err, DW_INVALID,
                   "the time zone \"%.60s\" is unknown; use an IANA name such as Europe/Berlin, "
                   "America/New_York or UTC, not an abbreviation or an offset",
                   name);
}

dw_status dw_zone_find(const char *name, const dw_zone **zone, dw_error *err)
{
    pthread_once(&listing, list_zones);
    dw_zone *found = g_hash_table_lookup(zones_by_name, name);
    if (!found)
        return refuse_name(name, err);
    if (!found->rules && !load_rules(found))
        return dw_fail(err, DW_INVALID,
                       "the time zone %s has no file in %s; install the tzdata package (and "
                       "tzdata-legacy for old names)",
                       found->name, tzdata_folder());
    *zone = found;
    return DW_OK;
}

/* TZ may hold `:Europe/Berlin`, or the path of a zone's file. */
static const char *name_in_setting(const char *setting)
{
    static const char folder[] = "zoneinfo/";
    const char *inside = strstr(setting, folder);
    return inside ? inside + strlen(folder) : setting + (*setting == ':');
}

dw_status dw_zone_of_machine(const dw_zone **zone, dw_error *err)
{
    const char *setting = g_getenv("TZ");
    const char *name = setting ? name_in_setting(setting) : "";
    if (*name && !g_str_equal(name, "/etc/localtime")) {
        if (dw_zone_find(name, zone, err) != DW_OK)
            return dw_fail(err, DW_INVALID, "in the variable TZ, %s", err->message);
        return DW_OK;
    }
    g_autoptr(GTimeZone) local = g_time_zone_new_identifier(NULL);
    if (!local ||
        dw_zone_find(name_in_setting(g_time_zone_get_identifier(local)), zone, err) != DW_OK)
        *zone = dw_zone_utc();
    return DW_OK;
}

const dw_zone *dw_zone_utc(void)
{
    pthread_once(&listing, list_zones);
    return &utc;
}

const char *dw_zone_name(const dw_zone *zone)
{
    return zone->name;
}

static int64_t find_start_ms(GTimeZone *source, int interval)
{
    int64_t before_s = EARLIEST_S;
    int64_t within_s = LATEST_S;
    while (within_s - before_s > 1) {
        int64_t middle_s = before_s + (within_s - before_s) / 2;
        if (interval_at(source, middle_s) < interval)
            before_s = middle_s;
        else
            within_s = middle_s;
    }
    return within_s * DW_SECOND_MS;
}

/* Threads that race to find a start store the same value. */
static int64_t start_ms_of(zone_rules *rules, int interval)
{
    if (interval == rules->first_interval)
        return -FAR_AWAY_MS;
    if (interval > rules->last_interval)
        return FAR_AWAY_MS;
    if (rules->starts_ms[interval] == 0)
        rules->starts_ms[interval] = find_start_ms(rules->source, interval);
    return rules->starts_ms[interval];
}

static int64_t offset_ms_of(const zone_rules *rules, int interval)
{
    return g_time_zone_get_offset(rules->source, MAX(interval, rules->first_interval)) *
           DW_SECOND_MS;
}

/* A binary search, where GLib's own look-up walks every earlier interval. */
dw_zone_period dw_zone_period_at(const dw_zone *zone, int64_t at_ms)
{
    zone_rules *rules = zone->rules;
    int interval = rules->first_interval;
    for (int later = rules->last_interval + 1; later - interval > 1;) {
        int middle = (interval + later) / 2;
        if (start_ms_of(rules, middle) <= at_ms)
            interval = middle;
        else
            later = middle;
    }
    int64_t offset_ms = offset_ms_of(rules, interval);
    return (dw_zone_period){
        .start_ms = start_ms_of(rules, interval),
        .end_ms = start_ms_of(rules, interval + 1),
        .offset_ms = offset_ms,
        .shift_ms = offset_ms - offset_ms_of(rules, interval - 1),
    };
}

int64_t dw_zone_wall(const dw_zone *zone, int64_t at_ms)
{
    return at_ms + dw_zone_period_at(zone, at_ms).offset_ms;
}

int64_t dw_zone_instant(const dw_zone *zone, int64_t wall_ms)
{
    dw_zone_period period = dw_zone_period_at(zone, wall_ms - DW_OFFSET_BOUND_MS);
    while (wall_ms - period.offset_ms >= period.end_ms)
        period = dw_zone_period_at(zone, period.end_ms);
    return MAX(wall_ms - period.offset_ms, period.start_ms);
}
