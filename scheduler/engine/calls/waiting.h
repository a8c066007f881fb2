/* Calls that wait for something. A round looks only at those whose job or pool it has touched. */
#pragma once

#include "scheduler/engine/calls/calls.h"

typedef struct dw_wait dw_wait;

struct dw_wait {
    bool (*is_over)(dw_api *api, dw_wait *wait); /* NULL: it waits until the engine is quiet. */
    /* What can end it: a change to this job, or else in this pool. With neither, any round can. */
    int64_t job_id;
    char *pool;
    bool is_in_line; /* It cannot be over before the pool's earlier waits that are in line. */
    /* For `is_over`. */
    int64_t run_id, swept_job_id;
    char *name;
    const void *subject;
    dw_call_fn then;
    void (*on_abandoned)(dw_api *api, const dw_wait *wait); /* May be NULL. */

    /* The rest is filled in by dw_begin_wait(). */
    dw_call *call;
    int64_t deadline_mono_ms;
    dw_timer timer;
    GQueue *list;
    GList link;
};

/* It takes over the wait's texts. wait_ms may be DW_NEVER_MS. */
void dw_begin_wait(dw_api *api, dw_call *call, int64_t wait_ms, dw_wait wait);

/* Goes on with each call whose wait is over. */
void dw_resume_waits(dw_api *api, bool is_quiet);
/* When dw_resume_waits() is next needed if nothing happens. */
int64_t dw_waits_next_wake_mono_ms(const dw_api *api);
/* Ends every wait. The calls are then answered with those that were applied. */
void dw_drop_waits(dw_api *api);
/* The same for those that began in this round. */
void dw_drop_new_waits(dw_api *api);
