/* The one rule for what an actor may do with a job and its runs. It is pure: the engine asks in the
 * round that writes, and queries ask of the rows that they have read. Which roles may use a route
 * at all is in the table of routes. */
#pragma once

#include "scheduler/model/grant.h"
#include "scheduler/model/run.h"
#include "scheduler/model/submission.h"

/* The code of a refusal for what lies outside a token's pools. */
#define DW_OUTSIDE_POOLS "outside_pools"

/* Who a request is from, and what the audit log is to say of it. All of its calls share it. */
typedef struct {
    dw_grant *grant;
    bool is_dry_run;       /* It changes nothing, so it may concern commands. */
    const char *action;    /* Static; NULL if the request itself gets no entry. */
    char *target, *detail; /* Each may be NULL. */
    bool has_changed;      /* The engine sets it. */
    bool needs_own_commit; /* Its calls share a round with no others. */
} dw_actor;

/* For what the server does by itself. It may do anything, and is not in the audit log. */
dw_actor *dw_server_actor(void);
const dw_grant *dw_server_grant(void);
bool dw_actor_is_server(const dw_actor *actor);

/* DW_FORBIDDEN if there is no grant, which is a fault in the caller. */
DW_CHECKED dw_status dw_require_grant(const dw_grant *grant, dw_error *err);

/* Seeing. What lies outside a viewer's pools or prefix does not exist for it, and what belongs to
 * an alert is only for an owner. db/query/search.c says the same in SQL, for lists. */

typedef enum {
    DW_VISIBLE,
    DW_HIDDEN,    /* To be answered as if there were no such thing. */
    DW_FOR_OWNER, /* To be refused with dw_refuse_alert(). */
} dw_visibility;

/* A NULL job is hidden. */
dw_visibility dw_job_visibility(const dw_grant *viewer, const dw_job *job);
/* The job is the run's, and is needed only if the viewer is confined. A NULL run is hidden. */
dw_visibility dw_run_visibility(const dw_grant *viewer, const dw_run *run, const dw_job *job);
DW_CHECKED dw_status dw_refuse_alert(dw_error *err);

/* Doing. Each verb needs the job's pools, and an admin if it has a command. Those that make it run
 * also need its secrets: see secret_use.h. */

typedef enum {
    DW_VERB_CHANGE, /* Cancel, pause, purge, or take out of a set. */
    DW_VERB_RESUME,
    DW_VERB_PUT, /* Store the submission over the job, which may be NULL. */
    DW_VERB_RUN, /* Make an extra run, retry one, or backfill. */
    DW_VERB_CANCEL_RUN,
    DW_VERB_REPORT,      /* Say what became of a leased run. It needs only the run's pool. */
    DW_VERB_GIVE_OUTPUT, /* The same with output, which later steps may send with their secrets. */
    DW_VERB_UPKEEP,      /* Clean up, or move with a zone. Only for the server. */
} dw_verb;

/* What the rule judges by. */
typedef struct {
    const dw_job *job;
    const dw_run *run;
    const dw_submission *submission;
    /* The dw_spec of the job's open runs, which may be from before an edit. It may be NULL
     * where they cannot matter. */
    const GPtrArray *open_specs;
    bool has_command_downstream; /* A live job with a command follows it, at any distance. */
    const dw_catalog *catalog;
    GTree *secrets;
} dw_access_facts;

/* DW_OK or DW_FORBIDDEN. */
DW_CHECKED dw_status dw_check_access(const dw_actor *actor, dw_verb verb,
                                     const dw_access_facts *facts, dw_error *err);

/* These let long work check all of its jobs before it changes any, at little cost. */

/* Whether the rule can refuse the actor a change to a job. */
bool dw_actor_is_limited(const dw_actor *actor);
/* The part of DW_VERB_PUT that needs neither the store nor the secrets. */
DW_CHECKED dw_status dw_check_spec_access(const dw_actor *actor, const dw_spec *spec,
                                          const dw_catalog *catalog, dw_error *err);
/* Whether a put may be refused though that, and DW_VERB_CHANGE on its name, have passed. */
bool dw_put_needs_trial(const dw_actor *actor, const dw_submission *submission);
