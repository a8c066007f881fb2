/* What the phases of a round work with. */
#pragma once

#include "scheduler/engine/settings/settings.h"
#include "scheduler/engine/work/peers.h"
#include "scheduler/engine/workers/disk_room.h"
#include "scheduler/engine/workers/lateness.h"
#include "scheduler/model/names.h"

/* It only moves forward. */
typedef enum {
    DW_SERVICE_CLOSED, /* It serves calls, while files of jobs are applied, but runs nothing. */
    DW_SERVICE_OPEN,
    DW_SERVICE_STOPPING,     /* Nothing starts, and attempts may finish. */
    DW_SERVICE_INTERRUPTING, /* The grace is nearly over, and attempts have been interrupted. */
} dw_service_state;

typedef enum {
    DW_STORE_READY,
    DW_STORE_AWAY,        /* It cannot be used, but memory agrees with what it held. */
    DW_STORE_MUST_RELOAD, /* It cannot be used until memory has been loaded from it again. */
} dw_store_state;

typedef struct {
    const dw_engine_options *options;
    const char *node; /* Interned. */
    int64_t started_at_ms;
    GRand *random;

    int64_t now_ms, mono_ms; /* They stand still during a round. */
    dw_service_state service;
    dw_store_state store;

    /* A reload drops these: see core/load.c. */
    dw_index *index;
    dw_txn *txn;
    dw_settings *settings;
    struct dw_outcomes *outcomes;
    struct dw_folds *folds;
    struct dw_item_lists *item_lists;
    struct dw_pool_shutdowns *pool_shutdowns;

    /* These outlast it. */
    dw_workers *workers;
    dw_disk_room *disk;
    dw_lateness *lateness;
    struct dw_clock_watch *clock_watch;
    struct dw_reported_outputs *reported_outputs;
    int64_t agents_looked_at_mono_ms, agents_wake_mono_ms; /* See agents.h. */
    dw_peers *peers;                                       /* NULL unless the store is shared. */
} dw_round;

static inline int64_t dw_round_nonce(dw_round *round)
{
    uint64_t bits = (uint64_t)g_rand_int(round->random) << 32 | g_rand_int(round->random);
    return (int64_t)(bits >> (64 - DW_NONCE_BITS));
}

static inline bool dw_round_starts_work(const dw_round *round)
{
    return round->service == DW_SERVICE_OPEN;
}

static inline bool dw_round_is_stopping(const dw_round *round)
{
    return round->service >= DW_SERVICE_STOPPING;
}

static inline bool dw_round_lacks_store(const dw_round *round)
{
    return round->store != DW_STORE_READY;
}

static inline int64_t dw_round_keep_ms(const dw_round *round, const dw_job *job)
{
    return job->keep_ms == DW_UNSET_MS ? round->options->keep_ms : job->keep_ms;
}

/* Whether an attempt is in flight here. Once the grace is over, those that can go on do not count.
 */
static inline bool dw_round_awaits_attempts(const dw_round *round)
{
    bool leaves_them = round->service == DW_SERVICE_INTERRUPTING;
    return dw_workers_count_in_flight(round->workers) >
           (leaves_them ? dw_workers_count_outliving(round->workers) : 0);
}
