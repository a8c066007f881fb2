/* Cron expressions in English. Private to this room. */
#pragma once

#include "scheduler/time/cron.h"

/* Appends "at 02:30 on weekdays". */
void dw_say_cron(GString *text, const dw_cron *cron);

/* Appends what the expression covers as an exception: "on weekends", "from 22:00 to 05:59". */
void dw_say_excepted_cron(GString *text, const dw_cron *cron);

/* Whether it names hours or dates, so that its sentence needs a zone. */
bool dw_cron_depends_on_zone(const dw_cron *cron);
