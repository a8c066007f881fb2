/* Tells a store that is a round trip away which rows a phase is about to read, so that it fetches
 * them together. With any other store these do nothing, and a wrong guess only costs time. */
#pragma once

#include "scheduler/engine/engine.h"
#include "scheduler/engine/pool_index.h"

bool dw_engine_reads_ahead(const dw_engine *engine);
/* An open run brings its job along. */
void dw_foresee(dw_engine *engine, dw_row_key key);
void dw_foresee_runs(dw_engine *engine, const GArray *ids);
/* For a list that is worked through from its end, a share in each step. */
void dw_foresee_last_runs(dw_engine *engine, const GArray *ids);

/* What the results, the commands and the due jobs of this step will read. */
void dw_foresee_step(dw_engine *engine);
/* Before the run is read to be claimed: those that may be claimed after it. */
void dw_foresee_claims(dw_engine *engine, const dw_pool_entry *pool, int64_t run_id);
