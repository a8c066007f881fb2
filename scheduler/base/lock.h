#pragma once

#include <glib.h>
#include <pthread.h>

typedef pthread_mutex_t *dw_held_mutex;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dw_held_mutex, pthread_mutex_unlock, NULL)

static inline dw_held_mutex dw_mutex_hold(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

/* Holds the mutex until the end of the block. */
#define DW_HOLD(mutex) G_GNUC_UNUSED g_auto(dw_held_mutex) held = dw_mutex_hold(mutex)
