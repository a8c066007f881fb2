/* The real engine and SQLite store in a made-up world: its clock, workers and disk faults all
 * follow from one seed. After each step the checks in checks.h run. */
#pragma once

#include "db/sqlite/open.h"
#include "scheduler/engine/core/private.h"
#include "scheduler/engine/index/private.h"
#include "tests/sim/disk.h"
#include "tests/unit/suite.h"

/* 2027-01-04T00:01:00Z, a Monday. */
#define DW_SIM_START_MS INT64_C(1799020860000)
#define DW_SIM_KEEP_MS (10 * DW_MINUTE_MS)

#define DW_SIM_NODES_MAX 3

/* The secret that jobs name. Users put and delete it. */
#define DW_SIM_SECRET "job-1"

typedef struct dw_sim dw_sim;

typedef struct {
    dw_sim *sim;
    const char *name;
    dw_clock clock;
    int64_t skew_ms; /* Of its own wall clock. */
    dw_runner runner;
    dw_database *database; /* It has the disk's faults. */
    dw_engine *engine;     /* NULL while it is down. */
    dw_wake wake;
    bool is_frozen, is_cut_off;
    bool has_doubted_clock;                    /* Since its engine started. */
    int64_t deadline_mono_ms, dead_at_mono_ms; /* Its runner's. */
    int64_t launches;
    int polling_workers; /* Outside workers that wait there for a task. */
    GArray *results;     /* dw_reported: what its engine has been given to store. */
} dw_sim_node;

typedef struct {
    dw_sim_node *node;
    dw_launch *launch;
    int64_t job_id;
    bool has_own_worker, in_order, is_interrupted, is_abandoned, is_past_deadline;
    int64_t ends_at_mono_ms;
    dw_result result;
} dw_sim_flight;

/* A command that outlives its node, as its spool has it. */
typedef struct {
    dw_sim_node *node;
    int64_t run_id, ends_at_mono_ms;
    int attempt;
    dw_result result;
    bool is_forgotten;
} dw_sim_kept;

struct dw_sim {
    int seed;
    GRand *random;
    int64_t now_ms, mono_ms;
    int64_t steps, launches;

    dw_sim_disk disk;
    char *folder;
    dw_database *database; /* For the checks: it has no faults. */

    dw_sim_node nodes[DW_SIM_NODES_MAX];
    int node_count;
    /* The node that requests, crashes and checks are about, and its engine. */
    dw_sim_node *node;
    dw_engine *engine;

    GPtrArray *flights; /* dw_sim_flight */
    GHashTable *kept;   /* dw_sim_kept by lease, from when its flight has landed. */
    /* Decides how a launch will end, and when. By default it succeeds at once. */
    void (*script)(dw_sim *sim, dw_sim_flight *flight);

    struct dw_ledger *ledger;
    struct dw_sim_flows *flows; /* NULL in other worlds than that of flows.h. */
};

#define dw_sim_expect(sim, condition, ...)                                                         \
    ((condition) ? (void)0 : dw_sim_fail(sim, #condition, __VA_ARGS__))
G_NORETURN void dw_sim_fail(const dw_sim *sim, const char *condition, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The server is up. */
dw_sim *dw_sim_new(int seed);
/* Three nodes are up, on one store. */
dw_sim *dw_sim_new_cluster(int seed);
void dw_sim_free(dw_sim *sim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_sim, dw_sim_free)

/* From 0 to bound - 1. */
int dw_sim_pick(dw_sim *sim, int bound);

void dw_sim_turn_to(dw_sim *sim, dw_sim_node *node);
/* It is up, and not frozen. */
bool dw_sim_node_is_awake(const dw_sim_node *node);

void dw_sim_crash(dw_sim *sim);
void dw_sim_restart(dw_sim *sim);

/* One step, with its checks. */
void dw_sim_step(dw_sim *sim);
/* Gives the call to the present node, as the server itself. */
void dw_sim_submit(dw_sim *sim, dw_call *call);
/* Steps until every engine wants to sleep. */
void dw_sim_settle(dw_sim *sim);
/* Lets time pass. Like the real loop, it steps only when an engine asked to be woken, a worker
 * has reported, or another node has announced news. */
void dw_sim_advance_ms(dw_sim *sim, int64_t duration_ms);
/* Moves the wall clock alone: with several nodes, the database's. */
void dw_sim_step_wall_ms(dw_sim *sim, int64_t change_ms);

/* The first column of the first row of a literal query on what is stored, with ?1, ?2 and so on. */
#define dw_sim_ask(sim, sql, ...)                                                                  \
    dw_sim_ask_with(sim, sql, (const int64_t[]){ __VA_ARGS__ },                                    \
                    sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))
int64_t dw_sim_ask_with(dw_sim *sim, const char *sql, const int64_t *numbers, size_t count);
/* The stored job, or NULL. The caller frees it. */
dw_job *dw_sim_stored_job(dw_sim *sim, const char *name);
