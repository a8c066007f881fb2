/* Gets the engine in step with the store: at start-up, and after a commit has failed. */
#pragma once

#include "scheduler/engine/command.h"

/* Loads the index and leaves, in the open transaction, what a start changes. */
DW_CHECKED dw_status dw_recover_at_start(dw_engine *engine, dw_error *err);

/* Makes the runs of `on_start` jobs. */
void dw_run_start_jobs(dw_engine *engine);

/* A step has failed. Its commit may have landed, so nothing is undone: nothing starts, and results
 * are held, until the store takes a write again and the index has been loaded afresh. A turn
 * that could not even begin has changed nothing, and the news make up for it. */
void dw_lose_store(dw_engine *engine, const dw_error *cause);
/* Tries the store about once a second, and says whether it is back. */
bool dw_regain_store(dw_engine *engine);
