/* Has the engine work through a list in order, in as many rounds as it needs: each round takes the
 * slice that it has room for, so that other calls and due jobs are not held up. */
#pragma once

#include "scheduler/loop/loop.h"

#include <semaphore.h>

/* Runs as a call's `apply` does. A refusal ends the work; the items before it are stored. */
typedef dw_status (*dw_slice_item_fn)(dw_api *api, size_t index, void *context, dw_error *err);

/* The row that an item will read first. */
typedef dw_row_key (*dw_slice_row_fn)(size_t index, void *context);

#define DW_SLICE_RESULTS_MAX 6

/* What the items add to. It is put back when a slice has to be applied again, as it does when the
 * database has refused the commit for another request's sake. The rest of each array is NULL. */
typedef struct {
    int64_t *counts[DW_SLICE_RESULTS_MAX];
    GPtrArray *lists[DW_SLICE_RESULTS_MAX];
} dw_slice_results;

typedef struct {
    dw_loop *loop;
    dw_call_kind kind;
    dw_slice_item_fn apply;
    void *context;
    size_t count; /* At least 1. */
    dw_actor *actor;
    dw_slice_row_fn row_of; /* May be NULL. */
    dw_slice_results results;
} dw_slice_work;

typedef struct {
    dw_call call;
    dw_slice_work work;
    size_t applied, stored;
    int64_t stored_counts[DW_SLICE_RESULTS_MAX], stored_lengths[DW_SLICE_RESULTS_MAX];
    dw_error refusal;
    sem_t has_ended;
} dw_slices;

/* Does not block. The slices stay where they are until dw_slices_wait() has returned. */
void dw_slices_start(dw_slices *slices, dw_slice_work work);
/* Afterwards `stored` is how many items are known to be stored. */
DW_CHECKED dw_status dw_slices_wait(dw_slices *slices, dw_error *err);

/* Both at once. The count may be 0. */
DW_CHECKED dw_status dw_slices_run(dw_slice_work work, dw_error *err);
