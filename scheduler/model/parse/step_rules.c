#include "scheduler/model/parse/step_rules.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/parse/parts.h"

#define DELAY_MAX_MS (3660 * DW_DAY_MS)

const dw_field dw_step_rule_fields[] = {
    { "in", dw_read_duration, DW_INTO(dw_step_rules_draft, delay_ms), .max = DELAY_MAX_MS },
    { "always", dw_read_bool, DW_INTO(dw_step_rules_draft, always) },
    { "stop_on", dw_read_any, DW_INTO(dw_step_rules_draft, stop_on) },
    { "each", dw_read_any, DW_INTO(dw_step_rules_draft, each) },
    { 0 },
};

static const dw_field each_fields[] = {
    { "concurrency", dw_read_int, DW_INTO(dw_each, concurrency), .min = 1, .max = DW_ITEMS_MAX },
    { "tolerate", dw_read_int, DW_INTO(dw_each, tolerate), .max = DW_ITEMS_MAX },
    { "lines", dw_read_bool, DW_INTO(dw_each, by_lines) },
    { 0 },
};

static void read_each(const dw_place *at, json_t *value, dw_step *step)
{
    step->each = (dw_each){ .is_on = !json_is_false(value), .concurrency = DW_ITEMS_MAX };
    if (json_is_object(value))
        dw_read_fields(at, value, each_fields, &step->each);
    else if (!json_is_boolean(value))
        dw_fault_at(at, "must be true, or an object such as {\"concurrency\":10}");
    if (step->each.is_on && !dw_type_of(&step->action)->takes_input(&step->action))
        dw_fault_at(at, "hands each item over as the body or stdin, so the action cannot bring "
                        "its own");
}

static void read_stop_codes(const dw_place *at, json_t *list, dw_step *step, dw_spec *spec)
{
    const dw_action_type *type = dw_type_of(&step->action);
    if (step->each.is_on)
        dw_fault_at(at, "cannot stand beside \"each\", since one item does not end the run");
    else if (!type->code_is_http_status && !type->runs_commands)
        dw_fault_at(at, "needs a status or an exit code, and this action has neither");
    if (!dw_expect_type(at, list, JSON_ARRAY))
        return;
    dw_field range =
        type->code_is_http_status ? (dw_field){ .min = 200, .max = 599 } : (dw_field){ .max = 255 };
    step->stop_code_count = json_array_size(list);
    int *codes = dw_spec_own(spec, g_new0(int, step->stop_code_count));
    for (size_t i = 0; i < step->stop_code_count; i++)
        dw_read_int(DW_ITEM(at, i), json_array_get(list, i), &range, &codes[i]);
    step->stop_codes = codes;
}

void dw_read_step_rules(const dw_place *at, const dw_step_rules_draft *draft, dw_step *step,
                        dw_spec *spec)
{
    step->delay_ms = draft->delay_ms;
    step->always = draft->always;
    if (draft->each)
        read_each(DW_MEMBER(at, "each"), draft->each, step);
    if (draft->stop_on)
        read_stop_codes(DW_MEMBER(at, "stop_on"), draft->stop_on, step, spec);
}
