/* The values of one cron field as a list, and how to say it. Private to this room. */
#pragma once

#include "scheduler/time/cron_fields.h"

typedef struct {
    int count;
    int cycle; /* The size of the field. */
    short values[DW_CRON_LAST_YEAR - DW_CRON_FIRST_YEAR + 1];
} dw_values;

typedef void dw_value_sayer(GString *text, int value);

/* In rising order, but weekdays from Monday. Where hours, months or weekdays run through the end
 * of their field, the list starts with that run: 22, 23, 0, 1. */
dw_values dw_values_of(const dw_cron *cron, dw_cron_field field);

/* The distance between neighbours, if there are any and it is always the same; else 0. */
int dw_values_step(const dw_values *list);

/* The step, if it starts at 0 and also leads round to 0 again; else 0. */
int dw_values_even_step(const dw_values *list);

/* The index after the run of consecutive values that starts at `index`. */
int dw_values_run_end(const dw_values *list, int index);

/* Whether dw_say_values would say any of them as a range. */
bool dw_values_have_range(const dw_values *list);

/* "1 to 3, 7 and 9", or "0, 7, 14 and so on to 56". */
void dw_say_values(GString *text, const dw_values *list, dw_value_sayer *say);
