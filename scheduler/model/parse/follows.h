/* The schedule `follows`. */
#pragma once

#include "scheduler/model/json/faults.h"
#include "scheduler/model/set.h"

/* `own_name` may be NULL. */
dw_follows dw_read_follows(const dw_place *at, json_t *value, const char *own_name, dw_spec *spec);

/* Puts each job of a checked set after those in it that it follows, or lists a cycle as a fault. */
void dw_put_leaders_first(dw_set *set, dw_faults *faults);
