/* Keeps the counts of activity over a restart, since the store forgets a failure that was retried
 * or cleaned up. The file is only a cache: it is not synced, and one that does not fit is ignored.
 */
#pragma once

#include "scheduler/model/parse/job.h"
#include "scheduler/model/run.h"
#include "server/feed/histogram.h"

typedef struct {
    int64_t number; /* Its start, in widths since the epoch. */
    int64_t started, ended[DW_RUN_STATES];
    dw_histogram lateness;
} dw_bucket;

typedef struct {
    char pool[DW_NAME_LENGTH_MAX + 1];
    uint8_t span;
    dw_bucket bucket;
} dw_saved_bucket;

#define DW_GAPS_MAX 16

/* What the counts cover. */
typedef struct {
    int64_t since_ms; /* From then on nothing is missing. */
    int64_t last_ms;  /* The latest start or end of a run that was counted as it happened. */
    /* Times that no server counted, and that have yet to be recalled from the store. */
    uint64_t gap_count;
    struct {
        int64_t after_ms, before_ms;
    } gaps[DW_GAPS_MAX];
} dw_coverage;

typedef struct {
    int64_t saved_at_ms;
    bool is_final; /* No run starts or ends from then until the next start. */
    dw_coverage coverage;
    GArray *buckets; /* Of dw_saved_bucket. */
} dw_saved_activity;

void dw_activity_file_write(const char *path, const dw_saved_activity *saved);
/* The caller frees the buckets, which are NULL if there is nothing to go by. */
dw_saved_activity dw_activity_file_read(const char *path);
