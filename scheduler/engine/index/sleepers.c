/* Runs that wait for a step's delay. There may be millions, so each has a small entry of its own,
 * and no dw_run_entry. */
#include "scheduler/engine/index/private.h"

#include "scheduler/base/numbers.h"

typedef struct sleeper {
    dw_id_item item;
    dw_timer timer;
    struct sleeper *previous, *next; /* A ring of its job's, with the held ones first. */
    int64_t job_id, spec_id;
    GQuark step_pools;
    int8_t step;
    bool held : 1, is_owed : 1, is_backfill : 1, holds_up_others : 1;
} sleeper;

typedef struct {
    dw_id_item item;
    sleeper *first;
    int count, holding_up;
} job_sleepers;

void dw_sleepers_init(dw_index *index)
{
    index->sleepers = dw_id_table_new(sizeof(sleeper));
    index->job_sleepers = dw_id_table_new(sizeof(job_sleepers));
    index->sleeper_timers = dw_wheel_new(index->now_ms);
}

int64_t dw_sleepers_remove(dw_index *index, int64_t id)
{
    sleeper *it = dw_id_table_find(index->sleepers, id);
    if (!it)
        return 0;
    int64_t job_id = it->job_id;
    job_sleepers *ring = dw_id_table_find(index->job_sleepers, job_id);
    it->previous->next = it->next;
    it->next->previous = it->previous;
    ring->first = ring->first == it ? it->next : ring->first;
    ring->holding_up -= it->holds_up_others;
    if (--ring->count == 0)
        dw_id_table_remove(index->job_sleepers, ring);
    dw_wheel_cancel(index->sleeper_timers, &it->timer);
    dw_id_table_remove(index->sleepers, it);
    return job_id;
}

void dw_sleepers_add(dw_index *index, const dw_run *run)
{
    sleeper *it = dw_id_table_add(index->sleepers, run->id);
    job_sleepers *ring = dw_id_table_find(index->job_sleepers, run->job_id)
                             ?: dw_id_table_add(index->job_sleepers, run->job_id);
    *it = (sleeper){
        it->item,
        .previous = ring->first ? ring->first->previous : it,
        .next = ring->first ?: it,
        .job_id = run->job_id,
        .spec_id = run->spec_id,
        .step_pools = g_quark_from_string(run->step_pools),
        .step = (int8_t)run->step,
        .held = run->held,
        .is_owed = run->is_owed,
        .is_backfill = run->trigger == DW_TRIGGER_BACKFILL,
        /* Before its first attempt, and after a manual retry, it has not taken its turn. */
        .holds_up_others = run->in_order && !run->held && run->step > 1 && !run->is_owed,
    };
    it->previous->next = it->next->previous = it;
    ring->first = ring->first && !run->held ? ring->first : it;
    ring->count++;
    ring->holding_up += it->holds_up_others;
    dw_wheel_arm(index->sleeper_timers, &it->timer, run->wake_at_ms);
}

void dw_sleepers_advance(dw_index *index)
{
    dw_wheel_advance(index->sleeper_timers, index->now_ms);
    for (dw_timer *timer; (timer = dw_wheel_pop(index->sleeper_timers));)
        g_array_append_val(index->overdue_run_ids, DW_OWNER(timer, sleeper, timer)->item.id);
}

bool dw_sleepers_hold_up(const dw_index *index, int64_t job_id)
{
    const job_sleepers *ring = dw_id_table_find(index->job_sleepers, job_id);
    return ring && ring->holding_up > 0;
}

int64_t dw_index_count_sleepers(const dw_index *index, int64_t job_id)
{
    const job_sleepers *ring = dw_id_table_find(index->job_sleepers, job_id);
    return ring ? ring->count : 0;
}

int64_t dw_job_of_sleeper(const dw_index *index, int64_t id)
{
    const sleeper *it = dw_id_table_find(index->sleepers, id);
    return it ? it->job_id : 0;
}

static void add_if(const sleeper *it, dw_run_test matches, const void *context, GArray *ids)
{
    dw_run_entry outline = { it->item.id,
                             it->spec_id,
                             .step_pools = g_quark_to_string(it->step_pools),
                             .step = it->step,
                             .state = DW_RUN_WAITING,
                             .held = it->held,
                             .is_owed = it->is_owed,
                             .is_backfill = it->is_backfill };
    if (!matches || matches(&outline, context))
        g_array_append_val(ids, it->item.id);
}

void dw_index_list_sleepers(const dw_index *index, dw_run_test matches, const void *context,
                            GArray *ids)
{
    for (const sleeper *it = NULL; (it = dw_id_table_next(index->sleepers, it));)
        add_if(it, matches, context, ids);
}

void dw_index_first_sleepers(const dw_index *index, int64_t job_id, bool held, unsigned limit,
                             dw_run_test matches, const void *context, GArray *ids)
{
    const job_sleepers *ring = dw_id_table_find(index->job_sleepers, job_id);
    const sleeper *it = !ring ? NULL : held ? ring->first : ring->first->previous;
    for (int left = ring ? ring->count : 0; left > 0 && it->held == held && ids->len < limit;
         left--, it = held ? it->next : it->previous)
        add_if(it, matches, context, ids);
}
