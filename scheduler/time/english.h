/* Small pieces of English, each appended to a text. Private to this room. */
#pragma once

#include "scheduler/time/calendar.h"

#include <glib.h>

/* What stands before item `index` of `count`: nothing, a comma or "and". */
void dw_say_separator(GString *text, int index, int count);

/* "02:30" or "02:30:00" */
void dw_say_clock(GString *text, dw_time_of_day time, bool with_seconds);

/* "02:30", with seconds and milliseconds only where there are any. */
void dw_say_time(GString *text, dw_time_of_day time);

/* "28 March 2027" */
void dw_say_day(GString *text, int64_t day);

/* "02:30 on 28 March 2027" */
void dw_say_wall(GString *text, int64_t wall_ms);

void dw_say_number(GString *text, int number);

/* "21st" */
void dw_say_ordinal(GString *text, int number);
