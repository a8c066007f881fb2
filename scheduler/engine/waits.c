#include "scheduler/engine/waits.h"

#include "scheduler/engine/access.h"
#include "scheduler/engine/claim.h"
#include "scheduler/engine/commands.h"
#include "scheduler/engine/fire.h"
#include "scheduler/engine/state.h"

/* How often a wait asks whether its client is still there. */
#define ABANDONMENT_CHECK_MS DW_SECOND_MS

typedef struct dw_wait dw_wait;

/* Waits are few, and each is a look-up or two, so every step looks at them all. */
struct dw_wait {
    bool (*is_over)(dw_engine *engine, dw_wait *wait); /* NULL: it waits for quiet. */
    int64_t id;
    char *name; /* Of a pool, or of a note. */
    dw_command_fn then;
    int64_t deadline_mono_ms, check_at_mono_ms;
};

static bool run_has_finished(dw_engine *engine, dw_wait *wait)
{
    return !dw_index_run(engine->index, wait->id);
}

static bool job_has_run(dw_engine *engine, dw_wait *wait)
{
    if (!dw_txn_has_seen_job(engine->txn, wait->id) &&
        !g_hash_table_contains(engine->turns.changed_job_ids, GSIZE_TO_POINTER(wait->id)))
        return false;
    const dw_job *job = dw_txn_job(engine->txn, wait->id);
    if (!job || (!dw_job_is_live(job) && !dw_index_line(engine->index, job->id)))
        return true;
    if (!job->last_run_id)
        return false;
    wait->is_over = run_has_finished;
    wait->id = job->last_run_id;
    return run_has_finished(engine, wait);
}

static bool pool_is_idle(dw_engine *engine, dw_wait *wait)
{
    const dw_pool_entry *pool = dw_pool_index_find(engine->index->pools, wait->name);
    if (!pool)
        return true;
    dw_pool_state state = pool->settings->state;
    bool has_nothing_to_start = state == DW_POOL_OPEN
                                    ? pool->queued == 0 && !dw_can_admit(engine, pool)
                                    : state == DW_POOL_PAUSED || state == DW_POOL_STOPPED;
    return pool->running == 0 && has_nothing_to_start;
}

static bool pool_has_task(dw_engine *engine, dw_wait *wait)
{
    const dw_pool_entry *pool = dw_pool_index_find(engine->index->pools, wait->name);
    return !pool || pool->settings->kind != DW_POOL_EXTERNAL || dw_can_lease(engine, pool);
}

static bool output_has_come(dw_engine *engine, dw_wait *wait)
{
    const dw_run_entry *entry = dw_index_run(engine->index, wait->id);
    return !entry || entry->state != DW_RUN_RUNNING ||
           g_hash_table_contains(engine->turns.outputs, wait->name);
}

static void begin_wait(dw_engine *engine, dw_waiter waiter, dw_wait wait)
{
    wait.then = waiter.then;
    wait.deadline_mono_ms =
        waiter.wait_ms == DW_NEVER_MS ? DW_NEVER_MS : engine->mono_ms + waiter.wait_ms;
    wait.check_at_mono_ms = engine->mono_ms + ABANDONMENT_CHECK_MS;
    waiter.command->wait = g_memdup2(&wait, sizeof wait);
}

void dw_wait_for_run(dw_engine *engine, dw_waiter waiter, int64_t run_id)
{
    begin_wait(engine, waiter, (dw_wait){ .is_over = run_has_finished, .id = run_id });
}

void dw_wait_for_job(dw_engine *engine, dw_waiter waiter, int64_t job_id)
{
    begin_wait(engine, waiter, (dw_wait){ .is_over = job_has_run, .id = job_id });
}

void dw_wait_for_idle_pool(dw_engine *engine, dw_waiter waiter, const char *pool)
{
    begin_wait(engine, waiter, (dw_wait){ .is_over = pool_is_idle, .name = g_strdup(pool) });
}

void dw_wait_for_task(dw_engine *engine, dw_waiter waiter, const char *pool)
{
    begin_wait(engine, waiter, (dw_wait){ .is_over = pool_has_task, .name = g_strdup(pool) });
}

void dw_wait_for_output(dw_engine *engine, dw_waiter waiter, int64_t run_id, const char *note)
{
    begin_wait(engine, waiter,
               (dw_wait){ .is_over = output_has_come, .id = run_id, .name = g_strdup(note) });
}

void dw_wait_for_quiet(dw_engine *engine, dw_waiter waiter)
{
    begin_wait(engine, waiter, (dw_wait){ 0 });
}

/* Gives the function that is to follow. */
static dw_command_fn end_wait(dw_engine *engine, dw_command *command)
{
    g_autofree dw_wait *wait = g_steal_pointer(&command->wait);
    g_free(wait->name);
    g_queue_unlink(&engine->waiting, &command->link);
    g_queue_push_tail_link(&engine->answered, &command->link);
    return wait->then;
}

static void resume_if_over(dw_engine *engine, dw_command *command, bool is_quiet)
{
    if (dw_check_actor(engine, command->actor, &command->error) != DW_OK) {
        end_wait(engine, command);
        /* What it did before the wait stands, so it is answered as if it had not waited. */
        if (command->actor->has_changed)
            command->error.status = DW_OK;
        return;
    }
    dw_wait *wait = command->wait;
    bool is_over = engine->stop.is_stopping || engine->mono_ms >= wait->deadline_mono_ms ||
                   (wait->is_over ? wait->is_over(engine, wait) : is_quiet);
    if (!is_over && engine->mono_ms < wait->check_at_mono_ms)
        return;
    wait->check_at_mono_ms = engine->mono_ms + ABANDONMENT_CHECK_MS;

    if (command->is_abandoned && command->is_abandoned(command)) {
        end_wait(engine, command);
        dw_error_set(&command->error, DW_UNAVAILABLE, "client_gone", NULL,
                     "the client closed its connection during the wait");
    } else if (is_over) {
        dw_command_fn then = end_wait(engine, command);
        command->error.status = then ? dw_act(engine, command, then) : DW_OK;
        g_assert(!command->wait);
    }
}

void dw_resume_waits(dw_engine *engine, bool is_quiet)
{
    for (GList *link = engine->waiting.head, *next; link; link = next) {
        next = link->next;
        resume_if_over(engine, link->data, is_quiet);
    }
}

int64_t dw_waits_next_wake_mono_ms(const dw_engine *engine)
{
    int64_t wake_ms = DW_NEVER_MS;
    for (const GList *link = engine->waiting.head; link; link = link->next) {
        const dw_wait *wait = ((const dw_command *)link->data)->wait;
        wake_ms = MIN(wake_ms, MIN(wait->deadline_mono_ms, wait->check_at_mono_ms));
    }
    return wake_ms;
}

void dw_drop_waits(dw_engine *engine)
{
    while (engine->waiting.head)
        end_wait(engine, engine->waiting.head->data);
}
