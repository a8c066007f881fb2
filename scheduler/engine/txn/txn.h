/* One round's transaction: the rows that it has read, and what it has changed. There is one copy of
 * each row; change it in place, then put it. A put reaches the index at once and the store at the
 * commit, so after a failure the index has to be loaded again.
 *
 * A read that fails gives NULL, as for a missing row, and dooms the commit. */
#pragma once

#include "scheduler/engine/index/index.h"
#include "scheduler/store.h"

/* The rows that each phase of a round may handle, so that none starves the others. */
#define DW_PHASE_SHARE 256

typedef struct dw_txn dw_txn;

/* It serves one round after another, for as long as the index lasts. */
dw_txn *dw_txn_new(dw_store *store, dw_index *index, const dw_head *head);
void dw_txn_free(dw_txn *txn);
/* Later rounds parse each spec afresh. */
void dw_txn_forget_specs(dw_txn *txn);

/* Each job is given these, which have to last until the next call. */
void dw_txn_use_calendars(dw_txn *txn, const dw_calendars *calendars);

/* For a commit of another node. */
void dw_txn_forget_changed_rows(dw_txn *txn, const dw_changes *commit);

/* A change to it alone is committed only after dw_txn_touch(). */
dw_head *dw_txn_head(dw_txn *txn);
void dw_txn_touch(dw_txn *txn);
/* Takes the head as the store has it. */
void dw_txn_adopt_head(dw_txn *txn, const dw_head *head);

/* Rows come with their spec, and last until dw_txn_end(). */
dw_job *dw_txn_job(dw_txn *txn, int64_t id);
dw_job *dw_txn_job_named(dw_txn *txn, const char *name);
dw_run *dw_txn_run(dw_txn *txn, int64_t id);
/* The same, but perhaps without its spec: enough to judge a run by its times, and to erase it. */
dw_run *dw_txn_bare_run(dw_txn *txn, int64_t id);
/* Whether this round has read, written or erased the job. */
bool dw_txn_has_seen_job(const dw_txn *txn, int64_t id);
/* Visits each such job, also those that the visitor reads. */
void dw_txn_visit_job_ids(const dw_txn *txn, void (*visit)(int64_t id, void *context),
                          void *context);

/* Each takes over what the row holds. The row is stored once it is put. */
dw_job *dw_txn_add_job(dw_txn *txn, dw_job job);
dw_run *dw_txn_add_run(dw_txn *txn, dw_run run);
/* Gives the spec its id. */
void dw_txn_add_spec(dw_txn *txn, dw_spec *spec);
void dw_txn_add_attempt(dw_txn *txn, dw_attempt *attempt);

void dw_txn_put_job(dw_txn *txn, dw_job *job);
void dw_txn_put_run(dw_txn *txn, dw_run *run);
void dw_txn_erase_job(dw_txn *txn, dw_job *job);
void dw_txn_erase_run(dw_txn *txn, dw_run *run);

/* As dw_store_records(), with this round's changes, in no order. The caller frees the array. */
GArray *dw_txn_records(dw_txn *txn, int64_t job_id, int64_t from_ms, int64_t through_ms,
                       bool runs_only);

/* As dw_store_first_records(), and without this round's changes. */
GArray *dw_txn_first_records(dw_txn *txn, int64_t job_id, int limit);

/* As dw_txn_records(), for dw_store_messages(). */
GArray *dw_txn_messages(dw_txn *txn, int64_t job_id);

/* As the store's, and without this round's changes. */
GArray *dw_txn_item_ids(dw_txn *txn, dw_item_range range, bool failed_only);
GArray *dw_txn_item_results(dw_txn *txn, dw_item_range range);
/* Whether this round has put the run. */
bool dw_txn_has_changed_run(const dw_run *run);

/* The caller clears what it gets. */
dw_input dw_txn_input(dw_txn *txn, int64_t run_id, int step);
/* Takes its own reference to the bytes; NULL is stored as empty. */
void dw_txn_put_input(dw_txn *txn, dw_input input);

/* Copies it. */
void dw_txn_put_last_start(dw_txn *txn, dw_last_start start);

const dw_receipt *dw_txn_receipt(dw_txn *txn, const char *key);
/* Copies it. */
void dw_txn_put_receipt(dw_txn *txn, const dw_receipt *receipt);

/* Only stores it: see settings/settings.h. */
void dw_txn_put_setting(dw_txn *txn, const char *kind, const char *name, const char *body);

/* See work/broadcast.h. `kind` is static. */
void dw_txn_put_broadcast(dw_txn *txn, const char *kind, const char *name, const char *body);
void dw_txn_address_to_peers(dw_txn *txn, bool has_peers);

/* Takes it over, and gives it its id. */
void dw_txn_add_audit_entry(dw_txn *txn, dw_audit_entry *entry);
void dw_txn_erase_audit_entry(dw_txn *txn, int64_t id);

/* Rises whenever a job, a run or a setting is put or erased. */
uint64_t dw_txn_writes(const dw_txn *txn);
/* How many rows the round has handled, for sharing it out. */
int dw_txn_work(const dw_txn *txn);
/* Counts rows that are sure to be handled later in the round. */
void dw_txn_count_work(dw_txn *txn, int rows);
/* The value of dw_txn_work() at which a phase that begins now has used up its shares. */
int dw_txn_share_end(const dw_txn *txn, int shares);
/* Whether the phase may go on: it has not reached that work, and the commit is not doomed. */
bool dw_txn_is_within(const dw_txn *txn, int end_work);
bool dw_txn_is_doomed(const dw_txn *txn);

/* Gives what was stored, until dw_txn_end(), or NULL if there was nothing to store. */
DW_CHECKED dw_status dw_txn_commit(dw_txn *txn, const dw_changes **changes, dw_error *err);
/* Frees the rows. After a failure the head is right whether or not the commit landed: it gives out
 * no id again, and a rewind that the round finished counts as unfinished. */
void dw_txn_end(dw_txn *txn);
