/* Operations on jobs. Each change may be refused as model/access.h says. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/reports.h"
#include "scheduler/model/submission.h"

/* DW_NOT_FOUND if there is none that the actor sees, and DW_FORBIDDEN for an alert's unless the
 * actor is an owner. The id is the row's, as queries give it. */
DW_CHECKED dw_status dw_find_job(dw_api *api, const char *name, const dw_job **job, dw_error *err);
DW_CHECKED dw_status dw_find_job_by_id(dw_api *api, int64_t id, const dw_job **job, dw_error *err);

/* For long work that checks all of its jobs before it changes any: DW_FORBIDDEN if the verb would
 * be refused. They also judge a job that the actor does not see, and pass one that is missing. */
DW_CHECKED dw_status dw_try_verb(dw_api *api, int64_t id, dw_verb verb, dw_error *err);
/* For DW_VERB_CHANGE, and for making a job of that name. */
DW_CHECKED dw_status dw_try_verb_on_name(dw_api *api, const char *name, dw_error *err);

dw_job_report dw_report_job(dw_api *api, const dw_job *job);

#define DW_ANY_VERSION INT64_C(-1)

typedef struct {
    bool create_only;   /* DW_CONFLICT if the name is taken. */
    bool if_absent;     /* DW_STALE if the name is taken. */
    int64_t if_version; /* Unless 0, DW_STALE if the job is missing or has another version. */
    /* A patch: a cancelled job stays cancelled. */
    bool is_patch;
    /* In a batch or a set: `in` counts only at creation, and a full queue refuses nothing. */
    bool in_bulk;
    /* The set that it joins; DW_CONFLICT if a job outside that set holds the name. */
    const char *set_name;
    bool dry_run; /* Only says what would happen; `job` is then the present one, or NULL. */
    /* Optional. A dry run that would replace a job appends here what dw_view_difference() gives. */
    GString *difference;
    /* Optional, for a dry run: the pools as they will be. */
    const dw_catalog *catalog;
    /* Optional, for a dry run: the names of jobs that will be stored first, and may be followed. */
    GHashTable *coming;
} dw_put_options;

typedef enum {
    DW_PUT_CREATED,
    DW_PUT_REPLACED,
    DW_PUT_UNCHANGED,
} dw_put_outcome;

typedef struct {
    dw_put_outcome outcome;
    const dw_job *job;
} dw_put_result;

/* Creates or replaces a job. A value that the submission has as "***" stays as it is stored. This
 * may give the submission's spec its id, so use a submission only once. Besides what
 * dw_catalog_check() refuses, DW_OVERLOADED if it is to run now in a full pool. */
DW_CHECKED dw_status dw_put_job(dw_api *api, const dw_submission *submission,
                                const dw_put_options *options, dw_put_result *result,
                                dw_error *err);

/* Each of these three may be repeated, and is DW_CONFLICT if the job has ended otherwise. */
DW_CHECKED dw_status dw_cancel_job(dw_api *api, const dw_job *job, bool interrupt, dw_error *err);
/* The job resumes by itself at until_ms, which may be DW_NEVER_MS. */
DW_CHECKED dw_status dw_pause_job(dw_api *api, const dw_job *job, int64_t until_ms, dw_error *err);
DW_CHECKED dw_status dw_resume_job(dw_api *api, const dw_job *job, dw_error *err);

/* Gives a heartbeat a new URL, which ends the old one. DW_CONFLICT for any other job. */
DW_CHECKED dw_status dw_renew_ping_url(dw_api *api, const dw_job *job, dw_error *err);

/* Cancels the job if it is live, and takes it out of its set. */
DW_CHECKED dw_status dw_drop_from_set(dw_api *api, const dw_job *job, dw_error *err);

/* Erases the job with its runs and output, and interrupts what is in flight. The row can still be
 * read, for a last report. */
DW_CHECKED dw_status dw_purge_job(dw_api *api, const dw_job *job, dw_error *err);
/* After dw_wait_for_sweep(): DW_UNAVAILABLE if a stop has cut the wait short. */
DW_CHECKED dw_status dw_check_purged(dw_api *api, int64_t id, dw_error *err);
