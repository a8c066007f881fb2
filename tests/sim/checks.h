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
    GHashTable *starts;    /* The latest start, by pool. */
    GArray *handled;       /* dw_handled: due times that have yet to be explained. */
    bool has_stepped_back; /* So a due time may come twice. */
    int64_t due_times_checked;
};

typedef struct {
    int64_t job_id, due_at_ms;
} dw_handled;

dw_ledger *dw_ledger_new(void);
void dw_ledger_free(dw_ledger *ledger);
/* The engine has lost what it keeps only in memory: the pace of its starts. */
void dw_ledger_note_amnesia(dw_sim *sim);
void dw_ledger_note_step_back(dw_sim *sim);

/* No launch before its stored claim or its time; none after a cancel, or in a pause or a hold; and
 * none past a limit of overlap, order, size or rate. */
void dw_check_launch(dw_sim *sim, dw_sim_flight *flight);

/* The index equals a fresh load. */
void dw_check_index(dw_sim *sim);

/* Each due time that a job has passed has exactly one run or skip record. */
void dw_check_due_times(dw_sim *sim);
/* `explain` agrees with the records of a few of those. */
void dw_check_explanations(dw_sim *sim);

/* The tables agree with each other, and nothing stale or orphaned is in them. */
void dw_check_store(dw_sim *sim);

/* No job is due beside room in its queue, and no run may start beside a free worker. */
void dw_check_nothing_overslept(dw_sim *sim);

void dw_check_step(dw_sim *sim);
/* When the engine has gone to sleep. */
void dw_check_rest(dw_sim *sim);
