/* The list that a step with `each` is handed, and the join of its items' outputs. Either may be too
 * long for one round, so each is kept in memory meanwhile. Both can be made again from the store.
 */
#pragma once

#include "scheduler/engine/work/round.h"
#include "scheduler/model/result.h"

typedef struct dw_item_lists dw_item_lists;
typedef struct dw_item_list dw_item_list;

dw_item_lists *dw_item_lists_new(void);
void dw_item_lists_free(dw_item_lists *lists);

/* That of the parent's present step, until the next call. It fails if that is no list. */
DW_CHECKED dw_status dw_open_item_list(dw_round *round, const dw_run *parent,
                                       const dw_item_list **list, dw_error *err);
int64_t dw_item_list_length(const dw_item_list *list);
void dw_give_item_its_input(dw_round *round, const dw_item_list *list, const dw_run *item);

/* For a parent whose items have all ended, and are stored. It reads a share of them. After the
 * last, it gives the result its handover, and says so. */
bool dw_join_more_items(dw_round *round, const dw_run *parent, dw_result *result);

void dw_forget_item_list(dw_round *round, int64_t parent_id);
