/* An entry of the feed: what other nodes need to know of one commit, as bytes. */
#pragma once

#include "scheduler/store.h"

/* The caller releases it. */
GBytes *dw_entry_write(const dw_changes *changes);

/* Fills empty changes. Their jobs and runs are added to `rows`, and borrow their text from the
 * entry. False if it is damaged, or in another version's form. */
bool dw_entry_read(GBytes *entry, dw_changes *changes, GPtrArray *rows);
