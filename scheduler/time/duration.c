#include "scheduler/time/duration.h"

#include "scheduler/time/scan.h"

#define LONGEST_MS (365250 * DW_DAY_MS)
#define BILLION INT64_C(1000000000)

typedef struct {
    int64_t length_ms;
    const char *symbol;
    const char *abbreviation;
    const char *name;
} time_unit;

enum {
    WEEKS,
    DAYS,
    HOURS,
    MINUTES,
    SECONDS,
    MILLISECONDS,
    UNIT_COUNT
};

static const time_unit units[UNIT_COUNT] = {
    { DW_WEEK_MS, "w", "wk", "week" },      { DW_DAY_MS, "d", "day", "day" },
    { DW_HOUR_MS, "h", "hr", "hour" },      { DW_MINUTE_MS, "m", "min", "minute" },
    { DW_SECOND_MS, "s", "sec", "second" }, { 1, "ms", "msec", "millisecond" },
};

typedef struct {
    const char *text;
    const char *cursor;
    bool in_iso_date; /* Between ISO 8601's P and T, where M is months. */
    int largest_unit; /* Units must get smaller; this is the largest that may still come. */
    int64_t total_ms;
} duration_reader;

typedef struct {
    const char *start;
    size_t length;
} word;

static dw_status refuse(const duration_reader *reader, const char *cause, dw_error *err)
{
    return dw_fail(err, DW_INVALID, "the duration \"%.60s\" %s", reader->text, cause);
}

static bool is_word(word found, const char *wanted)
{
    return found.length == strlen(wanted) &&
           g_ascii_strncasecmp(found.start, wanted, found.length) == 0;
}

static bool is_noun(word found, const char *singular)
{
    bool is_plural = g_ascii_tolower(found.start[found.length - 1]) == 's';
    return is_word((word){ found.start, found.length - is_plural }, singular);
}

static int unit_named(word name)
{
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (is_word(name, units[unit].symbol))
            return unit;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (is_noun(name, units[unit].abbreviation) || is_noun(name, units[unit].name))
            return unit;
    return -1;
}

static bool is_month_or_year(const duration_reader *reader, word name)
{
    return (reader->in_iso_date && is_word(name, "m")) || is_word(name, "y") ||
           is_noun(name, "mo") || is_noun(name, "month") || is_noun(name, "yr") ||
           is_noun(name, "year");
}

/* In ISO 8601 a unit is one letter, and the T may follow it at once. */
static word read_unit_name(duration_reader *reader)
{
    dw_scan_space(&reader->cursor);
    word name = { .start = reader->cursor };
    name.length = dw_scan_letters(&reader->cursor);
    if (reader->in_iso_date && name.length > 1) {
        name.length = 1;
        reader->cursor = name.start + 1;
    }
    return name;
}

static dw_status read_unit(duration_reader *reader, int *unit, dw_error *err)
{
    word name = read_unit_name(reader);
    if (name.length == 0 && *name.start == ',')
        return refuse(reader, "has a comma; write a fraction with a point, as in 1.5h", err);
    if (name.length == 0)
        return refuse(reader, "has a number without a unit; add ms, s, m, h, d or w, as in 90s",
                      err);
    *unit = unit_named(name);
    if ((*unit < 0 || reader->in_iso_date) && is_month_or_year(reader, name))
        return refuse(reader,
                      "is ambiguous, as months and years vary in length; use days, as in 30d, or "
                      "a cron expression",
                      err);
    if (*unit < 0)
        return refuse(reader, "has an unknown unit; use ms, s, m, h, d or w", err);
    if (name.length == 1 && *name.start == 'M' && reader->largest_unit == WEEKS)
        return refuse(reader,
                      "is ambiguous, as M may be minutes or months; use m for minutes, or days, "
                      "as in 30d",
                      err);
    if (*unit < reader->largest_unit)
        return refuse(reader, "must give each unit once, the largest first, as in 1h30m", err);
    return DW_OK;
}

static dw_status read_term(duration_reader *reader, dw_error *err)
{
    int64_t whole = 0;
    int64_t billionths = 0;
    bool has_number = dw_scan_number(&reader->cursor, &whole);
    if (dw_scan_char(&reader->cursor, '.'))
        has_number = dw_scan_fraction(&reader->cursor, &billionths);
    if (!has_number)
        return refuse(reader, "cannot be read; write a number and a unit, as in 90s or 1h30m", err);

    int unit = 0;
    DW_TRY(read_unit(reader, &unit, err));
    int64_t unit_ms = units[unit].length_ms;
    reader->largest_unit = unit + 1;
    reader->total_ms += MIN(whole, LONGEST_MS / unit_ms + 1) * unit_ms +
                        (billionths * unit_ms + BILLION / 2) / BILLION;
    if (reader->total_ms > LONGEST_MS)
        return refuse(reader, "is too long; the limit is 1,000 years", err);
    return DW_OK;
}

dw_status dw_duration_parse(const char *text, int64_t *duration_ms, dw_error *err)
{
    duration_reader reader = { .text = text, .cursor = text };
    dw_scan_space(&reader.cursor);
    if (*reader.cursor == '-' || *reader.cursor == '+')
        return refuse(&reader, "has a sign; leave it out, as a duration is never negative", err);
    reader.in_iso_date = dw_scan_char(&reader.cursor, 'P');
    do {
        if (reader.in_iso_date && dw_scan_char(&reader.cursor, 'T')) {
            reader.in_iso_date = false;
            reader.largest_unit = MAX(reader.largest_unit, HOURS);
        }
        DW_TRY(read_term(&reader, err));
    } while (!dw_scan_end(&reader.cursor));
    *duration_ms = reader.total_ms;
    return DW_OK;
}

dw_short_text dw_duration_format(int64_t duration_ms)
{
    g_assert(duration_ms >= 0);
    dw_short_text result = { "0s" };
    gulong length = 0;
    for (const time_unit *unit = &units[DAYS]; duration_ms > 0; unit++) {
        if (duration_ms >= unit->length_ms)
            length +=
                g_snprintf(result.text + length, sizeof result.text - length,
                           "%" G_GINT64_FORMAT "%s", duration_ms / unit->length_ms, unit->symbol);
        duration_ms %= unit->length_ms;
    }
    return result;
}

void dw_duration_spell(GString *text, int64_t duration_ms)
{
    if (duration_ms == 0)
        g_string_append(text, "0 seconds");
    const time_unit *unit = &units[duration_ms % DW_WEEK_MS == 0 ? WEEKS : DAYS];
    for (; duration_ms > 0; unit++) {
        int64_t count = duration_ms / unit->length_ms;
        duration_ms %= unit->length_ms;
        if (count > 0)
            g_string_append_printf(text, "%" G_GINT64_FORMAT " %s%s%s", count, unit->name,
                                   count == 1 ? "" : "s", duration_ms > 0 ? " " : "");
    }
}
