/* The rows of a run and of its finished attempts. */
#pragma once

#include "scheduler/model/reason.h"
#include "scheduler/model/spec.h"

/* These enums are stored: append, never renumber. */
typedef enum {
    DW_RUN_QUEUED,
    DW_RUN_RUNNING,
    DW_RUN_RETRYING,
    DW_RUN_SUCCEEDED,
    DW_RUN_FAILED,
    DW_RUN_CANCELLED,
    DW_RUN_SKIPPED,
    DW_RUN_WAITING, /* For a ping, a step's delay or its items; it is in no queue. */
} dw_run_state;

#define DW_RUN_STATES (DW_RUN_WAITING + 1)

#define DW_OPEN_RUN_STATES                                                                         \
    (1U << DW_RUN_QUEUED | 1U << DW_RUN_RUNNING | 1U << DW_RUN_RETRYING | 1U << DW_RUN_WAITING)

typedef enum {
    DW_TRIGGER_SCHEDULE,
    DW_TRIGGER_MANUAL,
    DW_TRIGGER_BACKFILL,
    DW_TRIGGER_START,
    DW_TRIGGER_ALERT,
    DW_TRIGGER_FOLLOWS,
} dw_trigger;

/* What has been asked of an attempt in flight. */
typedef enum {
    DW_STOP_NONE,
    DW_STOP_AFTER_ATTEMPT,
    DW_STOP_NOW,
} dw_stop;

#define DW_NO_JOB INT64_C(-1)
#define DW_LEASE_KEY_LENGTH 32

typedef struct {
    int64_t id;    /* Rises with each run. */
    int64_t nonce; /* The random part of its name, so that a restore cannot reuse one. */
    int64_t job_id;
    char *job_name; /* Read from the job's row. */
    int64_t spec_id;
    dw_spec *spec;
    bool is_indexed_by_spec; /* See the job's `indexed_spec_id`. */
    char *step_pools;        /* Joined by commas; NULL if it has one step. */
    dw_run_state state;
    dw_reason reason;
    char *error; /* Why its last attempt failed, or why it cannot start; else NULL. */
    dw_trigger trigger;
    int64_t about_job_id; /* The job that an alert's message tells of; else DW_NO_JOB. */

    int64_t due_at_ms;
    int64_t due_wall_ms; /* Its local time by the rules of then, or DW_NEVER_MS. */
    int64_t jitter_ms;   /* With its first step's delay. Lateness counts from due_at_ms + this. */
    /* The end of its latest delay, or when an item was made; else DW_UNSET_MS. */
    int64_t resumed_at_ms;
    int64_t held_until_ms; /* The end of a pause that kept it from starting; else DW_UNSET_MS. */
    /* While it is queued or retrying: the earliest start. Under a lease, or while it is silent:
     * when that expires. In an open heartbeat: when its window closes. In a step's delay: when that
     * ends. Else DW_NEVER_MS. */
    int64_t wake_at_ms;
    int64_t expires_at_ms;                 /* Nothing starts after it; or DW_NEVER_MS. */
    int64_t started_at_ms, finished_at_ms; /* DW_UNSET_MS until then. */

    /* Of its current step. */
    int step; /* Counts from 1. */
    char *pool;
    char *key; /* May be NULL. */
    /* While a webhook is open: its origin and, unless its job states a key, a space and its path.
     */
    char *target;
    int priority;
    int tries;                /* Attempts spent. */
    int interruptions;        /* Attempts cut off, which were not counted as spent. */
    int64_t failing_since_ms; /* When its first attempt failed, or DW_UNSET_MS. */

    /* Once either is set, only steps with `always` are left. `reason` is that of the failure. */
    int failed_step;
    bool has_stopped; /* By a step's `stop_on`. */
    char *failed_error;
    int passes; /* How often it has been retried by hand. */

    char *item_counts; /* NULL if it has never had items: see item_counts.h. */
    int64_t parent_id; /* In an item, the run that it is a part of, whose nonce it has; else 0. */
    int item;          /* Counts from 1. */

    char *lease_key; /* The secret of a step that finishes later, once it has begun; else NULL. */
    bool has_answer; /* That has reported a failure, and opens nothing until the next attempt. */

    /* When alerts last looked at its delay, so that none tells of one twice; or DW_UNSET_MS. A run
     * is slow between the times at which it is failing, so that has a time of its own. */
    int64_t noticed_at_ms, noticed_slow_at_ms;

    int edition;       /* How often a manual retry has given it another action. */
    bool is_heartbeat; /* Pings start and end it, and it takes no room in its pool. */
    bool held;         /* By its job's pause. */
    bool in_order;     /* It starts only when its job's earlier runs have finished. */
    bool is_owed;      /* Caught up or asked for, and yet to be tried: `replace` lets it wait. */
    bool holds_key;    /* Until wake_at_ms, as a Retry-After asked. */

    /* The latest attempt. Its row is written when it finishes; till then this is its record. */
    int attempt;
    int64_t attempt_started_at_ms;
    char *worker, *node;  /* NULL unless it is running. */
    int64_t lease_ttl_ms; /* 0 unless an outside worker, or a webhook's receiver, has it. */
    dw_stop stop;
    bool outlives_node; /* It goes on without the node that started it, and is never taken over. */
    /* Since when such an attempt's node or agent has been out of reach; else DW_UNSET_MS. */
    int64_t silent_since_ms;
    /* The name of the agent that has it or, in a run for a host's boot, that is to; else NULL. */
    char *agent;
    char *agent_id; /* Of the agent that has it; else NULL. */

    /* A skip record stands for `count` due times, from due_at_ms through through_ms. In a run they
     * are 1 and due_at_ms. */
    int64_t count, through_ms;
    int64_t overlapped_run_id; /* What a skip for overlap gave way to, else 0. */
} dw_run;

dw_run *dw_run_copy(const dw_run *run);
/* Frees what the row holds, but not the row. */
void dw_run_clear(dw_run *run);
void dw_run_free(dw_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_run, dw_run_free)

/* It has not ended. */
bool dw_run_is_open(const dw_run *run);
static inline bool dw_run_is_silent(const dw_run *run)
{
    return run->outlives_node && run->silent_since_ms != DW_UNSET_MS;
}

/* It waits for a step's delay. */
static inline bool dw_run_is_asleep(const dw_run *run)
{
    return run->state == DW_RUN_WAITING && !run->is_heartbeat && run->wake_at_ms != DW_NEVER_MS;
}

static inline bool dw_run_waits_for_items(const dw_run *run)
{
    return run->state == DW_RUN_WAITING && run->wake_at_ms == DW_NEVER_MS;
}

/* A webhook's receiver has taken its attempt on, and is to call back. */
static inline bool dw_run_is_away(const dw_run *run)
{
    return run->lease_key && run->lease_ttl_ms > 0;
}

/* From when its age in a queue counts. */
static inline int64_t dw_run_ready_at_ms(const dw_run *run)
{
    return MAX(run->due_at_ms + run->jitter_ms, run->resumed_at_ms);
}

/* Whether its start says how punctual the server is. A backfill is late on purpose, and a heartbeat
 * is started by others. */
bool dw_run_measures_lateness(const dw_run *run);
/* For one that has started. */
int64_t dw_run_late_ms(const dw_run *run);
const dw_step *dw_run_step(const dw_run *run);
/* Of the server's worker that has its attempt; 0 if an outside worker or an agent has it. */
int dw_run_worker_number(const dw_run *run);

/* No lease of the attempt in flight lasts longer. */
int64_t dw_lease_timeout_at_ms(const dw_run *run);
/* The last instant at which what it now waits for may start. A later step does not expire. */
int64_t dw_run_deadline_ms(const dw_run *run);

/* What an open run may be in for so long that an alert tells of it. */
typedef enum {
    DW_DELAY_LATE,
    DW_DELAY_FAILING,
    DW_DELAY_SLOW,
    DW_DELAY_SILENT,
    DW_NO_DELAY,
} dw_delay_kind;

typedef struct {
    dw_delay_kind kind;
    int64_t since_ms;
    int64_t noticed_ms; /* How long it had lasted when alerts last looked. */
} dw_delay;

dw_delay dw_run_delay(const dw_run *run);

/* How many of a run's latest attempts stay, and how many of them keep a long output. */
#define DW_ATTEMPTS_KEPT 1000
#define DW_OUTPUTS_KEPT 16

typedef struct {
    int64_t run_id;
    int number, step;
    char *pool, *worker, *node;
    int64_t started_at_ms, finished_at_ms;
    dw_reason outcome;
    bool is_http;   /* The code is then a status; else a signal or an exit code, by the outcome. */
    int code;       /* Or DW_NO_CODE. */
    char *error;    /* May be NULL. */
    GBytes *output; /* NULL if it is empty, or was not read. */
} dw_attempt;

void dw_attempt_free(dw_attempt *attempt);
