/* A pool's settings. One never changes: an edit makes a new one. Threads share it by reference. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/model/action.h"
#include "scheduler/queues/fair_queue.h"

#include <jansson.h>

typedef enum {
    DW_POOL_FIXED,
    DW_POOL_PARALLEL,
    DW_POOL_CACHED,
    DW_POOL_SINGLE,
    DW_POOL_WORK_STEALING,
    DW_POOL_IMMEDIATE,
    DW_POOL_EXTERNAL,
    DW_POOL_REMOTE,
} dw_pool_kind;

typedef enum {
    DW_POOL_OPEN,
    DW_POOL_PAUSED,
    /* After a shutdown. The first two become the third by themselves. */
    DW_POOL_DRAINING,
    DW_POOL_CANCELLING,
    DW_POOL_STOPPED,
} dw_pool_state;

typedef struct {
    char *name;
    json_t *document; /* The settings as sent. */
    dw_pool_state state;
    int64_t
        shut_at_ms; /* After a shutdown, jobs that were due by then still belong to its queue. */
    int64_t resume_at_ms; /* When its pause ends; 0 if only a request ends it. */
    dw_pool_kind kind;
    int core; /* 0 unless it has threads. */
    int max;  /* Threads, attempts in flight, or leases. */
    int64_t keep_alive_ms;
    int64_t queue_capacity;
    dw_rate rate;
    dw_key_limits per_key;
    bool public_only;
    int references;
} dw_pool;

dw_pool *dw_pool_ref(dw_pool *pool);
void dw_pool_unref(dw_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_pool, dw_pool_unref)

/* A new pool like this one, in another state. */
dw_pool *dw_pool_in_state(const dw_pool *pool, dw_pool_state state);

/* The built-in pools as they are until changed. The array owns them. */
GPtrArray *dw_pools_built_in(int cpus);
bool dw_pool_is_built_in(const char *name);

/* The stored form, which includes the state. The caller frees it. */
char *dw_pool_save(const dw_pool *pool);
/* NULL if the text is damaged. */
dw_pool *dw_pool_load(const char *name, const char *text, int cpus);

char *dw_key_limits_save(const dw_key_limits *limits);
bool dw_key_limits_load(const char *text, dw_key_limits *limits);

/* Others take its runs: outside workers, or agents. */
static inline bool dw_pool_is_leased_from(const dw_pool *pool)
{
    return pool->kind == DW_POOL_EXTERNAL || pool->kind == DW_POOL_REMOTE;
}

/* It has a thread for each attempt. */
bool dw_pool_has_threads(const dw_pool *pool);
bool dw_pool_can_run(const dw_pool *pool, dw_action_kind action);
/* Open or paused. */
bool dw_pool_takes_work(const dw_pool *pool);
