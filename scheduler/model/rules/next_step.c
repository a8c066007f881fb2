#include "scheduler/model/rules/next_step.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/item_counts.h"

static const dw_step *next_step(const dw_run *run)
{
    return &run->spec->steps[run->step];
}

bool dw_step_takes_handover(const dw_step *step)
{
    return step->each.is_on || dw_type_of(&step->action)->takes_input(&step->action);
}

bool dw_run_hands_over(const dw_run *run)
{
    return run->step < run->spec->step_count && dw_step_takes_handover(next_step(run)) &&
           (next_step(run)->always || !(run->failed_step || run->has_stopped));
}

bool dw_next_step_needs_input(const dw_run *run)
{
    if (!dw_run_hands_over(run))
        return false;
    const dw_step *next = next_step(run);
    return next->each.is_on || !dw_type_of(&next->action)->can_do_without_input(&next->action);
}

size_t dw_large_handover_max(const dw_run *run)
{
    if (run->parent_id || !dw_next_step_needs_input(run))
        return 0;
    if (next_step(run)->each.is_on)
        return DW_LIST_BYTES_MAX;
    return dw_type_of(&next_step(run)->action)->takes_large_input ? DW_COMMAND_INPUT_MAX : 0;
}
