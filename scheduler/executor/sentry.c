#include "scheduler/executor/sentry.h"

#include "scheduler/base/log.h"
#include "scheduler/executor/system.h"

#include <semaphore.h>

/* Only a deadline that is set less than this ahead can be overslept. */
#define NAP_MAX_MS DW_SECOND_MS

struct dw_sentry {
    dw_board *board;
    pthread_t thread;
    sem_t is_stopping;
};

/* False once it is to stop. */
static bool nap(dw_sentry *sentry, int64_t until_mono_ms)
{
    int64_t now_ms = dw_mono_ms();
    until_mono_ms =
        until_mono_ms > now_ms ? MIN(until_mono_ms, now_ms + NAP_MAX_MS) : now_ms + NAP_MAX_MS;
    struct timespec until = { until_mono_ms / 1000, until_mono_ms % 1000 * 1000000 };
    return sem_clockwait(&sentry->is_stopping, CLOCK_MONOTONIC, &until) != 0;
}

static void *keep_watch(void *context)
{
    dw_sentry *sentry = context;
    pthread_setname_np(pthread_self(), "sentry");
    int64_t met_mono_ms = 0;
    while (nap(sentry, dw_board_deadline_mono_ms(sentry->board))) {
        int64_t deadline_mono_ms = dw_board_deadline_mono_ms(sentry->board);
        if (dw_mono_ms() < deadline_mono_ms || deadline_mono_ms == met_mono_ms)
            continue;
        met_mono_ms = deadline_mono_ms;
        dw_board_enforce_deadline(sentry->board);
        dw_log(DW_LOG_WARNING, "this node has not renewed its lease, so it interrupts its attempts "
                               "before other nodes take them over");
    }
    return NULL;
}

dw_status dw_sentry_start(dw_board *board, dw_sentry **sentry, dw_error *err)
{
    g_autofree dw_sentry *made = g_new0(dw_sentry, 1);
    made->board = board;
    sem_init(&made->is_stopping, 0, 0);
    int failure = pthread_create(&made->thread, NULL, keep_watch, made);
    if (failure)
        return dw_fail_errno(err, failure, "cannot start the sentry's thread");
    *sentry = g_steal_pointer(&made);
    return DW_OK;
}

void dw_sentry_stop(dw_sentry *sentry)
{
    sem_post(&sentry->is_stopping);
    pthread_join(sentry->thread, NULL);
    sem_destroy(&sentry->is_stopping);
    g_free(sentry);
}
