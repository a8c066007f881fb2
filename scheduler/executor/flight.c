#include "scheduler/executor/flight.h"

#include "scheduler/base/lock.h"
#include "scheduler/base/system.h"
#include "scheduler/keeper/masking.h"
#include "scheduler/keeper/spool.h"

#include <time.h>

struct dw_flight_table {
    dw_thread_pools *pools;
    const GArray *own_needles;
    /* While it is held no flight finishes, so each flight and its thread stay valid. It also guards
     * each launch's runner_state. */
    pthread_mutex_t mutex;
    GHashTable *all;
    /* The latest flight of each attempt. An abandoned one may still be running beside it. */
    GHashTable *by_attempt;
    _Atomic int64_t deadline_mono_ms, kills_at_mono_ms;
};

static unsigned hash_attempt(const void *key)
{
    const dw_flight *flight = key;
    return g_int64_hash(&flight->run_id);
}

static gboolean is_same_attempt(const void *a, const void *b)
{
    const dw_flight *one = a, *other = b;
    return one->run_id == other->run_id && one->attempt == other->attempt;
}

static dw_flight *add_flight(dw_flight_table *table, dw_launch *launch, int loop_capacity)
{
    dw_flight *flight = g_new(dw_flight, 1);
    *flight = (dw_flight){
        .launch = launch,
        .loop_capacity = loop_capacity,
        .output = DW_CAPTURE_INIT,
        .spool = -1,
        .kill_at_mono_ms = DW_NEVER_MS,
        .table = table,
        .run_id = launch->run_id,
        .attempt = launch->attempt,
        .active_link.data = flight,
    };
    g_hash_table_add(table->all, flight);
    g_hash_table_add(table->by_attempt, flight);
    launch->runner_state = flight;
    return flight;
}

static void remove_flight(dw_flight_table *table, dw_flight *flight)
{
    DW_HOLD(&table->mutex);
    g_hash_table_remove(table->all, flight);
    if (g_hash_table_lookup(table->by_attempt, flight) == flight)
        g_hash_table_remove(table->by_attempt, flight);
    flight->launch->runner_state = NULL;
}

/* Always 0 on a shared loop, whose CPU time belongs to no one flight. */
static int64_t worker_cpu_us(const dw_flight *flight)
{
    struct timespec time = { 0 };
    if (flight->loop_capacity == 1)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

void dw_flight_begin(dw_flight *flight, GQueue *active)
{
    flight->active = active;
    g_queue_push_tail_link(active, &flight->active_link);
    flight->started_mono_us = g_get_monotonic_time();
    /* The clock rounds down, and a timeout must not come early. */
    flight->deadline_mono_ms = dw_mono_ms() + 1 + flight->launch->timeout_ms;
    flight->started_cpu_us = worker_cpu_us(flight);
}

void dw_flight_set_spool(dw_flight *flight, int spool)
{
    DW_HOLD(&flight->table->mutex);
    flight->spool = spool;
}

dw_masker *dw_flight_new_masker(const dw_flight *flight)
{
    return dw_masker_for(flight->launch, flight->table->own_needles, flight->login_url);
}

void dw_flight_finish(dw_flight *flight, dw_result result)
{
    result.output = result.output ?: dw_capture_read_all(&flight->output);
    if (flight->active) {
        g_queue_unlink(flight->active, &flight->active_link);
        result.elapsed_us = result.elapsed_us ?: g_get_monotonic_time() - flight->started_mono_us;
        result.cpu_us += worker_cpu_us(flight) - flight->started_cpu_us;
    }
    /* The guardian has killed it while this process was frozen. */
    if (result.outcome == DW_REASON_SIGNAL && !flight->launch->outlives_server &&
        (dw_mono_ms() >= flight->table->kills_at_mono_ms || flight->was_frozen)) {
        result.outcome = DW_REASON_INTERRUPTED;
        result.code = DW_NO_CODE;
    }
    dw_launch *launch = flight->launch;
    if (result.error) {
        g_autoptr(dw_masker) masker = dw_flight_new_masker(flight);
        dw_make_error_safe(&result, masker);
    }
    remove_flight(flight->table, flight);
    if (result.postponed)
        dw_thread_pools_note_shortage(flight->table->pools);
    dw_capture_clear(&flight->output);
    g_free(flight);
    launch->result = result;
    launch->report(launch);
}

void dw_flight_postpone(dw_flight *flight, const char *cause)
{
    /* An adopted command has begun, so it must not be started as if it had not. */
    dw_flight_finish(flight, flight->launch->is_adopted ? dw_failure(DW_REASON_INTERRUPTED, cause)
                                                        : dw_launch_failure(cause, true));
}

dw_flight_table *dw_flight_table_new(dw_thread_pools *pools, const GArray *own_needles)
{
    dw_flight_table *table = g_new(dw_flight_table, 1);
    *table = (dw_flight_table){
        .pools = pools,
        .own_needles = own_needles,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .all = g_hash_table_new(NULL, NULL),
        .by_attempt = g_hash_table_new(hash_attempt, is_same_attempt),
        .deadline_mono_ms = DW_NEVER_MS,
        .kills_at_mono_ms = DW_NEVER_MS,
    };
    return table;
}

void dw_flight_table_free(dw_flight_table *table)
{
    g_assert(g_hash_table_size(table->all) == 0);
    g_hash_table_unref(table->all);
    g_hash_table_unref(table->by_attempt);
    pthread_mutex_destroy(&table->mutex);
    g_free(table);
}

static bool hand_off(dw_flight_table *table, dw_launch *const *launches, size_t count,
                     dw_worker_place worker, void **flights)
{
    DW_HOLD(&table->mutex);
    for (size_t i = 0; i < count; i++)
        flights[i] = add_flight(table, launches[i], worker.loop_capacity);
    dw_thread *thread =
        dw_thread_pools_hand_off(table->pools, worker.pool, worker.number, flights, count);
    for (size_t i = 0; i < count; i++)
        ((dw_flight *)flights[i])->thread = thread;
    return thread != NULL;
}

void dw_flight_table_launch(dw_flight_table *table, dw_launch *const *launches, size_t count,
                            dw_worker_place worker)
{
    g_autofree void **flights = g_new(void *, count);
    if (hand_off(table, launches, count, worker, flights))
        return;
    for (size_t i = 0; i < count; i++)
        dw_flight_postpone(flights[i], "no thread can be had: --max-workers, or the system's "
                                       "limit on threads or open files, is reached");
}

static void interrupt(dw_flight *flight, int64_t kill_after_ms)
{
    int64_t kill_at_mono_ms = dw_mono_ms() + MIN(kill_after_ms, DW_END_OF_TIME_MS);
    if (kill_at_mono_ms < flight->kill_at_mono_ms)
        flight->kill_at_mono_ms = kill_at_mono_ms;
    dw_thread_nudge(flight->thread);
}

void dw_flight_table_interrupt(dw_flight_table *table, const dw_launch *launch,
                               int64_t kill_after_ms)
{
    DW_HOLD(&table->mutex);
    if (launch->runner_state)
        interrupt(launch->runner_state, kill_after_ms);
}

static void replace_thread(dw_flight_table *table, const dw_launch *launch, GPtrArray *untaken)
{
    DW_HOLD(&table->mutex);
    dw_flight *flight = launch->runner_state;
    if (flight) {
        interrupt(flight, 0);
        dw_thread_abandon(flight->thread, untaken);
    }
}

void dw_flight_table_abandon(dw_flight_table *table, const dw_launch *launch)
{
    g_autoptr(GPtrArray) untaken = g_ptr_array_new();
    replace_thread(table, launch, untaken);
    for (unsigned i = 0; i < untaken->len; i++)
        dw_flight_postpone(untaken->pdata[i], "its worker was stuck, and has been replaced");
}

GBytes *dw_flight_table_read_output(dw_flight_table *table, int64_t run_id, int attempt,
                                    uint64_t *offset)
{
    DW_HOLD(&table->mutex);
    dw_flight wanted = { .run_id = run_id, .attempt = attempt };
    dw_flight *flight = g_hash_table_lookup(table->by_attempt, &wanted);
    if (!flight || flight->spool == DW_SPOOL_IS_CLOSED)
        return NULL;
    return flight->spool >= 0 ? dw_spool_read_output(flight->spool, offset)
                              : dw_capture_read(&flight->output, offset);
}

void dw_flight_table_interrupt_all(dw_flight_table *table, dw_interruption cause,
                                   int64_t kill_after_ms)
{
    DW_HOLD(&table->mutex);
    /* A later deadline may have let flights begin since the caller looked. */
    if (cause == DW_FOR_DEADLINE && !dw_flight_table_is_past_deadline(table))
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->all);
    for (void *each = NULL; g_hash_table_iter_next(&iterator, &each, NULL);) {
        dw_flight *flight = each;
        if (cause == DW_FOR_FREEZE)
            flight->was_frozen = true;
        if (cause == DW_FOR_END)
            flight->is_left = flight->launch->outlives_server;
        if (cause == DW_FOR_END || flight->launch->may_be_repeated)
            interrupt(flight, kill_after_ms);
    }
}

void dw_flight_table_set_deadline(dw_flight_table *table, int64_t at_mono_ms)
{
    table->deadline_mono_ms = at_mono_ms;
}

void dw_flight_table_expect_kills(dw_flight_table *table, int64_t at_mono_ms)
{
    if (dw_mono_ms() >= table->kills_at_mono_ms)
        dw_flight_table_interrupt_all(table, DW_FOR_FREEZE, 0);
    table->kills_at_mono_ms = at_mono_ms;
}

bool dw_flight_table_is_past_deadline(const dw_flight_table *table)
{
    return table->deadline_mono_ms != DW_NEVER_MS && dw_mono_ms() >= table->deadline_mono_ms;
}
