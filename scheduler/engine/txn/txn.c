/* A transaction's beginning, commit and end. */
#include "scheduler/engine/txn/changes.h"
#include "scheduler/engine/txn/private.h"

/* Writing this much costs about as much as one row. */
#define BYTES_PER_WORK (4 * DW_KIB)

static void free_job_slot(void *data)
{
    job_slot *slot = data;
    dw_job_clear(&slot->row);
    dw_job_free(slot->stored);
    g_clear_pointer(&slot->labelled_spec, dw_spec_unref);
    g_free(slot->counted_later_pools);
    g_free(slot);
}

static void free_run_slot(void *data)
{
    run_slot *slot = data;
    dw_run_clear(&slot->row);
    dw_run_free(slot->stored);
    g_free(slot);
}

dw_txn *dw_txn_new(dw_store *store, dw_index *index, const dw_head *head)
{
    dw_txn *txn = g_new0(dw_txn, 1);
    txn->store = store;
    txn->index = index;
    dw_changes_init(&txn->changes);
    txn->changes.head = txn->landed_head = *head;
    txn->jobs = g_ptr_array_new_with_free_func(free_job_slot);
    txn->runs = g_ptr_array_new_with_free_func(free_run_slot);
    txn->jobs_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    txn->jobs_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    txn->runs_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    txn->receipts_by_key = g_hash_table_new(g_str_hash, g_str_equal);
    txn->specs_by_id =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)dw_spec_unref);
    txn->kept_jobs =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)dw_job_free);
    txn->kept_runs =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)dw_run_free);
    txn->read_receipts = g_ptr_array_new_with_free_func((GDestroyNotify)dw_receipt_free);
    return txn;
}

void dw_txn_end(dw_txn *txn)
{
    if (txn->has_begun)
        dw_store_abort(txn->store);
    dw_head *head = &txn->changes.head;
    head->is_rewinding |= txn->landed_head.is_rewinding;
    head->seen_at_ms = MAX(head->seen_at_ms, txn->landed_head.seen_at_ms);
    g_hash_table_remove_all(txn->jobs_by_id);
    g_hash_table_remove_all(txn->jobs_by_name);
    g_hash_table_remove_all(txn->runs_by_id);
    g_hash_table_remove_all(txn->receipts_by_key);
    g_hash_table_remove_all(txn->specs_by_id);
    dw_changes_empty(&txn->changes);
    if (!txn->has_changes && !txn->keeps_nothing && !dw_txn_is_doomed(txn))
        dw_txn_keep_rows(txn);
    g_ptr_array_set_size(txn->jobs, 0);
    g_ptr_array_set_size(txn->runs, 0);
    g_ptr_array_set_size(txn->read_receipts, 0);
    txn->bytes_handled = 0;
    txn->has_begun = txn->has_changes = txn->keeps_nothing = false;
    txn->doom.status = DW_OK;
}

void dw_txn_free(dw_txn *txn)
{
    dw_txn_end(txn);
    dw_txn_forget_specs(txn);
    dw_changes_clear(&txn->changes);
    g_ptr_array_unref(txn->jobs);
    g_ptr_array_unref(txn->runs);
    g_ptr_array_unref(txn->read_receipts);
    g_hash_table_unref(txn->jobs_by_id);
    g_hash_table_unref(txn->jobs_by_name);
    g_hash_table_unref(txn->runs_by_id);
    g_hash_table_unref(txn->receipts_by_key);
    g_hash_table_unref(txn->specs_by_id);
    g_hash_table_unref(txn->kept_jobs);
    g_hash_table_unref(txn->kept_runs);
    g_free(txn);
}

dw_head *dw_txn_head(dw_txn *txn)
{
    return &txn->changes.head;
}

void dw_txn_touch(dw_txn *txn)
{
    txn->has_changes = true;
}

uint64_t dw_txn_writes(const dw_txn *txn)
{
    return txn->writes;
}

void dw_txn_adopt_head(dw_txn *txn, const dw_head *head)
{
    txn->changes.head = txn->landed_head = *head;
}

int dw_txn_work(const dw_txn *txn)
{
    return (int)(txn->jobs->len + txn->runs->len + txn->read_receipts->len +
                 txn->bytes_handled / BYTES_PER_WORK);
}

void dw_txn_count_work(dw_txn *txn, int rows)
{
    txn->bytes_handled += (size_t)rows * BYTES_PER_WORK;
}

int dw_txn_share_end(const dw_txn *txn, int shares)
{
    return dw_txn_work(txn) + shares * DW_PHASE_SHARE;
}

bool dw_txn_is_within(const dw_txn *txn, int end_work)
{
    return dw_txn_work(txn) < end_work && !dw_txn_is_doomed(txn);
}

bool dw_txn_is_doomed(const dw_txn *txn)
{
    return txn->doom.status != DW_OK;
}

static void list_row(const row_status *known, void *row, void *stored, GPtrArray *added,
                     GPtrArray *changed, GPtrArray *before)
{
    if (!known->is_changed || known->is_erased)
        return;
    g_ptr_array_add(stored ? changed : added, row);
    if (stored)
        g_ptr_array_add(before, stored);
}

static void list_progress(const run_slot *slot, GArray *list)
{
    dw_run_progress progress = progress_so_far(&slot->row);
    progress.has_started &= !slot->stored_progress.has_started;
    progress.ended = MAX(progress.ended - slot->stored_progress.ended, 0);
    if ((progress.has_started || progress.ended) && !slot->row.parent_id)
        g_array_append_val(list, progress);
}

dw_status dw_txn_commit(dw_txn *txn, const dw_changes **changes, dw_error *err)
{
    *changes = NULL;
    dw_changes *own = &txn->changes;
    for (unsigned i = 0; i < txn->jobs->len; i++) {
        job_slot *slot = g_ptr_array_index(txn->jobs, i);
        list_row(&slot->status, &slot->row, slot->stored, own->new_jobs, own->changed_jobs,
                 own->jobs_before);
    }
    for (unsigned i = 0; i < txn->runs->len; i++) {
        run_slot *slot = g_ptr_array_index(txn->runs, i);
        list_row(&slot->status, &slot->row, slot->stored, own->new_runs, own->changed_runs,
                 own->runs_before);
        list_progress(slot, own->progress);
    }
    if (txn->has_changes && ASK_STORE(txn, dw_store_commit, own)) {
        txn->has_begun = txn->has_changes = false;
        txn->landed_head = own->head;
        *changes = own;
    }
    if (dw_txn_is_doomed(txn))
        *err = txn->doom;
    return txn->doom.status;
}
