/* The ids that come from a crontab. The caller frees each. */
#pragma once

#include "scheduler/time/crontab.h"

/* "SET:backup-1f0c93ab". It depends on when the line runs, on what it runs and as whom, and on
 * nothing else: not on its place, its comment or the variables above it. */
char *dw_crontab_job_id(const char *set_name, const dw_crontab_entry *entry);

/* "mailto-ops@example.com" */
char *dw_crontab_alert_name(const char *address);
