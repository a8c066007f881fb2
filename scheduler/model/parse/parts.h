/* The parts of the job parser, for the model alone. Each reads as much as it can and lists the
 * rest as faults; what it leaves is always safe to use. */
#pragma once

#include "scheduler/model/json/fields.h"
#include "scheduler/model/parse/job.h"

#define DW_TIMEOUT_MAX_MS (30 * DW_DAY_MS)

/* job.c */

/* Those that a heartbeat cannot have. The list ends in NULL. */
extern const char *const dw_fields_of_work[];

/* It takes a reference to the object, as the spec's document. */
dw_submission dw_read_job(const dw_place *at, json_t *object, const dw_job_context *context);
/* Labels outside a job, as dw_pair. They borrow from the map, which may be NULL. */
GArray *dw_read_bare_labels(const dw_place *at, json_t *map);
/* The tree of a job, or of a patch of one. */
DW_CHECKED dw_status dw_parse_job_text(dw_json_span text, json_t **tree, dw_faults *faults,
                                       dw_error *err);

/* schedule.c */

typedef struct {
    json_t *at, *until, *except, *follows;
    int64_t in_ms, every_ms, times, jitter_ms;
    int mode, dialect;
    const char *cron;
    const dw_zone *zone;
    bool manual, on_start;
} dw_schedule_draft;

#define DW_SCHEDULE_DRAFT                                                                          \
    {                                                                                              \
        .in_ms = DW_UNSET_MS, .dialect = -1                                                        \
    }

extern const dw_field dw_schedule_fields[];

/* Fields that mean nothing without one of two others. The list ends in { 0 }. */
typedef struct {
    const char *name, *needs, *or_needs;
} dw_dependent_field;

extern const dw_dependent_field dw_dependent_fields[];
bool dw_lacks_needed_field(const json_t *object, const dw_dependent_field *field);

/* Its anchor is `at`. If it needs a zone and names none, the object gains the server's. */
dw_schedule dw_read_schedule(const dw_place *at, json_t *object, const dw_schedule_draft *draft,
                             const dw_job_context *context);
/* What the clocks read at `at`, if that is written without an offset; else DW_NEVER_MS. */
int64_t dw_read_local_start(const dw_schedule_draft *draft);
/* `list` may be NULL. NULL if it is empty or at fault; else the caller frees them. */
dw_exceptions *dw_read_exceptions(const dw_place *at, const json_t *list, dw_dialect dialect);
/* For an object that needs a zone, names none, and is read on a machine whose own has no name. */
void dw_fault_lacks_zone(const dw_place *at);
/* Frees what dw_read_schedule() made. */
void dw_schedule_release(dw_schedule *schedule);

/* steps.c */

/* What a job and a step both may say. */
typedef struct {
    json_t *actions[DW_ACTION_KIND_COUNT]; /* By kind; NULL if not stated. */
    const char *pool;
    int64_t timeout_ms; /* 0 if not stated. */
    json_t *retry;
} dw_step_draft;

extern const dw_field dw_step_fields[];

typedef struct {
    dw_step_draft own;
    json_t *steps;
    const char *key;
    int on_interrupt; /* An index in dw_interrupt_words, or -1. */
    unsigned use;     /* DW_FOR_JOBS, DW_FOR_ALERTS or both. */
} dw_work_draft;

void dw_read_steps(const dw_place *at, const dw_work_draft *draft, dw_spec *spec);
void dw_fault_lacks_action(const dw_place *at, unsigned use);

/* values.c */

/* Gives the memory to the spec, which frees it. */
void *dw_spec_own(dw_spec *spec, void *memory);

/* Reads a map of text to text, or NULL, and drops its nulls. `check` judges each pair. A value may
 * be {"secret":NAME} if they are the headers or variables of `action`, which is otherwise NULL. */
typedef void dw_pair_check(const dw_place *at, const char *name, const char *value);
const dw_pair *dw_read_pairs(const dw_place *at, json_t *map, dw_pair_check *check, dw_spec *spec,
                             dw_action *action, size_t *count);

/* Reads {"secret":NAME}, and adds it to the action's uses. Gives the name, if there is one. */
const char *dw_read_secret_use(const dw_place *at, json_t *value, dw_secret_use use, dw_spec *spec,
                               dw_action *action);

/* Writes a list that ends in NULL as: "a", "b" or "c". The caller frees the text. */
char *dw_quote_choices(const char *const *words);

/* Lists a fault at each of `names` that the object states besides the first. Gives the index of
 * that first, or -1. The list ends in NULL. */
int dw_pick_one(const dw_place *at, const json_t *object, const char *const *names,
                const char *advice);
