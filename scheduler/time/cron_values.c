#include "scheduler/time/cron_values.h"

#include "scheduler/time/english.h"

enum {
    SHORTEST_RANGE = 3,
    LONGEST_SPELLED_STEPS = 6
};

/* Where the list starts, as an index into the field. */
static int start_of(const dw_cron *cron, dw_cron_field field)
{
    bool wraps = field == DW_CRON_HOUR || field == DW_CRON_MONTH || field == DW_CRON_WEEKDAY;
    if (!wraps || dw_cron_has_all(cron, field))
        return 0;
    int size = dw_cron_field_kinds[field].size;
    int start = field == DW_CRON_WEEKDAY ? DW_MONDAY : 0;
    uint64_t set = cron->sets[field];
    while (set & DW_BIT(start) && set & DW_BIT((start + size - 1) % size))
        start = (start + size - 1) % size;
    return start;
}

dw_values dw_values_of(const dw_cron *cron, dw_cron_field field)
{
    const dw_cron_field_kind *kind = &dw_cron_field_kinds[field];
    dw_values list = { .cycle = kind->size };
    int start = start_of(cron, field);
    for (int index = start; index < start + kind->size; index++) {
        int value = kind->first + (index < kind->size ? index : index - kind->size);
        if (dw_cron_has(cron, field, value))
            list.values[list.count++] = (short)value;
    }
    return list;
}

static int distance_to(const dw_values *list, int index)
{
    int distance = list->values[index] - list->values[index - 1];
    return distance < 0 ? distance + list->cycle : distance;
}

int dw_values_step(const dw_values *list)
{
    for (int index = 2; index < list->count; index++)
        if (distance_to(list, index) != distance_to(list, 1))
            return 0;
    return list->count > 1 ? distance_to(list, 1) : 0;
}

int dw_values_even_step(const dw_values *list)
{
    int step = dw_values_step(list);
    return list->values[0] == 0 && step * list->count == list->cycle ? step : 0;
}

int dw_values_run_end(const dw_values *list, int index)
{
    do
        index++;
    while (index < list->count && distance_to(list, index) == 1);
    return index;
}

/* The index after the range or single value that starts at `index`. */
static int item_end(const dw_values *list, int index)
{
    int end = dw_values_run_end(list, index);
    return end - index >= SHORTEST_RANGE ? end : index + 1;
}

bool dw_values_have_range(const dw_values *list)
{
    for (int index = 0; index < list->count; index++)
        if (item_end(list, index) > index + 1)
            return true;
    return false;
}

static void say_steps(GString *text, const dw_values *list, dw_value_sayer *say)
{
    say(text, list->values[0]);
    say(g_string_append(text, ", "), list->values[1]);
    say(g_string_append(text, ", "), list->values[2]);
    say(g_string_append(text, " and so on to "), list->values[list->count - 1]);
}

void dw_say_values(GString *text, const dw_values *list, dw_value_sayer *say)
{
    if (list->count > LONGEST_SPELLED_STEPS && dw_values_step(list) > 1) {
        say_steps(text, list, say);
        return;
    }
    for (int index = 0, end = 0; index < list->count; index = end) {
        end = item_end(list, index);
        if (index > 0)
            g_string_append(text, end == list->count ? " and " : ", ");
        say(text, list->values[index]);
        if (end - index > 1)
            say(g_string_append(text, " to "), list->values[end - 1]);
    }
}
