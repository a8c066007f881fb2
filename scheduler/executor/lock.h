#pragma once

#include <glib.h>
#include <pthread.h>

static inline pthread_mutex_t *dw_lock_take(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void dw_lock_release(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the block. */
#define DW_HOLD(mutex)                                                                             \
    __attribute__((cleanup(dw_lock_release), unused)) pthread_mutex_t *held = dw_lock_take(mutex)
