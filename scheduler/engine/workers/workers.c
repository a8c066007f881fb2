#include "scheduler/engine/workers/workers.h"

#include "scheduler/base/log.h"
#include "scheduler/engine/workers/launches.h"
#include "scheduler/model/names.h"
#include "scheduler/queues/wheel.h"

#include <string.h>

/* A worker enforces the timeout itself; this much later, the engine takes it for stuck. */
#define BACKSTOP_MS (10 * DW_SECOND_MS)

/* Each start makes its pool count as brisk for a little longer, up to a limit. A shared store has
 * fewer and longer rounds. */
static const struct {
    int64_t for_a_start_us, most_us;
} briskness[] = { [false] = { 200, 10000 }, [true] = { 400, 100000 } };

struct dw_workers {
    const dw_engine_options *options;
    GHashTable *by_pool;     /* dw_pool_workers */
    GHashTable *assignments; /* By run id. */
    GPtrArray *unlaunched;   /* dw_launch */
    GArray *results;
    dw_wheel *backstops;
    dw_catalog *shaped;
    int64_t last_spare_key;
    int extra_threads;
    unsigned outliving; /* Of the assignments. */
};

/* An attempt that a worker has. */
typedef struct {
    dw_own_launch own;
    int64_t key; /* Its run's id, or one below 0 once the run has gone on without it. */
    const dw_engine_options *options;
    dw_pool_workers *pool_workers; /* NULL once it has been given up. */
    bool has_own_worker;
    bool had_ended; /* When it was adopted. */
    dw_timer backstop;
} assignment;

static void free_assignment(assignment *ended)
{
    dw_own_launch_clear(&ended->own);
    g_free(ended);
}

static void free_pool_workers(void *pool_workers)
{
    g_ptr_array_unref(((dw_pool_workers *)pool_workers)->attempts_by_worker);
    g_free(((dw_pool_workers *)pool_workers)->shortage);
    g_free(pool_workers);
}

static void clear_result(void *pending)
{
    dw_result_clear(&((dw_pending_result *)pending)->result);
    g_free(((dw_pending_result *)pending)->pool);
}

dw_workers *dw_workers_new(const dw_engine_options *options, int64_t mono_ms)
{
    dw_workers *workers = g_new0(dw_workers, 1);
    workers->options = options;
    workers->by_pool = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_pool_workers);
    workers->assignments = g_hash_table_new(g_int64_hash, g_int64_equal);
    workers->unlaunched = g_ptr_array_new();
    workers->results = g_array_new(false, false, sizeof(dw_pending_result));
    g_array_set_clear_func(workers->results, clear_result);
    workers->backstops = dw_wheel_new(mono_ms);
    return workers;
}

void dw_workers_free(dw_workers *workers)
{
    g_list_free_full(g_hash_table_get_values(workers->assignments),
                     (GDestroyNotify)free_assignment);
    g_hash_table_unref(workers->assignments);
    g_hash_table_unref(workers->by_pool);
    g_ptr_array_unref(workers->unlaunched);
    g_array_unref(workers->results);
    dw_wheel_free(workers->backstops);
    g_clear_pointer(&workers->shaped, dw_catalog_unref);
    g_free(workers);
}

dw_pool_workers *dw_workers_of(dw_workers *workers, const char *pool)
{
    dw_pool_workers *pool_workers = g_hash_table_lookup(workers->by_pool, pool);
    if (!pool_workers) {
        pool_workers = g_new0(dw_pool_workers, 1);
        pool_workers->attempts_by_worker = g_ptr_array_new();
        g_hash_table_insert(workers->by_pool, g_strdup(pool), pool_workers);
    }
    return pool_workers;
}

static void count_extra_threads(dw_workers *workers, dw_pool_workers *pool_workers)
{
    int extra = MAX(0, pool_workers->busy - pool_workers->core);
    workers->extra_threads += extra - pool_workers->extra_threads;
    pool_workers->extra_threads = extra;
}

static void note_core(dw_workers *workers, dw_pool_workers *pool_workers, const dw_pool *pool)
{
    pool_workers->core = dw_pool_has_threads(pool) ? pool->core : G_MAXINT;
    count_extra_threads(workers, pool_workers);
}

/* Forgets a removed pool, once its attempts have ended. */
static gboolean follow_catalog(void *name, void *pool_workers, void *context)
{
    dw_workers *workers = context;
    const dw_pool *pool = g_hash_table_lookup(workers->shaped->pools, name);
    if (pool)
        note_core(workers, pool_workers, pool);
    return !pool && ((dw_pool_workers *)pool_workers)->busy == 0;
}

/* The pool, if the catalog has it and the runner has a part in it. */
static const dw_pool *pool_with_workers(const dw_catalog *catalog, const char *name)
{
    const dw_pool *pool = catalog ? g_hash_table_lookup(catalog->pools, name) : NULL;
    return pool && !dw_pool_is_leased_from(pool) ? pool : NULL;
}

static void shape_pools_of(dw_workers *workers, const dw_catalog *source, const dw_catalog *wanted)
{
    dw_runner *runner = workers->options->runner;
    GHashTableIter pools;
    void *name = NULL;
    g_hash_table_iter_init(&pools, source->pools);
    while (g_hash_table_iter_next(&pools, &name, NULL)) {
        const dw_pool *pool = pool_with_workers(wanted, name);
        if (pool == pool_with_workers(workers->shaped, name) ||
            (source == wanted) != (pool != NULL))
            continue;
        if (pool)
            runner->shape_pool(runner,
                               &(dw_pool_shape){ name, pool->kind == DW_POOL_IMMEDIATE, pool->core,
                                                 pool->max, pool->keep_alive_ms });
        else
            runner->remove_pool(runner, name);
    }
}

void dw_workers_shape(dw_workers *workers, dw_catalog *catalog)
{
    if (catalog == workers->shaped)
        return;
    if (workers->shaped)
        shape_pools_of(workers, workers->shaped, catalog);
    shape_pools_of(workers, catalog, catalog);
    g_clear_pointer(&workers->shaped, dw_catalog_unref);
    workers->shaped = dw_catalog_ref(catalog);
    g_hash_table_foreach_remove(workers->by_pool, follow_catalog, workers);
}

bool dw_pool_workers_is_free(const dw_pool_workers *pool_workers, int worker)
{
    return (unsigned)worker > pool_workers->attempts_by_worker->len ||
           !g_ptr_array_index(pool_workers->attempts_by_worker, worker - 1);
}

static void deliver(dw_launch *launch)
{
    const dw_engine_options *options = DW_OWNER(launch, assignment, own.launch)->options;
    options->deliver(launch, options->deliver_context);
}

static void take_worker(dw_workers *workers, assignment *made, const dw_pool *pool, int worker)
{
    made->own.launch.worker = worker;
    made->pool_workers = dw_workers_of(workers, made->own.pool);
    made->pool_workers->busy++;
    note_core(workers, made->pool_workers, pool);
    made->has_own_worker =
        dw_pool_has_threads(pool) && dw_pool_workers_is_free(made->pool_workers, worker);
    if (made->has_own_worker) {
        GPtrArray *slots = made->pool_workers->attempts_by_worker;
        g_ptr_array_set_size(slots, MAX(worker, (int)slots->len));
        slots->pdata[worker - 1] = made;
    }
}

static assignment *assign(dw_workers *workers, const dw_run *run, const dw_input *input,
                          dw_revealed *revealed)
{
    assignment *made = g_new0(assignment, 1);
    dw_launch *launch = &made->own.launch;
    dw_own_launch_init(&made->own, run, input, revealed);
    launch->report = deliver;
    if (!launch->zone_name && workers->options->zone)
        launch->zone_name = dw_zone_file_name(workers->options->zone);
    made->options = workers->options;
    /* A receiver may call back with the result before it replies. */
    assignment *overtaken = g_hash_table_lookup(workers->assignments, &run->id);
    if (overtaken) {
        g_assert(overtaken->own.launch.secret_lease);
        g_hash_table_remove(workers->assignments, &run->id);
        overtaken->key = --workers->last_spare_key;
        g_hash_table_insert(workers->assignments, &overtaken->key, overtaken);
    }
    made->key = run->id;
    g_hash_table_insert(workers->assignments, &made->key, made);
    g_ptr_array_add(workers->unlaunched, launch);
    workers->outliving += launch->outlives_server;
    return made;
}

void dw_workers_assign(dw_workers *workers, const dw_run *run, const dw_pool *pool, int worker,
                       const dw_input *input, dw_revealed *revealed)
{
    assignment *made = assign(workers, run, input, revealed);
    made->own.launch.public_only = pool->public_only;
    take_worker(workers, made, pool, worker);
}

bool dw_workers_adopt(dw_workers *workers, const dw_run *run, const dw_pool *pool)
{
    dw_runner *runner = workers->options->runner;
    dw_remains remains = runner->adopt(runner, dw_lease_name(run).text);
    if (remains == DW_NOTHING_REMAINS)
        return false;
    assignment *made = assign(workers, run, &(dw_input){ 0 }, NULL);
    made->own.launch.is_adopted = true;
    made->had_ended = remains == DW_REMAINS_ENDED;
    take_worker(workers, made, pool, MAX(1, dw_run_worker_number(run)));
    return true;
}

bool dw_workers_adopted_it_ended(const dw_workers *workers, int64_t run_id)
{
    const assignment *found = g_hash_table_lookup(workers->assignments, &run_id);
    return found && found->had_ended;
}

bool dw_workers_have_attempt(const dw_workers *workers, int64_t run_id, int attempt)
{
    const assignment *found = g_hash_table_lookup(workers->assignments, &run_id);
    bool has_it = found && found->own.launch.attempt == attempt;
    for (unsigned i = 0; !has_it && i < workers->results->len; i++) {
        const dw_pending_result *pending = &g_array_index(workers->results, dw_pending_result, i);
        has_it = pending->run_id == run_id && pending->attempt == attempt;
    }
    return has_it;
}

void dw_workers_note_start(const dw_workers *workers, dw_pool_workers *pool_workers,
                           int64_t mono_ms)
{
    bool is_shared = dw_store_is_shared(workers->options->store);
    int64_t ahead_us = MAX(pool_workers->brisk_until_mono_us - mono_ms * 1000, 0) +
                       briskness[is_shared].for_a_start_us;
    pool_workers->brisk_until_mono_us =
        mono_ms * 1000 + MIN(ahead_us, briskness[is_shared].most_us);
}

void dw_workers_launch(dw_workers *workers, int64_t mono_ms)
{
    if (workers->unlaunched->len == 0)
        return;
    dw_launch *const *launches = (dw_launch *const *)workers->unlaunched->pdata;
    for (unsigned i = 0; i < workers->unlaunched->len; i++) {
        assignment *each = DW_OWNER(launches[i], assignment, own.launch);
        dw_wheel_arm(workers->backstops, &each->backstop,
                     mono_ms + launches[i]->timeout_ms + BACKSTOP_MS);
        dw_workers_note_start(workers, each->pool_workers, mono_ms);
    }
    workers->options->runner->launch(workers->options->runner, launches, workers->unlaunched->len);
    g_ptr_array_set_size(workers->unlaunched, 0);
}

/* Frees the worker, and queues the result, which it takes over. */
static void end_attempt(dw_workers *workers, assignment *ended, dw_result result)
{
    dw_pending_result pending = { ended->own.launch.run_id, ended->own.launch.attempt, result,
                                  g_strdup(ended->own.pool), .lease_name = ended->own.lease_name };
    if (result.postponed)
        *pending.lease_name.text = '\0';
    workers->outliving -= ended->own.launch.outlives_server;
    g_array_append_val(workers->results, pending);
    g_hash_table_remove(workers->assignments, &ended->key);
    dw_wheel_cancel(workers->backstops, &ended->backstop);
    if (ended->has_own_worker)
        ended->pool_workers->attempts_by_worker->pdata[ended->own.launch.worker - 1] = NULL;
    ended->pool_workers->busy--;
    count_extra_threads(workers, ended->pool_workers);
    ended->pool_workers = NULL;
}

void dw_workers_withdraw(dw_workers *workers)
{
    dw_result postponed = dw_launch_failure(NULL, true);
    for (unsigned i = 0; i < workers->unlaunched->len; i++) {
        assignment *withdrawn =
            DW_OWNER(g_ptr_array_index(workers->unlaunched, i), assignment, own.launch);
        end_attempt(workers, withdrawn, postponed);
        free_assignment(withdrawn);
    }
    g_ptr_array_set_size(workers->unlaunched, 0);
}

void dw_workers_receive(dw_workers *workers, dw_launch *launch)
{
    assignment *ended = DW_OWNER(launch, assignment, own.launch);
    if (ended->pool_workers) {
        if (!launch->result.postponed)
            dw_usage_note_result(&ended->pool_workers->usage, &launch->result);
        end_attempt(workers, ended, launch->result);
        launch->result = DW_RESULT(DW_REASON_NONE);
    }
    free_assignment(ended);
}

void dw_workers_advance(dw_workers *workers, int64_t mono_ms)
{
    dw_wheel_advance(workers->backstops, mono_ms);
    for (dw_timer *timer; (timer = dw_wheel_pop(workers->backstops));) {
        assignment *stuck = DW_OWNER(timer, assignment, backstop);
        dw_log_about((dw_log_subject){ stuck->own.job_name, stuck->own.run_name.text },
                     DW_LOG_WARNING, "worker %s-%d is stuck, and is replaced", stuck->own.pool,
                     stuck->own.launch.worker);
        dw_result result = DW_RESULT(DW_REASON_TIMEOUT);
        result.error = g_strdup("its worker did not come back, and was replaced");
        end_attempt(workers, stuck, result);
        workers->options->runner->abandon(workers->options->runner, &stuck->own.launch);
    }
}

void dw_workers_interrupt(dw_workers *workers, int64_t run_id, int64_t kill_after_ms)
{
    assignment *found = g_hash_table_lookup(workers->assignments, &run_id);
    if (found)
        workers->options->runner->interrupt(workers->options->runner, &found->own.launch,
                                            kill_after_ms);
}

void dw_workers_interrupt_for_stop(dw_workers *workers, int64_t kill_after_ms)
{
    g_autoptr(GList) all = g_hash_table_get_values(workers->assignments);
    for (const GList *link = all; link; link = link->next) {
        dw_launch *launch = link->data;
        if (!launch->outlives_server)
            workers->options->runner->interrupt(workers->options->runner, launch, kill_after_ms);
    }
}

void dw_workers_interrupt_stopped(dw_workers *workers, const dw_changes *changes)
{
    for (unsigned i = 0; i < changes->changed_runs->len; i++) {
        const dw_run *run = g_ptr_array_index(changes->changed_runs, i);
        if (run->stop == DW_STOP_NOW)
            dw_workers_interrupt(workers, run->id, DW_KILL_AFTER_MS);
    }
    for (unsigned i = 0; i < changes->erased_run_ids->len; i++)
        dw_workers_interrupt(workers, dw_ids_at(changes->erased_run_ids, i), DW_KILL_AFTER_MS);
}

GArray *dw_workers_list_in_flight(const dw_workers *workers)
{
    GArray *ids = dw_ids_new();
    GHashTableIter assignments;
    void *run_id = NULL;
    g_hash_table_iter_init(&assignments, workers->assignments);
    while (g_hash_table_iter_next(&assignments, &run_id, NULL))
        g_array_append_vals(ids, run_id, 1);
    return ids;
}

int64_t dw_workers_next_wake_mono_ms(const dw_workers *workers)
{
    return dw_wheel_next_wake_ms(workers->backstops);
}

int dw_workers_extra_threads(const dw_workers *workers)
{
    return workers->extra_threads;
}

unsigned dw_workers_count_in_flight(const dw_workers *workers)
{
    return g_hash_table_size(workers->assignments);
}

const GArray *dw_workers_results(const dw_workers *workers)
{
    return workers->results;
}

unsigned dw_workers_count_outliving(const dw_workers *workers)
{
    return workers->outliving;
}

void dw_workers_drop_results(dw_workers *workers, unsigned count)
{
    dw_runner *runner = workers->options->runner;
    for (unsigned i = 0; i < count; i++) {
        const char *lease_name =
            g_array_index(workers->results, dw_pending_result, i).lease_name.text;
        if (*lease_name)
            runner->forget(runner, lease_name);
    }
    g_array_remove_range(workers->results, 0, count);
}
