#include "scheduler/model/parse/parts.h"

#include "scheduler/model/policy_words.h"
#include "scheduler/time/instant.h"

#define EVERY_MIN_MS 10
#define EXCEPTIONS_MAX 1000

/* In the order of dw_dialect, after "unstated". */
static const char *const dialect_words[] = { "standard", "quartz", "aws", NULL };

#define INTO(member) DW_INTO(dw_schedule_draft, member)
const dw_field dw_schedule_fields[] = {
    { "at", dw_read_any, INTO(at) },
    { "in", dw_read_duration, INTO(in_ms) },
    { "every", dw_read_duration, INTO(every_ms), .min = EVERY_MIN_MS },
    { "mode", dw_read_word, INTO(mode), .words = dw_mode_words },
    { "cron", dw_read_text, INTO(cron) },
    { "timezone", dw_read_zone, INTO(zone) },
    { "dialect", dw_read_word, INTO(dialect), .words = dialect_words },
    { "manual", dw_read_bool, INTO(manual) },
    { "on_start", dw_read_bool, INTO(on_start) },
    { "follows", dw_read_any, INTO(follows) },
    { "until", dw_read_any, INTO(until) },
    { "times", dw_read_int64, INTO(times), .min = 1 },
    { "except", dw_read_any, INTO(except) },
    { "jitter", dw_read_duration, INTO(jitter_ms) },
    { 0 },
};

const dw_dependent_field dw_dependent_fields[] = {
    { "mode", "every", NULL },     { "until", "every", "cron" },    { "times", "every", "cron" },
    { "except", "every", "cron" }, { "dialect", "cron", "except" }, { 0 },
};

bool dw_lacks_needed_field(const json_t *object, const dw_dependent_field *field)
{
    return dw_states(object, field->name) && !dw_states(object, field->needs) &&
           !(field->or_needs && dw_states(object, field->or_needs));
}

static void check_combination(const dw_place *at, const json_t *object,
                              const dw_schedule_draft *draft)
{
    static const char *const kinds[] = { "every", "cron", "manual", "on_start", "follows", NULL };
    static const char *const starts[] = { "at", "in", NULL };
    int kind = dw_pick_one(at, object, kinds, "a job has one kind of schedule");
    int start = dw_pick_one(at, object, starts, "give a time or a delay");
    if (start >= 0 && (draft->manual || draft->on_start || draft->follows))
        dw_fault_at(DW_MEMBER(at, starts[start]),
                    "cannot stand beside \"%s\", which takes the place of a schedule", kinds[kind]);

    for (const dw_dependent_field *field = dw_dependent_fields; field->name; field++)
        if (dw_lacks_needed_field(object, field))
            dw_fault_at(DW_MEMBER(at, field->name), "means nothing without \"%s%s%s\"",
                        field->needs, field->or_needs ? "\" or \"" : "",
                        field->or_needs ? field->or_needs : "");
}

static dw_dialect dialect_of(const dw_schedule_draft *draft)
{
    return (dw_dialect)(draft->dialect + 1);
}

static dw_cron *read_cron(const dw_place *at, const dw_schedule_draft *draft)
{
    dw_cron *cron = NULL;
    dw_error err;
    if (draft->cron && dw_cron_parse(draft->cron, dialect_of(draft), draft->zone, &cron, &err))
        dw_fault_at(at, "%s", err.message);
    return cron;
}

dw_exceptions *dw_read_exceptions(const dw_place *at, const json_t *list, dw_dialect dialect)
{
    if (!list || !dw_expect_type(at, list, JSON_ARRAY))
        return NULL;
    size_t count = json_array_size(list);
    if (count > EXCEPTIONS_MAX)
        dw_fault_at(at, "must have at most %d dates, ranges and expressions", EXCEPTIONS_MAX);
    if (count == 0 || count > EXCEPTIONS_MAX)
        return NULL;

    dw_exceptions *exceptions = dw_exceptions_new();
    for (size_t i = 0; i < count; i++) {
        const char *text = dw_expect_text(DW_ITEM(at, i), json_array_get(list, i));
        dw_error err;
        if (text && dw_exceptions_add(exceptions, text, dialect, &err) != DW_OK)
            dw_fault_at(DW_ITEM(at, i), "%s", err.message);
    }
    return exceptions;
}

static void read_bounds(const dw_place *at, const dw_schedule_draft *draft, const dw_zone *zone,
                        int64_t now_ms, dw_schedule *schedule)
{
    int64_t at_ms;
    if (draft->at && dw_expect_instant(DW_MEMBER(at, "at"), draft->at, zone, &at_ms))
        schedule->anchor_ms = at_ms;
    if (draft->until && dw_expect_instant(DW_MEMBER(at, "until"), draft->until, zone, &at_ms))
        schedule->until_ms = at_ms;
    if (schedule->until_ms < schedule->anchor_ms)
        dw_fault_at(DW_MEMBER(at, "until"), "is before \"at\", so the job would never run");
    if (now_ms + draft->in_ms >= DW_END_OF_TIME_MS)
        dw_fault_at(DW_MEMBER(at, "in"), "must end before the year 3000");
}

static dw_schedule_kind kind_of(const json_t *object, const dw_schedule_draft *draft,
                                const dw_cron *cron)
{
    if (cron)
        return DW_SCHEDULE_CRON;
    if (draft->every_ms > 0)
        return draft->mode ? DW_SCHEDULE_FIXED_DELAY : DW_SCHEDULE_FIXED_RATE;
    if (draft->on_start)
        return DW_SCHEDULE_ON_START;
    bool is_broken_series = dw_states(object, "cron") || dw_states(object, "every");
    return draft->manual || draft->follows || is_broken_series ? DW_SCHEDULE_MANUAL
                                                               : DW_SCHEDULE_ONCE;
}

void dw_fault_lacks_zone(const dw_place *at)
{
    dw_fault_at(DW_MEMBER(at, "timezone"), "is needed, as this machine's time zone has no IANA "
                                           "name; state it here, or with --timezone");
}

dw_schedule dw_read_schedule(const dw_place *at, json_t *object, const dw_schedule_draft *draft,
                             const dw_job_context *context)
{
    check_combination(at, object, draft);
    dw_schedule schedule = {
        .anchor_ms = DW_UNSET_MS,
        .every_ms = draft->every_ms,
        .cron = read_cron(DW_MEMBER(at, "cron"), draft),
        .zone = draft->zone,
        .until_ms = DW_NEVER_MS,
        .times = draft->times,
    };
    schedule.except = dw_read_exceptions(DW_MEMBER(at, "except"), draft->except, dialect_of(draft));
    schedule.kind = kind_of(object, draft, schedule.cron);
    if (!schedule.zone && schedule.cron)
        schedule.zone = dw_cron_prefix_zone(schedule.cron);

    /* A zone at fault has been listed: times without an offset need no second fault. */
    bool names_zone = schedule.zone || dw_states(object, "timezone");
    const dw_zone *zone = schedule.zone ?: context->zone ?: dw_zone_utc();
    read_bounds(at, draft, names_zone ? zone : NULL, context->now_ms, &schedule);

    if (schedule.cron || schedule.except) {
        schedule.zone = zone;
        if (!names_zone && !context->zone)
            dw_fault_lacks_zone(at);
        else if (!names_zone)
            json_object_set_new(object, "timezone", json_string(dw_zone_name(zone)));
    }
    return schedule;
}

int64_t dw_read_local_start(const dw_schedule_draft *draft)
{
    const char *text = json_string_value(draft->at);
    int64_t wall_ms = 0;
    dw_error err;
    bool is_local = text && dw_instant_parse(text, NULL, &wall_ms, &err) != DW_OK &&
                    dw_instant_parse(text, dw_zone_utc(), &wall_ms, &err) == DW_OK;
    return is_local ? wall_ms : DW_NEVER_MS;
}

void dw_schedule_release(dw_schedule *schedule)
{
    if (schedule->cron)
        dw_cron_free((dw_cron *)g_steal_pointer(&schedule->cron));
    if (schedule->except)
        dw_exceptions_free((dw_exceptions *)g_steal_pointer(&schedule->except));
}
