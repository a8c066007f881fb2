/* What the engine says about itself. Reports are copies, which any thread may read and free. */
#pragma once

#include "scheduler/model/agent.h"
#include "scheduler/model/grant.h"
#include "scheduler/model/job.h"
#include "scheduler/model/node.h"
#include "scheduler/model/pool.h"
#include "scheduler/model/run.h"

typedef struct {
    dw_job *job;
    dw_run *last_run;  /* May be NULL. */
    GPtrArray *recent; /* Outlines of its newest records, as dw_run; NULL unless asked for. */
} dw_job_report;

void dw_job_report_clear(dw_job_report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_job_report, dw_job_report_clear)

typedef struct {
    int number; /* 0 for an outside worker or an agent. */
    char *name, *job_name;
    dw_short_text run_name;
    int64_t started_at_ms;
} dw_busy_worker;

typedef struct {
    char *key;
    dw_key_limits limits;
} dw_key_override;

/* What recent attempts measured; older ones fade out. */
typedef struct {
    int64_t attempts;          /* How many were measured since the server started. */
    double elapsed_ms, cpu_ms; /* For each attempt. */
    double arrivals_per_second;
} dw_pool_usage;

typedef struct {
    dw_agent agent;
    int running;
} dw_agent_state;

#define DW_REPORT_ITEMS_MAX 1024

/* A key, one path of an origin, or a whole origin that is held back. */
typedef struct {
    dw_key_status status; /* For the last two, its `key` is the origin. */
    const char *path;
    bool is_origin;
} dw_held_key;

typedef struct {
    dw_pool *pool;
    int64_t running, queued, retrying;
    int64_t oldest_queued_ms;  /* An age; DW_UNSET_MS if nothing is queued. */
    int64_t succeeded, failed; /* Runs in the history. */
    int64_t rejected, steals;  /* Since the server started. */
    dw_pool_usage usage;
    int cpus;
    /* Each holds at most DW_REPORT_ITEMS_MAX. */
    GArray *busy;      /* dw_busy_worker, by number. */
    GArray *held_keys; /* dw_held_key. */
    GArray *overrides; /* dw_key_override, by key. */
    GArray *agents;    /* dw_agent_state, by name. */
} dw_pool_report;

void dw_pool_report_free(dw_pool_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_pool_report, dw_pool_report_free)

typedef struct {
    dw_node node;
    bool is_silent;
    int64_t running; /* Attempts on its workers. */
} dw_node_report;

typedef struct {
    int64_t now_ms, started_at_ms;
    bool can_write, is_stopping, is_disk_nearly_full;
    int failing_alerts;              /* Whose last delivery failed. */
    int64_t jobs[DW_JOB_FAILED + 1]; /* By state. */
    int64_t runs[DW_RUN_STATES];     /* By state. */
    /* Of the latest first attempts, `samples` of them. */
    struct {
        int64_t samples, p50_ms, p90_ms, p99_ms, max_ms;
    } lateness;
    const dw_grant *grant; /* Borrowed from the actor, whose pools the figures are of. */
} dw_status_report;

/* An attempt given to an outside worker. */
typedef struct {
    dw_run *run;   /* Its wake_at_ms is when the lease expires. */
    GBytes *input; /* May be NULL. */
} dw_lease;

void dw_lease_free(dw_lease *lease);

typedef enum {
    DW_VERDICT_RAN,
    DW_VERDICT_WAITING,
    DW_VERDICT_SKIPPED,
    DW_VERDICT_NOT_DUE,
    DW_VERDICT_NOT_CREATED,
    DW_VERDICT_CANCELLED,
    DW_VERDICT_UPCOMING,
    DW_VERDICT_FORGOTTEN,
} dw_verdict;

typedef struct {
    dw_verdict verdict;
    char *detail;
    dw_run *run;                          /* May be NULL. */
    int64_t previous_due_ms, next_due_ms; /* For not_due; else DW_UNSET_MS and DW_NEVER_MS. */
} dw_explanation;

void dw_explanation_clear(dw_explanation *explanation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_explanation, dw_explanation_clear)
