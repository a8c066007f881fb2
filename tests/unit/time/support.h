/* Shorthands that fail the test on bad input. */
#pragma once

#include "scheduler/time/schedule.h"
#include "tests/unit/suite.h"

#define assert_ok(call, err) ck_assert_msg((call) == DW_OK, "%s", (err).message)

#define assert_mentions(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" does not mention \"%s\"", text, part)

/* NULL for NULL. */
const dw_zone *zone_named(const char *name);
int64_t instant(const char *text);
dw_cron *cron_of(const char *text, dw_dialect dialect);

/* From expressions or dates parted by semicolons; NULL for NULL. */
dw_exceptions *exceptions_of(const char *texts);

dw_schedule cron_schedule(const dw_cron *cron, const char *zone);
dw_schedule every_schedule(const char *every, const char *anchor, const char *zone);

/* Checks that the due times after `after` begin with `expected`, a list parted by spaces in which
 * "end" says that no more follow, and that previous, count and is_due_at agree. */
void assert_due_times(const dw_schedule *schedule, const char *after, const char *expected);

/* Each name in the system's tzdata. The caller frees the list. */
GStrv all_zone_names(void);
