/* All that a user said about a job, except its id, `at`, `in` and `paused`. A spec never changes:
 * an edit makes a new one, and each run keeps the one that it was made with. Threads share specs
 * by reference. */
#pragma once

#include "scheduler/model/action.h"
#include "scheduler/time/schedule.h"

#include <jansson.h>

#define DW_STEPS_MAX 32

typedef enum {
    DW_MISSED_LATEST,
    DW_MISSED_ALL,
    DW_MISSED_SKIP,
} dw_missed;

typedef enum {
    DW_OVERLAP_SKIP,
    DW_OVERLAP_QUEUE_ONE,
    DW_OVERLAP_QUEUE_ALL,
    DW_OVERLAP_REPLACE,
    DW_OVERLAP_ALLOW,
} dw_overlap;

typedef struct {
    int attempts;
    int64_t backoff_ms, max_backoff_ms;
    double factor;
    dw_statuses statuses;
} dw_retry;

typedef struct {
    bool is_on, by_lines;
    int concurrency, tolerate;
} dw_each;

typedef enum {
    DW_ON_SUCCEEDED,
    DW_ON_FAILED,
    DW_ON_FINISHED,
} dw_follow_on;

/* See follows.h. To the rest of the program, such a job's schedule is manual. */
typedef struct {
    const char **names; /* Ends in NULL; NULL if it follows none. */
    int count;
    dw_follow_on on;
} dw_follows;

/* A job with a single action has one step. Defaults are resolved, but for the pool's. */
typedef struct {
    const char *name; /* May be NULL. */
    dw_action action;
    const char *pool;   /* The last pool named at or before this step, or NULL. */
    bool pool_is_own;   /* It was named for this very action, so it has to be able to run it. */
    const char *key;    /* The job's, else the URL's origin, else NULL. */
    const char *origin; /* The URL's, or NULL. It is the very same pointer if the job has no key. */
    int64_t timeout_ms;
    dw_retry retry;
    bool retry_on_interrupt;
    bool
        states_attempts; /* Else an attempt that finishes later is the last, once it is taken on. */

    int64_t delay_ms;
    bool always;
    const int *stop_codes;
    size_t stop_code_count;
    dw_each each;
} dw_step;

typedef struct {
    int64_t id;       /* 0 until the engine stores it. */
    char *text;       /* The stored form: compact JSON. */
    size_t length;    /* Of the text. */
    json_t *document; /* `json` and `task` are strings here, which hold the text as written. */

    dw_schedule schedule; /* Its anchor is the job's to give: see dw_job_schedule(). */
    dw_follows follows;
    int64_t jitter_ms;
    dw_missed missed;
    int64_t expires_ms; /* DW_NEVER_MS if not stated. */
    dw_overlap overlap;
    int priority;
    int pause_after_failures; /* 0 for never. */
    int64_t keep_ms;          /* DW_UNSET_MS: the server's. */
    bool states_metrics, has_metrics;

    const dw_pair *labels;
    size_t label_count;
    dw_step *steps;
    int step_count; /* At least 1. */
    bool has_steps; /* It was written with `steps`. */
    bool has_command;

    /* Why a stored spec no longer holds, as when its zone has left tzdata; else NULL. */
    char *fault;
    GPtrArray *allocations; /* What the fields above point into, besides the document. */
    int references;
} dw_spec;

/* Reads the stored form. It cannot fail, so that one job cannot stop the engine: what no longer
 * holds takes a default, and sets `fault`. A schedule at fault is then manual, and an action at
 * fault has no URL or no program, so that it fails to launch. */
dw_spec *dw_spec_load(int64_t id, const char *text, size_t length);

dw_spec *dw_spec_ref(dw_spec *spec);
void dw_spec_unref(dw_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_spec, dw_spec_unref)

/* None of these minds the order of fields. */
bool dw_spec_equal(const dw_spec *a, const dw_spec *b);
/* The same kind, interval, cron expression, dialect and zone: the same grid of due times. */
bool dw_spec_same_timing(const dw_spec *a, const dw_spec *b);
/* The same `http`, `command` or `task` at each step, and for the same items. */
bool dw_spec_same_actions(const dw_spec *a, const dw_spec *b);

/* Whether any of its first so many steps names a secret, or may have one in its URL. */
bool dw_spec_uses_secrets(const dw_spec *spec, int step_count);

static inline bool dw_spec_is_heartbeat(const dw_spec *spec)
{
    return spec->schedule.ping_within_ms > 0;
}

bool dw_spec_has_label(const dw_spec *spec, const dw_pair *label);
