/* Pools of numbered threads that share one budget. A pool has no queue and no opinion on tasks:
 * the caller names the thread, and the pool sees to it that the thread exists and wakes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct dw_thread_pools dw_thread_pools;
typedef struct dw_thread dw_thread;

typedef struct {
    int core;              /* Threads up to this number start with the pool and stay. */
    int max;               /* Threads above this number retire as soon as they are idle. */
    int64_t keep_alive_ms; /* Those in between retire after so long idle. */
} dw_thread_limits;

/* What each thread runs: `while (dw_thread_await(thread)) { dw_thread_take(...); ... }`. */
typedef void dw_thread_main(dw_thread *thread, void *context);

dw_thread_pools *dw_thread_pools_new(int max_threads, dw_thread_main *thread_main, void *context);
/* Lets every thread finish its tasks, abandoned ones too, and joins them. */
void dw_thread_pools_free(dw_thread_pools *pools);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_thread_pools, dw_thread_pools_free)

/* Any thread may call these. */

/* Makes or reshapes a pool; limits of zero remove it. A core thread that cannot be had now starts
 * with its first task. */
void dw_thread_pools_shape(dw_thread_pools *pools, const char *name, dw_thread_limits limits);

/* Gives the tasks to thread `number`, busy or not, starting it if need be. At the budget's end an
 * idle thread above its pool's core makes room. Returns NULL if no thread can be had; else the
 * thread, which is valid until it has finished those tasks. */
dw_thread *dw_thread_pools_hand_off(dw_thread_pools *pools, const char *name, int number,
                                    void *const *tasks, size_t count);

/* The numbers of the pool's threads, as ints in rising order. The caller frees the array. */
GArray *dw_thread_pools_list(dw_thread_pools *pools, const char *name);

/* A task could not start for lack of descriptors or the like, which idle threads may be holding.
 * When each is next idle, those above their pool's core retire and the others are told. */
void dw_thread_pools_note_shortage(dw_thread_pools *pools);

/* Wakes a busy thread, whose next dw_thread_take() returns true. */
void dw_thread_nudge(dw_thread *thread);

/* Gives a busy thread's number and its share of the budget to a new thread, and moves the tasks
 * that it has not taken to `untaken`. It retires when it is next idle. May be repeated. */
void dw_thread_abandon(dw_thread *thread, GPtrArray *untaken);

/* Only the thread itself calls these. */

/* Is idle until there are tasks or a shortage to take (true), or it is time to retire (false). */
bool dw_thread_await(dw_thread *thread);
/* Appends the waiting tasks, in order. Returns whether it was nudged since the last call. */
bool dw_thread_take(dw_thread *thread, GPtrArray *tasks);
/* Whether there has been a shortage since the last call. */
bool dw_thread_take_shortage(dw_thread *thread);
/* Readable when a busy thread has reason to call dw_thread_take(). */
int dw_thread_wake_fd(const dw_thread *thread);
