/* A job's action or steps, with what each step inherits. */
#include "scheduler/model/actions/type.h"
#include "scheduler/model/parse/parts.h"
#include "scheduler/model/parse/statuses.h"
#include "scheduler/model/parse/step_rules.h"
#include "scheduler/model/words.h"

#define ATTEMPTS_MAX 1000
#define FACTOR_MAX 1000

#define ACTION_FIELD(KIND, word)                                                                   \
    { #word, dw_read_any, DW_INTO(dw_step_draft, actions[DW_ACTION_##KIND]) },
static const dw_field action_fields[] = { DW_ACTION_KINDS(ACTION_FIELD){ 0 } };

const dw_field dw_step_fields[] = {
    { .fields = action_fields },
    { "pool", dw_read_text, DW_INTO(dw_step_draft, pool), .min = 1, .max = DW_NAME_LENGTH_MAX },
    { "timeout", dw_read_duration, DW_INTO(dw_step_draft, timeout_ms), .min = 1,
      .max = DW_TIMEOUT_MAX_MS },
    { "retry", dw_read_any, DW_INTO(dw_step_draft, retry) },
    { 0 },
};

typedef struct {
    const char *name;
    dw_step_draft own;
    dw_step_rules_draft rules;
} listed_step;

static const dw_field listed_step_fields[] = {
    { "name", dw_read_text, DW_INTO(listed_step, name), .min = 1, .max = DW_NAME_LENGTH_MAX },
    { DW_INTO(listed_step, own), .fields = dw_step_fields },
    { DW_INTO(listed_step, rules), .fields = dw_step_rule_fields },
    { 0 },
};

static void read_factor(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                        void *out)
{
    double factor = json_number_value(value);
    if (factor >= 1 && factor <= FACTOR_MAX)
        *(double *)out = factor;
    else
        dw_fault_at(at, "must be a number from 1 to %d", FACTOR_MAX);
}

typedef struct {
    dw_retry retry;
    json_t *statuses;
} retry_draft;

static const dw_field retry_fields[] = {
    { "attempts", dw_read_int, DW_INTO(retry_draft, retry.attempts), .min = 1,
      .max = ATTEMPTS_MAX },
    { "backoff", dw_read_duration, DW_INTO(retry_draft, retry.backoff_ms) },
    { "factor", read_factor, DW_INTO(retry_draft, retry.factor) },
    { "max_backoff", dw_read_duration, DW_INTO(retry_draft, retry.max_backoff_ms) },
    { "statuses", dw_read_any, DW_INTO(retry_draft, statuses) },
    { 0 },
};

/* `value` may be NULL. The attempts stay 0 unless stated, since their default is the action's. */
static dw_retry read_retry(const dw_place *at, json_t *value, dw_spec *spec)
{
    retry_draft draft = {
        .retry = { .backoff_ms = DW_SECOND_MS, .factor = 3, .max_backoff_ms = DW_UNSET_MS },
    };
    if (json_is_object(value))
        dw_read_fields(at, value, retry_fields, &draft);
    else if (value)
        dw_fault_at(at, "must be an object, such as {\"attempts\":3}");
    if (draft.statuses)
        draft.retry.statuses =
            dw_read_statuses(DW_MEMBER(at, "statuses"), draft.statuses, 300, spec);
    /* The default cap does not cut short a backoff that was asked for. */
    if (draft.retry.max_backoff_ms == DW_UNSET_MS)
        draft.retry.max_backoff_ms = MAX(6 * DW_HOUR_MS, draft.retry.backoff_ms);
    return draft.retry;
}

void dw_fault_lacks_action(const dw_place *at, unsigned use)
{
    const char *words[DW_ACTION_KIND_COUNT + 2] = { 0 };
    size_t count = 0;
    for (dw_action_kind kind = 0; kind < DW_ACTION_KIND_COUNT; kind++) {
        if (dw_action_types[kind]->serves & use)
            words[count++] = dw_action_words[kind];
    }
    words[count] = use & DW_FOR_JOBS ? "steps" : NULL;
    g_autofree char *choices = dw_quote_choices(words);
    dw_fault_at(at, "%s needs an action: %s",
                use & DW_FOR_JOBS    ? "a job"
                : use & DW_FOR_STEPS ? "a step"
                                     : "an alert",
                choices);
}

static void check_one_action(const dw_place *at, const dw_step_draft *draft, unsigned use,
                             bool has_steps)
{
    static const char *const words[] = { DW_ACTION_WORDS "steps", NULL };
    const char *first = NULL;
    for (size_t i = 0; words[i]; i++) {
        bool is_kind = i < DW_ACTION_KIND_COUNT;
        if (is_kind ? !draft->actions[i] : !has_steps)
            continue;
        if (is_kind && !(dw_action_types[i]->serves & use))
            dw_fault_at(DW_MEMBER(at, words[i]), "is only for %s",
                        dw_action_types[i]->serves & DW_FOR_JOBS ? "a job without steps"
                                                                 : "an alert");
        else if (first)
            dw_fault_at(DW_MEMBER(at, words[i]),
                        "cannot stand beside \"%s\"; give exactly one action, or chain several as "
                        "\"steps\"",
                        first);
        first = first ?: words[i];
    }
    if (!first)
        dw_fault_lacks_action(at, use);
}

static dw_action read_action(const dw_place *at, const dw_step_draft *draft, dw_spec *spec,
                             const char **default_key)
{
    for (dw_action_kind kind = 0; kind < DW_ACTION_KIND_COUNT; kind++) {
        if (!draft->actions[kind])
            continue;
        const dw_action_type *type = dw_action_types[kind];
        int64_t since = at->faults->count;
        dw_action action = type->parse(DW_MEMBER(at, dw_action_words[kind]), draft->actions[kind],
                                       spec, default_key);
        spec->has_command |= type->runs_commands;
        return at->faults->count == since ? action : *type->inert;
    }
    return *dw_action_types[0]->inert; /* The missing action is already listed as a fault. */
}

/* `inherited` holds the pool, key, timeout and retry that hold unless the step has its own. */
static dw_step read_step(const dw_place *at, const dw_step_draft *draft, const dw_step *inherited,
                         int on_interrupt, dw_spec *spec)
{
    dw_step step = *inherited;
    const char *default_key = NULL;
    step.action = read_action(at, draft, spec, &default_key);
    step.origin = default_key;
    step.key = step.key ? step.key : default_key;
    step.pool_is_own = draft->pool != NULL;
    if (draft->pool)
        step.pool = draft->pool;
    if (draft->timeout_ms)
        step.timeout_ms = draft->timeout_ms;
    if (draft->retry)
        step.retry = read_retry(DW_MEMBER(at, "retry"), draft->retry, spec);

    const dw_action_type *type = dw_type_of(&step.action);
    if (!step.timeout_ms)
        step.timeout_ms = step.action.finishes_later ? DW_DAY_MS : type->default_timeout_ms;
    step.states_attempts = step.retry.attempts > 0;
    if (!step.retry.attempts)
        step.retry.attempts = type->default_attempts;
    step.retry_on_interrupt = on_interrupt < 0 ? type->default_retry_on_interrupt : on_interrupt;
    return step;
}

static bool is_step_list(const dw_place *at, const json_t *steps)
{
    if (!dw_expect_type(at, steps, JSON_ARRAY))
        return false;
    if (json_array_size(steps) >= 1 && json_array_size(steps) <= DW_STEPS_MAX)
        return true;
    dw_fault_at(at, "must have 1 to %d steps", DW_STEPS_MAX);
    return false;
}

static void read_list(const dw_place *at, const dw_work_draft *draft, dw_spec *spec)
{
    dw_step inherited = {
        .pool = draft->own.pool,
        .key = draft->key,
        .timeout_ms = draft->own.timeout_ms,
        .retry = read_retry(DW_MEMBER(at, "retry"), draft->own.retry, spec),
    };
    const dw_place *list = DW_MEMBER(at, "steps");
    for (int i = 0; i < spec->step_count; i++) {
        const dw_place *item = DW_ITEM(list, i);
        listed_step listed = { 0 };
        if (dw_read_fields(item, json_array_get(draft->steps, i), listed_step_fields, &listed))
            check_one_action(item, &listed.own, DW_FOR_STEPS, false);
        spec->steps[i] = read_step(item, &listed.own, &inherited, draft->on_interrupt, spec);
        spec->steps[i].name = listed.name;
        dw_read_step_rules(item, &listed.rules, &spec->steps[i], spec);
        inherited.pool = spec->steps[i].pool;
    }
}

void dw_read_steps(const dw_place *at, const dw_work_draft *draft, dw_spec *spec)
{
    check_one_action(at, &draft->own, draft->use, draft->steps != NULL);
    spec->has_steps = draft->steps && is_step_list(DW_MEMBER(at, "steps"), draft->steps);
    spec->step_count = spec->has_steps ? (int)json_array_size(draft->steps) : 1;
    spec->steps = dw_spec_own(spec, g_new(dw_step, spec->step_count));
    if (spec->has_steps) {
        read_list(at, draft, spec);
    } else {
        dw_step inherited = { .key = draft->key, .retry = read_retry(at, NULL, spec) };
        spec->steps[0] = read_step(at, &draft->own, &inherited, draft->on_interrupt, spec);
    }
}
