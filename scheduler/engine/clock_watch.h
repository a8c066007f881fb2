/* Notices steps of the wall clock, so that a wrong one neither silences jobs nor wipes history. */
#pragma once

#include "scheduler/engine/command.h"

typedef struct {
    int64_t offset_ms; /* Wall time less monotonic time, at the last step. */
    int64_t doubt_until_mono_ms;
    /* What has yet to follow a step back; NULL when none is being followed. */
    GArray *rewind_job_ids, *rewind_run_ids;
} dw_clock_watch;

void dw_clock_watch_clear(dw_clock_watch *watch);

/* Compares the time with that of the store's last commit. */
void dw_watch_clock_at_start(dw_engine *engine);
/* At the start of each step. After a step back it moves a share of the jobs and runs. */
void dw_watch_clock(dw_engine *engine);

/* For how long the time is still in doubt, after a jump forward of over a day; else 0. */
int64_t dw_clock_doubt_ms(const dw_engine *engine);
