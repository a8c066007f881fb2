/* How many runs started and ended, and how late, in buckets of time. */
#pragma once

#include "scheduler/clock.h"
#include "scheduler/ops/periodic.h"
#include "scheduler/query.h"
#include "scheduler/store.h"

typedef struct dw_activity dw_activity;

/* Before the engine starts. It goes on from the counts that were saved in that file.
 * `is_shared` says that other nodes work while this one is down. */
dw_activity *dw_activity_new(dw_clock *clock, dw_query *query, bool is_shared, const char *path);
/* So that a crash loses little. */
DW_CHECKED dw_status dw_activity_start_saving(dw_activity *activity, dw_periodic **saver,
                                              dw_error *err);
/* Saves the counts first. */
void dw_activity_free(dw_activity *activity);

/* For the engine's thread, after each commit. */
void dw_activity_observe(dw_activity *activity, const dw_changes *changes);

extern const char *const dw_activity_span_words[];
#define DW_ACTIVITY_USUAL_SPAN 1

/* Appends {bucket_ms, items} for the span with that index. It is for a thread that may block, since
 * the first call reads from the store what no server has counted. */
DW_CHECKED dw_status dw_activity_write(dw_activity *activity, int span, dw_scope scope,
                                       GString *out, dw_error *err);
