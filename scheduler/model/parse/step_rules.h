/* What only a listed step can say: when it runs, and how often. */
#pragma once

#include "scheduler/model/json/fields.h"
#include "scheduler/model/spec.h"

typedef struct {
    int64_t delay_ms;
    bool always;
    json_t *stop_on, *each;
} dw_step_rules_draft;

extern const dw_field dw_step_rule_fields[];

/* For a step that has its action. */
void dw_read_step_rules(const dw_place *at, const dw_step_rules_draft *draft, dw_step *step,
                        dw_spec *spec);
