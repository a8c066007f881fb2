#include "scheduler/engine/txn/prefetch.h"

#include "scheduler/engine/txn/private.h"

bool dw_txn_prefetches(const dw_txn *txn)
{
    return dw_store_reads_ahead(txn->store);
}

bool dw_is_prefetched(const dw_txn *txn, dw_row_key key)
{
    return (key.kind == DW_ROW_JOB && g_hash_table_contains(txn->kept_jobs, &key.id)) ||
           (key.kind == DW_ROW_RUN && g_hash_table_contains(txn->kept_runs, &key.id)) ||
           (key.kind == DW_ROW_JOB && dw_txn_has_seen_job(txn, key.id)) ||
           (key.kind == DW_ROW_RUN && g_hash_table_contains(txn->runs_by_id, &key.id)) ||
           dw_store_expects(txn->store, key);
}

void dw_prefetch_alone(dw_txn *txn, dw_row_key key)
{
    if (!dw_is_prefetched(txn, key))
        dw_store_expect(txn->store, key);
}

void dw_prefetch(dw_txn *txn, dw_row_key key)
{
    if (key.kind == DW_NO_ROW || !dw_txn_prefetches(txn))
        return;
    dw_prefetch_alone(txn, key);
    const dw_run_entry *open = key.kind == DW_ROW_RUN ? dw_index_run(txn->index, key.id) : NULL;
    int64_t job_id = open ? open->job_runs->job_id : 0;
    if (job_id)
        dw_prefetch_alone(txn, dw_row_of(job_id > 0 ? DW_ROW_JOB : DW_ROW_RUN, ABS(job_id)));
}

void dw_prefetch_runs(dw_txn *txn, const GArray *ids)
{
    for (unsigned i = 0; i < ids->len; i++)
        dw_prefetch(txn, dw_row_of(DW_ROW_RUN, dw_ids_at(ids, i)));
}

void dw_prefetch_last_runs(dw_txn *txn, const GArray *ids)
{
    for (unsigned i = ids->len; i > 0 && ids->len - i < DW_PHASE_SHARE; i--)
        dw_prefetch(txn, dw_row_of(DW_ROW_RUN, dw_ids_at(ids, i - 1)));
}
