/* Makes the stored jobs of a set equal to a file of them. It blocks, so it is for a worker thread.
 */
#pragma once

#include "scheduler/loop/loop.h"
#include "scheduler/model/set.h"
#include "scheduler/ops/set_sources.h"
#include "scheduler/query.h"

#include <pthread.h>

/* Changes to sets take turns, since two of them may want the same id. */
typedef struct {
    dw_loop *loop;
    dw_query *query;
    pthread_mutex_t turn;
} dw_sets;

/* Lists of ids, as text, among which is each entry's dw_set_entry_id(). Starts as { 0 }; the caller
 * clears it whatever the status. */
typedef struct {
    GPtrArray *created, *changed, *removed, *unchanged;
    GPtrArray *differences; /* For each of `changed`, as dw_view_difference() writes it. */
    GPtrArray *warnings;    /* Of pools that would have been removed, but are in use. */
} dw_set_result;

void dw_set_result_clear(dw_set_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_set_result, dw_set_result_clear)

/* For the terms of a set. The caller releases it. */
DW_CHECKED dw_status dw_sets_catalog(dw_sets *sets, dw_catalog **catalog, dw_error *err);

/* Tries each job first: a refusal then lists each fault with its line, and has changed nothing. A
 * later failure is DW_UNAVAILABLE, and leaves a first part stored. */
DW_CHECKED dw_status dw_sets_apply(dw_sets *sets, dw_actor *actor, const dw_set *set, bool dry_run,
                                   dw_set_result *result, dw_faults *faults, dw_error *err);

/* Stands for what the result says has changed, or would. The caller frees it. */
char *dw_set_result_tag(const dw_set_result *result);
/* As dw_sets_apply(), but DW_STALE if it would make changes, and others than those of the dry run
 * that had this tag. A NULL tag allows any. */
DW_CHECKED dw_status dw_sets_apply_as_tried(dw_sets *sets, dw_actor *actor, const dw_set *set,
                                            bool dry_run, const char *tag, dw_set_result *result,
                                            dw_faults *faults, dw_error *err);

/* As dw_sources_lose_file(), in its turn. */
DW_CHECKED dw_status dw_sets_lose_file(dw_sets *sets, const char *name, const char *path,
                                       dw_file_loss *loss, dw_error *err);

/* These two are DW_NOT_FOUND if nothing is in the set. Only an owner sees or removes its entries.
 */
DW_CHECKED dw_status dw_sets_delete(dw_sets *sets, dw_actor *actor, const char *name, bool dry_run,
                                    dw_set_result *result, dw_error *err);
/* Appends {"jobs":[...]}, which dw_parse_set() reads. */
DW_CHECKED dw_status dw_sets_export(dw_sets *sets, const dw_grant *viewer, const char *name,
                                    GString *out, dw_error *err);
