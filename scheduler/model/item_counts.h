/* How far a run is with the items of a step that has `each`. An item is a run of that one step. */
#pragma once

#include "scheduler/model/run.h"

#define DW_ITEMS_MAX 100000
/* Of a list, and of the join of its items' outputs. */
#define DW_LIST_BYTES_MAX (64 * DW_MIB)

typedef struct {
    int64_t step; /* 0 until the step's list has been read. */
    int64_t count, made;
    int64_t succeeded, failed; /* A cancelled item has failed. */
    int64_t after_id;          /* Items up to this id are left from before the step began anew. */
    int64_t retried_id;        /* How far a retry has got with opening the failed ones again. */
} dw_item_counts;

dw_item_counts dw_item_counts_at(const dw_run *run, int step);
void dw_set_item_counts(dw_run *run, dw_item_counts counts);
/* Those of this step and of all after it. */
void dw_drop_item_counts(dw_run *run, int step);
