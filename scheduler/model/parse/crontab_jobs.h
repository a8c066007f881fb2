/* Writes each line of a crontab as the job that behaves as it does under cron. */
#pragma once

#include "scheduler/model/set.h"

/* Gives the set its jobs and warnings. Lines that cannot be read are only added to the faults. */
DW_CHECKED dw_status dw_read_crontab_jobs(dw_json_span body, dw_set *set, dw_faults *faults,
                                          dw_error *err);
