/* Finds the jobs of a large body without building a tree, so that they are parsed one at a time.
 * Each checks the syntax of the whole, gives an array of dw_json_span that the caller frees, and is
 * DW_TOO_LARGE past DW_BATCH_JOBS_MAX. The array may be empty. */
#pragma once

#include "scheduler/model/json/scan.h"

#define DW_BATCH_JOBS_MAX 100000

/* A JSON array, or values one after another. */
DW_CHECKED dw_status dw_json_split_batch(dw_json_span body, GArray **spans, dw_faults *faults,
                                         dw_error *err);

/* {"jobs":[...]}. A `name` beside it is ignored; any other member is DW_INVALID. */
DW_CHECKED dw_status dw_json_split_set(dw_json_span body, GArray **spans, dw_faults *faults,
                                       dw_error *err);
