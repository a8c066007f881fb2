#include "scheduler/executor/deadline_timer.h"

#include "scheduler/base/lock.h"
#include "scheduler/base/log.h"
#include "scheduler/base/system.h"

/* Past the deadline, the thread puts the guardian off this often, and each time for so long. */
#define PULSE_MS 250
#define PULSE_REACH_MS (5 * DW_SECOND_MS)

struct dw_deadline_timer {
    dw_flight_table *table;
    dw_keeper *keeper;
    pthread_t thread;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int64_t at_mono_ms, dead_at_mono_ms;
    bool is_enforced, is_stopping;
};

static void set_kills(dw_deadline_timer *timer, int64_t at_mono_ms)
{
    dw_keeper_set_deadline(timer->keeper, at_mono_ms);
    dw_flight_table_expect_kills(timer->table, at_mono_ms);
}

/* Says when it is next needed. The guardian is put off only once the interrupted have had their
 * KILL, so a freeze before that still ends them in time. */
static int64_t enforce(dw_deadline_timer *timer, int64_t now_ms)
{
    if (now_ms < timer->at_mono_ms)
        return timer->at_mono_ms;
    int64_t quarter_ms = (timer->dead_at_mono_ms - timer->at_mono_ms) / 4;
    if (!timer->is_enforced) {
        timer->is_enforced = true;
        dw_flight_table_interrupt_all(timer->table, DW_FOR_DEADLINE,
                                      MAX(0, timer->at_mono_ms + quarter_ms - now_ms));
        dw_log(DW_LOG_WARNING, "this node has not renewed its lease, so it interrupts the attempts "
                               "that other nodes would start again");
    }
    if (now_ms < timer->at_mono_ms + 2 * quarter_ms)
        return timer->at_mono_ms + 2 * quarter_ms;
    set_kills(timer, now_ms + PULSE_REACH_MS);
    return now_ms + PULSE_MS;
}

static void *keep_deadlines(void *context)
{
    dw_deadline_timer *timer = context;
    pthread_setname_np(pthread_self(), "sentry");
    DW_HOLD(&timer->mutex);
    while (!timer->is_stopping) {
        int64_t until_ms = MIN(enforce(timer, dw_mono_ms()), dw_mono_ms() + DW_HOUR_MS);
        struct timespec until = { until_ms / 1000, until_ms % 1000 * 1000000 };
        pthread_cond_clockwait(&timer->changed, &timer->mutex, CLOCK_MONOTONIC, &until);
    }
    return NULL;
}

dw_status dw_deadline_timer_start(dw_flight_table *table, dw_keeper *keeper,
                                  dw_deadline_timer **timer, dw_error *err)
{
    g_autofree dw_deadline_timer *made = g_new(dw_deadline_timer, 1);
    *made = (dw_deadline_timer){ table, keeper, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER, .at_mono_ms = DW_NEVER_MS };
    int failure = pthread_create(&made->thread, NULL, keep_deadlines, made);
    if (failure)
        return dw_fail_errno(err, failure, "cannot start the sentry's thread");
    *timer = g_steal_pointer(&made);
    return DW_OK;
}

void dw_deadline_timer_set(dw_deadline_timer *timer, int64_t at_mono_ms, int64_t dead_at_mono_ms)
{
    DW_HOLD(&timer->mutex);
    /* A renewal that took so long to store changes nothing. */
    if (timer->is_enforced && at_mono_ms <= dw_mono_ms())
        return;
    /* The guardian hears first, or it could kill a command that the new deadline lets start. */
    set_kills(timer, dead_at_mono_ms);
    dw_flight_table_set_deadline(timer->table, at_mono_ms);
    timer->at_mono_ms = at_mono_ms;
    timer->dead_at_mono_ms = dead_at_mono_ms;
    timer->is_enforced = false;
    pthread_cond_signal(&timer->changed);
}

void dw_deadline_timer_stop(dw_deadline_timer *timer)
{
    pthread_mutex_lock(&timer->mutex);
    timer->is_stopping = true;
    pthread_cond_signal(&timer->changed);
    pthread_mutex_unlock(&timer->mutex);
    pthread_join(timer->thread, NULL);
    g_free(timer);
}
