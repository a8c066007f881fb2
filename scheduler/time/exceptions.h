/* The dates and cron expressions that a series skips. */
#pragma once

#include "scheduler/time/cron.h"

typedef struct dw_exceptions dw_exceptions;

dw_exceptions *dw_exceptions_new(void);
void dw_exceptions_free(dw_exceptions *exceptions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_exceptions, dw_exceptions_free)

/* Adds a date (`2027-12-25`) or a cron expression. An expression without a second field covers
 * the whole of each minute that it matches; one with it, the whole second. Both go by what the wall
 * clock reads at the due time. */
DW_CHECKED dw_status dw_exceptions_add(dw_exceptions *exceptions, const char *text,
                                       dw_dialect dialect, dw_error *err);
