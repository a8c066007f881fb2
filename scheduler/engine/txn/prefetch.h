/* Tells a store that is a round trip away which rows are about to be read, so that it fetches them
 * together. With any other store these do nothing, and a wrong guess only costs time. */
#pragma once

#include "scheduler/engine/txn/txn.h"

bool dw_txn_prefetches(const dw_txn *txn);
/* Whether the row has been read or asked for. */
bool dw_is_prefetched(const dw_txn *txn, dw_row_key key);

void dw_prefetch_alone(dw_txn *txn, dw_row_key key);
/* With an open run, these also fetch its job, or an item's parent. */
void dw_prefetch(dw_txn *txn, dw_row_key key);
void dw_prefetch_runs(dw_txn *txn, const GArray *ids);
/* For a list that is worked through from its end, a share in each round. */
void dw_prefetch_last_runs(dw_txn *txn, const GArray *ids);
