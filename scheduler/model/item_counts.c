/* They are stored as text: the numbers of one step after another, each followed by a space. */
#include "scheduler/model/item_counts.h"

#include <inttypes.h>

/* Gives where the first counts of this step or a later one start, or the end of the text. */
static char *find(char *text, int step, dw_item_counts *found)
{
    int64_t *numbers[] = { &found->step,   &found->count,    &found->made,      &found->succeeded,
                           &found->failed, &found->after_id, &found->retried_id };
    while (text && *text) {
        char *rest = text;
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            *numbers[i] = g_ascii_strtoll(rest, &rest, 10);
        if (found->step >= step || *rest != ' ')
            break;
        text = rest + 1;
    }
    return text;
}

dw_item_counts dw_item_counts_at(const dw_run *run, int step)
{
    dw_item_counts found = { 0 };
    find(run->item_counts, step, &found);
    return found.step == step ? found : (dw_item_counts){ 0 };
}

void dw_drop_item_counts(dw_run *run, int step)
{
    char *from = find(run->item_counts, step, &(dw_item_counts){ 0 });
    if (from)
        *from = '\0';
}

void dw_set_item_counts(dw_run *run, dw_item_counts counts)
{
    dw_drop_item_counts(run, (int)counts.step);
    g_autofree char *earlier = run->item_counts;
    run->item_counts = g_strdup_printf(
        "%s%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " ",
        earlier ?: "", counts.step, counts.count, counts.made, counts.succeeded, counts.failed,
        counts.after_id, counts.retried_id);
}
