/* A request's path and query. Each is split first and decoded after, so %2F stays in its segment.
 */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/model/action.h"

#define DW_SEGMENTS_MAX 12
#define DW_PARAMS_MAX 48

/* All text is valid UTF-8. */
typedef struct {
    const char *segments[DW_SEGMENTS_MAX]; /* `/` has one, which is empty. */
    int segment_count;
    dw_pair params[DW_PARAMS_MAX]; /* A name without `=` has an empty value. */
    int param_count;
} dw_target;

/* Decodes `text` in place; the target points into it. A bad path is DW_NOT_FOUND, and a bad
 * query DW_INVALID. */
DW_CHECKED dw_status dw_target_parse(char *text, dw_target *target, dw_error *err);

/* The URL of /v1/COLLECTION/NAME, relative to this target below /v1, so that it holds under any
 * prefix that a proxy adds. The caller frees it. */
char *dw_target_link(const dw_target *target, const char *collection, const char *name);
