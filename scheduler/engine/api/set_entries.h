/* Operations on the pools, calendars and alerts of sets. A set changes any that it names, but those
 * of another set; it removes only those that it has made. */
#pragma once

#include "scheduler/engine/api/jobs.h"
#include "scheduler/model/set.h"

/* Appends to `difference` if the outcome is DW_PUT_REPLACED. The actor has to be an owner. */
DW_CHECKED dw_status dw_put_set_entry(dw_api *api, const dw_set *set, const dw_set_entry *entry,
                                      bool dry_run, dw_put_outcome *outcome, GString *difference,
                                      dw_error *err);

/* Those that the set has made, as dw_set_entry without text. The caller frees the array. */
GArray *dw_list_made_entries(dw_api *api, const char *set_name);
/* DW_CONFLICT for a pool in use. */
DW_CHECKED dw_status dw_remove_set_entry(dw_api *api, const dw_set_entry *entry, dw_error *err);
/* Adds the sections with those to the object that is open. */
void dw_write_made_entries(dw_api *api, const char *set_name, GString *out);
