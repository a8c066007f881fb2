/* Reads that do not go through the engine; db/ implements them. Each call sees one snapshot, which
 * holds all that has been acknowledged, and keeps nothing open afterwards. Any thread may call,
 * and may block: a call borrows a read-only connection. Jobs and runs come with their `spec`.
 *
 * A query that a user can ask for takes a viewer, and gives only what that may see, as
 * model/access.h says. Without one it is DW_FORBIDDEN; the server passes dw_server_grant(). */
#pragma once

#include "scheduler/model/access.h"
#include "scheduler/model/audit.h"
#include "scheduler/model/names.h"
#include "scheduler/model/reports.h"

typedef struct dw_query dw_query;

/* So many calls that may scan a table run at once. That leaves a connection for look-ups. */
#define DW_SCANS_MAX 3

/* Asked now and then during a long call, which fails once the answer is true. */
typedef struct {
    bool (*has_run_out)(void *context);
    void *context;
} dw_patience;

typedef enum {
    DW_ANY_KIND,
    DW_ONCE_KIND,
    DW_REPEATING_KIND, /* Every kind but once. */
} dw_kind_filter;

/* All zeros matches every job but alerts' own. */
typedef struct {
    unsigned states;        /* A bit for each dw_job_state. */
    const char *pool, *key; /* The first step's. */
    const char *prefix, *set_name;
    const char *const *labels; /* NULL-terminated name=value pairs, which must all match. */
    dw_kind_filter kind;
    int recent; /* No condition: how many records each report is to have in its `recent`. */
} dw_job_filter;

typedef struct {
    unsigned states; /* A bit for each dw_run_state; 0 for any. */
    const char *job_name, *pool, *key;
    const char *const *labels;  /* The job's. */
    int64_t since_ms, until_ms; /* Due times, inclusive; DW_UNSET_MS and DW_NEVER_MS for any. */
    bool dead_letters_only;     /* Failed, not superseded, and of a job that is not cancelled. */
    bool latest_only;           /* No later run of its job has succeeded or failed. */
} dw_run_filter;

typedef enum {
    DW_NEWEST_FIRST,
    DW_OLDEST_FIRST,
    DW_BY_NAME,
    /* By the next due time, even if that is excepted. Jobs without one, or paused, come last. */
    DW_BY_NEXT_RUN,
} dw_job_order;

typedef struct {
    int limit;
    const char *cursor;   /* From the page before, or NULL. A bad one is DW_INVALID. */
    char *next;           /* Out: a URL-safe cursor that the caller frees; NULL on the last page. */
    dw_patience patience; /* Optional. */
    bool wants_total;
    int64_t total; /* Out, if wanted: the items of all pages, counted up to DW_TOTAL_MAX. */
} dw_page;

#define DW_TOTAL_MAX 10000

/* Visitors borrow their arguments, and return false to end the page after that item. */
typedef bool (*dw_job_visitor)(const dw_job_report *job, void *context);
/* The attempts are the newest 1,000 finished ones, as dw_attempt without output, oldest first. */
typedef bool (*dw_run_visitor)(const dw_run *run, const GPtrArray *attempts, void *context);

DW_CHECKED dw_status dw_query_jobs(dw_query *query, const dw_grant *viewer,
                                   const dw_job_filter *filter, dw_job_order order, dw_page *page,
                                   dw_job_visitor visit, void *context, dw_error *err);

/* One of the two is NULL. */
typedef struct {
    const char *text;   /* A part of the id or the description, in either case. */
    const char *secret; /* The name of one that the job uses. */
} dw_job_wish;

/* Newest first. No index helps, so a page looks at only DW_JOBS_PER_FIND jobs for each item of its
 * limit. It may be empty and still have a `next`. */
#define DW_JOBS_PER_FIND 1000
DW_CHECKED dw_status dw_query_found_jobs(dw_query *query, const dw_grant *viewer, dw_job_wish wish,
                                         dw_page *page, dw_job_visitor visit, void *context,
                                         dw_error *err);

/* Visits the ten keys that have the most of the pool's queued runs; NULL stands for no key. It
 * counts at most 50,000 runs, and says how many. */
typedef void (*dw_backlog_visitor)(const char *key, int64_t queued, void *context);
DW_CHECKED dw_status dw_query_backlog(dw_query *query, const dw_grant *viewer, const char *pool,
                                      dw_backlog_visitor visit, void *context, int64_t *counted,
                                      dw_error *err);

/* Newest first; those of one job by due time. */
DW_CHECKED dw_status dw_query_runs(dw_query *query, const dw_grant *viewer,
                                   const dw_run_filter *filter, dw_page *page, dw_run_visitor visit,
                                   void *context, dw_error *err);

/* Only open runs, the longest due first. */
DW_CHECKED dw_status dw_query_open_runs(dw_query *query, const dw_grant *viewer,
                                        const dw_run_filter *filter, dw_page *page,
                                        dw_run_visitor visit, void *context, dw_error *err);
typedef struct {
    dw_run_ref parent;
    int step;        /* 0 for any. */
    unsigned states; /* As for runs. */
} dw_item_filter;

/* In the order of their steps and lists. No other list has items. */
DW_CHECKED dw_status dw_query_items(dw_query *query, const dw_grant *viewer, dw_item_filter filter,
                                    dw_page *page, dw_run_visitor visit, void *context,
                                    dw_error *err);

/* For the server itself: the newest records whose ids are below end_id. An outline is a run with
 * only its id, nonce, state, reason, trigger, pool, count, jitter, and the times at which it was
 * due, started and finished. */
typedef void (*dw_outline_visitor)(const dw_run *outline, void *context);
DW_CHECKED dw_status dw_query_run_outlines(dw_query *query, int64_t end_id, int limit,
                                           dw_outline_visitor visit, void *context, dw_error *err);

/* These three are DW_NOT_FOUND, with a message for the user, where there is no such thing. */
DW_CHECKED dw_status dw_query_job(dw_query *query, const dw_grant *viewer, const char *name,
                                  dw_job_report *report, dw_error *err);
DW_CHECKED dw_status dw_query_run(dw_query *query, const dw_grant *viewer, dw_run_ref ref,
                                  dw_run_visitor visit, void *context, dw_error *err);
/* The job's newest record; with `started_only`, its newest run that has made an attempt. */
DW_CHECKED dw_status dw_query_last_run(dw_query *query, const dw_grant *viewer,
                                       const char *job_name, bool started_only, dw_run_ref *ref,
                                       dw_error *err);

/* A finished attempt's output; NULL if it had none, or the run has no such attempt. */
DW_CHECKED dw_status dw_query_output(dw_query *query, const dw_grant *viewer, dw_run_ref ref,
                                     int attempt, GBytes **output, dw_error *err);

/* The id of the job that has this ping key, or 0. */
DW_CHECKED dw_status dw_query_pinged_job(dw_query *query, const char *key, int64_t *id,
                                         dw_error *err);

/* Visits the first `limit` jobs that have metrics of their own and that the viewer may see, without
 * their specs. Those that asked for metrics come first. */
DW_CHECKED dw_status dw_query_jobs_with_metrics(dw_query *query, const dw_grant *viewer, int limit,
                                                void (*visit)(const dw_job *job, void *context),
                                                void *context, dw_error *err);

/* Each set, by name, with only the jobs that the viewer may see. */
typedef bool (*dw_set_visitor)(const char *name, int64_t job_count, void *context);
DW_CHECKED dw_status dw_query_sets(dw_query *query, const dw_grant *viewer, dw_set_visitor visit,
                                   void *context, dw_error *err);

/* The specs that may name a secret: those of jobs that are not cancelled and of open runs, alerts
 * aside. It looks at the next few thousand jobs past *after_id, and moves that on: to 0 after the
 * last job. */
typedef void (*dw_spec_visitor)(dw_spec *spec, void *context);
DW_CHECKED dw_status dw_query_specs_with_secrets(dw_query *query, int64_t *after_id,
                                                 dw_spec_visitor visit, void *context,
                                                 dw_error *err);

/* Each may be NULL. */
typedef struct {
    const char *token, *action, *target;
    const char *text; /* A part of any of the three, in either case. */
} dw_audit_filter;

/* Newest first. It has all entries, so it is only for an owner. */
typedef bool (*dw_audit_visitor)(const dw_audit_entry *entry, void *context);
DW_CHECKED dw_status dw_query_audit(dw_query *query, const dw_audit_filter *filter, dw_page *page,
                                    dw_audit_visitor visit, void *context, dw_error *err);

/* Each appends the ids, as int64_t and rising, of everything that matches. */
DW_CHECKED dw_status dw_query_job_ids(dw_query *query, const dw_grant *viewer,
                                      const dw_job_filter *filter, GArray *ids, dw_error *err);
DW_CHECKED dw_status dw_query_run_ids(dw_query *query, const dw_grant *viewer,
                                      const dw_run_filter *filter, GArray *ids, dw_error *err);

/* Appends the ids of the live jobs that go by a zone's clocks, and that `is_wanted` picks. It sees
 * only a job's id, zone, anchor, next due time and their local times. */
DW_CHECKED dw_status dw_query_jobs_in_zones(dw_query *query, bool (*is_wanted)(const dw_job *job),
                                            GArray *ids, dw_error *err);

/* A copy of the whole store, as one file. While one exists, another is DW_OVERLOADED. */
typedef struct dw_backup dw_backup;
DW_CHECKED dw_status dw_query_backup(dw_query *query, dw_patience patience, dw_backup **backup,
                                     dw_error *err);
int64_t dw_backup_size(const dw_backup *backup);
/* Sets `part` to the next bytes, at most `size` of them; to none at the end. */
DW_CHECKED dw_status dw_backup_read(dw_backup *backup, size_t size, GString *part, dw_error *err);
void dw_backup_free(dw_backup *backup);

/* Candidates for clean-up, which the engine judges again: see engine/api/cleanup.h. */

typedef struct {
    int64_t now_ms;
    int64_t keep_ms; /* For a job that states none. */
    int failure_factor;
    int64_t records_min, records_max;
} dw_retention;

/* Looks at the next few thousand jobs past *after_id, and moves that on: to 0 after the last job.
 * Appends, as int64_t, the ids of those that are past their time to `spent`, and of the others that
 * may have records to erase to `long_lived`. */
DW_CHECKED dw_status dw_query_spent_jobs(dw_query *query, const dw_retention *retention,
                                         int64_t *after_id, GArray *spent, GArray *long_lived,
                                         dw_error *err);
/* Appends, as int64_t and oldest first, the ids of the job's records that are past their time or
 * too many. */
DW_CHECKED dw_status dw_query_spent_runs(dw_query *query, const dw_retention *retention,
                                         int64_t job_id, GArray *ids, dw_error *err);
/* Looks at the next few thousand receipts past *after_key, which starts as NULL, and replaces that:
 * with NULL after the last. Appends copies of the keys of those made by made_by_ms. */
DW_CHECKED dw_status dw_query_spent_receipts(dw_query *query, int64_t made_by_ms, char **after_key,
                                             GPtrArray *keys, dw_error *err);
/* Looks at the next thousand audit entries past after_id. Appends, as int64_t and rising, the ids
 * of those made by made_by_ms. */
DW_CHECKED dw_status dw_query_spent_audit(dw_query *query, int64_t made_by_ms, int64_t after_id,
                                          GArray *ids, dw_error *err);
