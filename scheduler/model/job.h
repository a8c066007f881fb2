/* A job's row. */
#pragma once

#include "scheduler/model/calendars.h"

/* Stored: append, never renumber. */
typedef enum {
    DW_JOB_ACTIVE,
    DW_JOB_PAUSED,
    DW_JOB_CANCELLED,
    DW_JOB_SUCCEEDED,
    DW_JOB_FAILED,
} dw_job_state;

/* Why a job has metrics of its own. Stored, and in order of precedence. */
typedef enum {
    DW_NO_METRICS,
    DW_METRICS_ASKED_FOR,
    DW_METRICS_BY_SET,
} dw_job_metrics;

typedef struct {
    int64_t id; /* Rises with each job, and is never reused. */
    char *name; /* What the API calls its id. */
    int64_t spec_id;
    dw_spec *spec;
    dw_job_state state;
    int64_t version;
    char *set_name; /* NULL outside a set. */
    bool is_alert;  /* It carries an alert's runs, and stays out of job lists and counts. */
    /* The newest of its specs whose actions a token with `pools` wrote, or 0. Runs of that spec
     * or an older one can use a secret only while it is granted to their pool. */
    int64_t tenant_spec_id;
    /* 0 until it has been edited often. Runs of this spec and of later ones are
     * `is_indexed_by_spec`. */
    int64_t indexed_spec_id;

    /* Copied from the spec, so that start-up, filters and clean-up need not read it. */
    dw_schedule_kind kind;
    char *pool;        /* The first step's. */
    char *later_pools; /* The other steps', in order and joined by commas; else NULL. */
    char *key;         /* May be NULL. */
    int64_t keep_ms;   /* DW_UNSET_MS: the server's. */
    int64_t jitter_ms; /* This job's share of the spec's jitter. */

    int64_t anchor_ms;     /* See dw_schedule. */
    bool anchor_is_stated; /* By `at` or `in`; it then reads back as `at`. */
    int64_t armed_at_ms;   /* When the present schedule began. */
    int64_t next_due_ms;   /* DW_NEVER_MS if there is none, or a fixed delay waits for its run. */
    int64_t handled_ms;    /* The latest due time handled, or DW_UNSET_MS. */
    int64_t high_water_ms; /* The latest ever handled; past handled_ms after a step back. */
    int64_t runs_made;     /* Toward `times`. */
    int64_t failures_in_row;
    bool is_failing;   /* A run has failed since the last one that succeeded. */
    char *reported_by; /* The alerts that have told of its trouble since then, joined by commas. */
    int64_t resume_at_ms; /* When its pause ends; DW_NEVER_MS if only a request ends it. */
    /* When it was last paused, and last resumed. Each may be DW_UNSET_MS. */
    int64_t paused_at_ms, unpaused_at_ms;

    char *ping_key;       /* The secret of its ping URL; NULL unless it is a heartbeat. */
    int64_t pinged_at_ms; /* Or DW_UNSET_MS. */

    char *leaders, *followers; /* Each may be NULL: see follows.h. */

    dw_job_metrics metrics;
    /* Each is DW_UNSET_MS until there is one, and in a one-shot without metrics. */
    int64_t last_success_ms, last_duration_ms;

    /* What keeps its local time when the zone's rules change: see rules/local_time.h. */
    char *zone;                 /* NULL if no change of rules can move it. */
    int64_t anchor_wall_ms;     /* DW_NEVER_MS if the anchor is no local time. */
    int64_t due_wall_ms;        /* The local time of next_due_ms, or DW_NEVER_MS. */
    int64_t high_water_wall_ms; /* The latest local time ever handled, or DW_UNSET_MS. */
    int64_t zone_shift_ms;      /* The furthest that new rules have moved a handled due time. */

    bool has_messages;       /* An alert has told of it. */
    char *folded_into;       /* The ids of the messages that it shares with other jobs, or NULL. */
    int64_t last_run_id;     /* 0 if there is none. */
    int64_t record_count;    /* Stored runs and skip records. */
    int64_t forgotten_ms;    /* The latest due time that clean-up has erased, or DW_UNSET_MS. */
    int64_t last_failure_ms; /* Or DW_UNSET_MS. */
    int64_t created_at_ms, updated_at_ms;
    int64_t ended_at_ms; /* DW_UNSET_MS while it is live. */
    char *cancelled_by;  /* The token's name; NULL if that is not known, or it is not cancelled. */

    /* Not stored. Another node sends it along with a row, in place of the spec. */
    int64_t told_next_run_at_ms;
    /* Not stored, borrowed, and NULL in a copy. A round's rows have the engine's. */
    const dw_calendars *calendars;
} dw_job;

dw_job *dw_job_copy(const dw_job *job);
/* Frees what the row holds, but not the row. */
void dw_job_clear(dw_job *job);
void dw_job_free(dw_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_job, dw_job_free)

/* Active or paused. */
bool dw_job_is_live(const dw_job *job);

/* Whether its due times depend on a zone that this node has no rules for. Its spec then has a
 * fault, and a schedule in UTC that must not be used. */
bool dw_job_lacks_zone(const dw_job *job);
/* Whether it has also handled its stored due time, and so has none until the zone is back. */
bool dw_job_waits_for_zone(const dw_job *job);

/* The spec's schedule with the job's anchor and calendars. It borrows from them. */
dw_schedule dw_job_schedule(const dw_job *job);

/* The due times of a series that is armed at at_ms are those after this instant. As in a preview,
 * at_ms itself is not one of them, unless `at` names it. */
int64_t dw_job_armed_after_ms(const dw_job *job, int64_t at_ms);

/* When the engine must handle the job's next due time, or DW_NEVER_MS. */
int64_t dw_job_wake_at_ms(const dw_job *job);
/* That, or the end of its pause if that comes first. */
int64_t dw_job_timer_at_ms(const dw_job *job);
/* The pool that admits the job then. A heartbeat's due time and the end of a pause need no room, so
 * they do not wait for the job's own pool, which may be full. */
const char *dw_job_admitting_pool(const dw_job *job);

/* What its `metrics` has to be. */
dw_job_metrics dw_job_reason_for_metrics(const dw_job *job);

/* When its next run is meant to start, jitter and exceptions included; DW_NEVER_MS if it is paused
 * or has no due time. */
int64_t dw_job_next_run_at_ms(const dw_job *job);
