/* Times in the terminal's zone, as they are shown and typed. */
#pragma once

#include "cli/client/client.h"
#include "scheduler/base/units.h"

/* DW_UNSET_MS if the member is not a time. */
int64_t dw_instant_at(const json_t *object, const char *name);
/* "2027-01-04 02:30:00", or empty. */
dw_short_text dw_local_time_at(const json_t *object, const char *name);
/* The sentence, with each instant in that form. The caller frees it. */
char *dw_with_local_times(const char *sentence);
/* From its started_at to its finished_at, or empty. */
dw_short_text dw_time_taken(const json_t *run_or_attempt);

typedef enum {
    DW_LOOKING_BACK = -1,
    DW_LOOKING_AHEAD = 1
} dw_looking;

/* Makes an instant of the client's field, if that is there. It may also be a time of day, which is
 * the nearest in that direction, or a duration, which counts from now. */
DW_CHECKED dw_status dw_resolve_time(dw_client *client, const char *field, dw_looking direction,
                                     dw_error *err);
