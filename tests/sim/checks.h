/* What must hold in every world. The checks read the store, and trust the engine's memory only to
 * compare it with that. */
#pragma once

#include "tests/sim/sim.h"

/* The error text of a result that comes after the engine has given its attempt up. */
#define DW_STALE_RESULT "stale"

/* What the checks remember. */
typedef struct dw_ledger dw_ledger;
struct dw_ledger {
    GHashTable *jobs;      /* dw_job by name, as stored at the last step. */
    GHashTable *launched;  /* The webhook ids of at-most-once attempts that were sent. */
    GHashTable *starts;    /* The latest start, by pool and by pool/key. */
    GArray *handled;       /* dw_handled: due times that have yet to be explained. */
    GArray *open_runs;     /* dw_open_run, as stored at the last step. */
    GArray *leases;        /* dw_held_lease, oldest first. */
    GPtrArray *waiters;    /* Requests that wait for a run: see waiters.c. */
    GHashTable *purged;    /* The ids of jobs that somebody has asked to purge. */
    GPtrArray *troubles;   /* The URL of each webhook that timed out, or was told to wait. */
    bool has_stepped_back; /* So a due time may come twice. */
    struct {
        int64_t from_ms, to_ms;
    } down;                  /* The latest time that the server was. */
    dw_calendars *calendars; /* As stored. The ledger's jobs borrow them. */
    bool has_new_calendars;  /* In this step, so it is not known which a record was made under. */
    int64_t back_at_mono_ms; /* When a node last started, or tried to reach its store again. */
    int64_t pool_edits, commits_checked, last_record_id, pings;
};

typedef struct {
    int64_t job_id, due_at_ms;
} dw_handled;

typedef struct {
    int64_t id, job_id;
    int attempt; /* The one that a worker of the server has, or 0. */
} dw_open_run;

typedef struct {
    int64_t run_id;
    int attempt;
    dw_reason outcome;
    bool may_be_late; /* Its node's lease has lapsed. */
} dw_reported;

typedef struct {
    dw_short_text name;
    int64_t run_id;
    int attempt;
    int64_t expires_at_ms; /* At the latest. */
    bool is_settled;
} dw_held_lease;

dw_ledger *dw_ledger_new(void);
void dw_ledger_free(dw_ledger *ledger);
/* The starts so far no longer count towards a rate. */
void dw_ledger_forget_starts(dw_sim *sim);
void dw_ledger_note_step_back(dw_sim *sim);

/* No launch before its stored claim or its time; none after a cancel, or in a pause or a hold; and
 * none past a limit of overlap, order, size or rate. */
void dw_check_launch(dw_sim *sim, dw_sim_flight *flight);
/* The same for a lease, when its worker hears of it. */
void dw_check_lease(dw_sim *sim, const dw_run *run, bool has_same_limits);

/* A job keeps its writes, pauses by itself only after its `pause_after_failures`, and goes only by
 * a purge or once its history is spent. `job` is what is now stored under its name, or NULL. */
void dw_check_job_survives(dw_sim *sim, const dw_job *before, const dw_job *job);
/* No open run has gone, no attempt has ended with another's result, and each new run or skip
 * follows from its job's terms. `jobs` is as the ledger's will be. */
void dw_check_records(dw_sim *sim, GHashTable *jobs);
/* Short of a crash or a lapsed lease, no result is lost. */
void dw_check_results_are_stored(dw_sim *sim);

/* A command that has outlived its server is stored with its own result, unless it was cancelled or
 * out of reach until its timeout. The second checks that for all that nodes have kept. */
void dw_check_own_result(dw_sim *sim, int64_t run_id, int attempt, dw_reason outcome);
void dw_check_kept_results(dw_sim *sim);

/* The index equals a fresh load. */
void dw_check_index(dw_sim *sim);
bool dw_are_same_calendars(const dw_calendars *a, const dw_calendars *b);

/* Each due time that the job has passed has exactly one run or skip record. A new job has no
 * `before`. */
void dw_check_due_times(dw_sim *sim, const dw_job *before, const dw_job *job);
/* `explain` agrees with the records of a few of those, and with what is to come. */
void dw_check_explanations(dw_sim *sim);

/* The tables agree with each other, and nothing stale or orphaned is in them. */
void dw_check_store(dw_sim *sim);

/* No job is due beside room in its queue, and no run may start beside a free worker. */
void dw_check_nothing_overslept(dw_sim *sim);

void dw_check_step(dw_sim *sim);
/* When the engine has gone to sleep. */
void dw_check_rest(dw_sim *sim);
