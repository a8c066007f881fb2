/* Jobs and runs: one copy of each, with the tallies and labels that follow from them. */
#include "scheduler/engine/txn/changes.h"
#include "scheduler/engine/txn/private.h"

static void tally(dw_txn *txn, dw_pool_entry *pool, dw_tally_subject subject, int state, int change)
{
    pool->tally[subject][state] += change;
    dw_changes_tally(&txn->changes, (dw_tally){ pool->name, subject, state, change });
}

static void recount(dw_txn *txn, row_status *row, dw_tally_subject subject, dw_pool_entry *pool,
                    int state)
{
    if (row->counted_pool == pool && row->counted_state == state)
        return;
    if (row->counted_pool)
        tally(txn, row->counted_pool, subject, row->counted_state, -1);
    if (pool)
        tally(txn, pool, subject, state, +1);
    row->counted_pool = pool;
    row->counted_state = state;
}

static void tally_later_pools(dw_txn *txn, const char *names, int change)
{
    g_auto(GStrv) pools = names ? g_strsplit(names, ",", -1) : NULL;
    for (char **name = pools; name && *name; name++)
        tally(txn, dw_index_pool(txn->index, *name), DW_TALLY_LATER_STEPS, 0, change);
}

static dw_pool_entry *pool_that_counts(dw_txn *txn, const job_slot *slot)
{
    return slot->row.is_alert || slot->status.is_erased ? NULL
                                                        : dw_index_pool(txn->index, slot->row.pool);
}

static const char *later_pools_in_use(const job_slot *slot)
{
    return dw_job_is_live(&slot->row) && !slot->status.is_erased ? slot->row.later_pools : NULL;
}

static job_slot *hold_job(dw_txn *txn, const dw_job *job)
{
    job_slot *slot = g_new0(job_slot, 1);
    slot->row = *job;
    slot->row.calendars = txn->calendars;
    g_ptr_array_add(txn->jobs, slot);
    g_hash_table_insert(txn->jobs_by_id, &slot->row.id, slot);
    g_hash_table_insert(txn->jobs_by_name, slot->row.name, slot);
    return slot;
}

void dw_txn_use_calendars(dw_txn *txn, const dw_calendars *calendars)
{
    txn->calendars = calendars;
    for (unsigned i = 0; i < txn->jobs->len; i++)
        ((job_slot *)g_ptr_array_index(txn->jobs, i))->row.calendars = calendars;
}

static dw_job *hold_stored_job(dw_txn *txn, dw_job *stored)
{
    if (stored && !stored->spec)
        stored->spec = dw_txn_read_spec(txn, stored->spec_id, 0);
    if (!stored || !stored->spec) {
        dw_job_free(stored);
        return NULL;
    }
    g_hash_table_remove(txn->kept_jobs, &stored->id);
    g_autofree dw_job *copy = dw_job_copy(stored);
    job_slot *slot = hold_job(txn, copy);
    slot->stored = stored;
    slot->status.counted_pool = pool_that_counts(txn, slot);
    slot->status.counted_state = (int)slot->row.state;
    slot->counted_later_pools = g_strdup(later_pools_in_use(slot));
    slot->labelled_spec = dw_spec_ref(slot->row.spec);
    return &slot->row;
}

dw_job *dw_txn_job(dw_txn *txn, int64_t id)
{
    job_slot *slot = g_hash_table_lookup(txn->jobs_by_id, &id);
    if (slot)
        return slot->status.is_erased ? NULL : &slot->row;
    dw_job *stored = dw_take_kept_row(txn->kept_jobs, id);
    return stored || ASK_STORE(txn, dw_store_job, id, &stored) ? hold_stored_job(txn, stored)
                                                               : NULL;
}

dw_job *dw_txn_job_named(dw_txn *txn, const char *name)
{
    job_slot *slot = g_hash_table_lookup(txn->jobs_by_name, name);
    if (slot)
        return slot->status.is_erased ? NULL : &slot->row;
    dw_job *stored = NULL;
    return ASK_STORE(txn, dw_store_job_named, name, &stored) ? hold_stored_job(txn, stored) : NULL;
}

void dw_txn_visit_job_ids(const dw_txn *txn, void (*visit)(int64_t id, void *context),
                          void *context)
{
    for (unsigned i = 0; i < txn->jobs->len; i++)
        visit(((const job_slot *)g_ptr_array_index(txn->jobs, i))->row.id, context);
}

bool dw_txn_has_seen_job(const dw_txn *txn, int64_t id)
{
    return g_hash_table_contains(txn->jobs_by_id, &id);
}

dw_job *dw_txn_add_job(dw_txn *txn, dw_job job)
{
    return &hold_job(txn, &job)->row;
}

/* Brings the tallies and labels into line with the row. */
static void account_for_job(dw_txn *txn, job_slot *slot)
{
    txn->writes++;
    txn->has_changes = slot->status.is_changed = true;
    recount(txn, &slot->status, DW_TALLY_JOBS, pool_that_counts(txn, slot), (int)slot->row.state);

    const char *later_pools = later_pools_in_use(slot);
    if (g_strcmp0(later_pools, slot->counted_later_pools) != 0) {
        tally_later_pools(txn, slot->counted_later_pools, -1);
        tally_later_pools(txn, later_pools, +1);
        g_free(slot->counted_later_pools);
        slot->counted_later_pools = g_strdup(later_pools);
    }

    dw_spec *spec = slot->status.is_erased ? NULL : slot->row.spec;
    if (spec != slot->labelled_spec) {
        g_autoptr(dw_spec) earlier = slot->labelled_spec;
        slot->labelled_spec = spec ? dw_spec_ref(spec) : NULL;
        dw_changes_relabel(&txn->changes, slot->row.id, earlier, spec);
        if (earlier)
            dw_changes_release_spec(&txn->changes, slot->row.id, earlier->id);
    }
}

void dw_txn_put_job(dw_txn *txn, dw_job *job)
{
    job_slot *slot = DW_OWNER(job, job_slot, row);
    g_assert(!slot->status.is_erased);
    account_for_job(txn, slot);
    dw_index_apply_job(txn->index, job);
    if (!dw_job_is_live(job))
        dw_txn_forget_spec(txn, job->spec_id);
}

void dw_txn_erase_job(dw_txn *txn, dw_job *job)
{
    job_slot *slot = DW_OWNER(job, job_slot, row);
    slot->status.is_erased = true;
    account_for_job(txn, slot);
    g_array_append_val(txn->changes.erased_job_ids, job->id);
    g_ptr_array_add(txn->changes.erased_jobs, job);
    dw_index_erase_job(txn->index, job->id);
}

/* An item is part of a run, and is not counted as one. */
static dw_pool_entry *pool_that_counts_run(dw_txn *txn, const dw_run *run)
{
    return run->parent_id ? NULL : dw_index_pool(txn->index, run->pool);
}

bool dw_txn_has_changed_run(const dw_run *run)
{
    return DW_OWNER(run, run_slot, row)->status.is_changed;
}

static run_slot *hold_run(dw_txn *txn, const dw_run *run)
{
    run_slot *slot = g_new0(run_slot, 1);
    slot->row = *run;
    slot->held_spec_id = run->spec_id;
    g_ptr_array_add(txn->runs, slot);
    g_hash_table_insert(txn->runs_by_id, &slot->row.id, slot);
    return slot;
}

dw_run *dw_txn_bare_run(dw_txn *txn, int64_t id)
{
    run_slot *slot = g_hash_table_lookup(txn->runs_by_id, &id);
    if (slot)
        return slot->status.is_erased ? NULL : &slot->row;
    dw_run *stored = dw_take_kept_row(txn->kept_runs, id);
    if (!stored && (!ASK_STORE(txn, dw_store_run, id, &stored) || !stored))
        return NULL;
    g_autofree dw_run *copy = dw_run_copy(stored);
    slot = hold_run(txn, copy);
    slot->stored = stored;
    slot->stored_progress = progress_so_far(&slot->row);
    slot->status.counted_pool = pool_that_counts_run(txn, &slot->row);
    slot->status.counted_state = (int)slot->row.state;
    return &slot->row;
}

dw_run *dw_txn_run(dw_txn *txn, int64_t id)
{
    dw_run *run = dw_txn_bare_run(txn, id);
    if (run && !run->spec)
        run->spec = dw_txn_read_spec(txn, run->spec_id, run->job_id);
    return run && run->spec ? run : NULL;
}

dw_run *dw_txn_add_run(dw_txn *txn, dw_run run)
{
    run.id = txn->changes.head.next_run_id++;
    return &hold_run(txn, &run)->row;
}

void dw_txn_put_run(dw_txn *txn, dw_run *run)
{
    run_slot *slot = DW_OWNER(run, run_slot, row);
    g_assert(!slot->status.is_erased);
    txn->writes++;
    txn->has_changes = slot->status.is_changed = true;
    recount(txn, &slot->status, DW_TALLY_RUNS, pool_that_counts_run(txn, run), (int)run->state);
    if (slot->held_spec_id != run->spec_id)
        dw_changes_release_spec(&txn->changes, run->job_id, slot->held_spec_id);
    slot->held_spec_id = run->spec_id;
    if (run->state == DW_RUN_RUNNING)
        dw_txn_cache_spec(txn, run->spec);
    dw_index_apply_run(txn->index, run);
}

void dw_txn_erase_run(dw_txn *txn, dw_run *run)
{
    run_slot *slot = DW_OWNER(run, run_slot, row);
    txn->writes++;
    txn->has_changes = slot->status.is_erased = true;
    recount(txn, &slot->status, DW_TALLY_RUNS, NULL, 0);
    g_array_append_val(txn->changes.erased_run_ids, run->id);
    dw_changes_release_spec(&txn->changes, run->job_id, run->spec_id);
    dw_index_erase_run(txn->index, run->id);
}

void dw_txn_add_attempt(dw_txn *txn, dw_attempt *attempt)
{
    txn->bytes_handled += attempt->output ? g_bytes_get_size(attempt->output) : 0;
    g_ptr_array_add(txn->changes.attempts, attempt);
}

/* What this round holds of a run counts, and not what the store says of it. */
static void drop_held_runs(const dw_txn *txn, GArray *ids)
{
    for (unsigned i = ids->len; i-- > 0;) {
        if (g_hash_table_contains(txn->runs_by_id, &g_array_index(ids, int64_t, i)))
            g_array_remove_index_fast(ids, i);
    }
}

GArray *dw_txn_records(dw_txn *txn, int64_t job_id, int64_t from_ms, int64_t through_ms,
                       bool runs_only)
{
    GArray *ids = dw_ids_new();
    if (!ASK_STORE(txn, dw_store_records, job_id, from_ms, through_ms, runs_only, ids))
        return g_array_set_size(ids, 0);
    drop_held_runs(txn, ids);
    for (unsigned i = 0; i < txn->runs->len; i++) {
        const run_slot *slot = g_ptr_array_index(txn->runs, i);
        const dw_run *run = &slot->row;
        if (run->job_id == job_id && !run->parent_id && !slot->status.is_erased &&
            run->due_at_ms <= through_ms && run->through_ms >= from_ms &&
            !(runs_only && run->state == DW_RUN_SKIPPED))
            g_array_append_val(ids, run->id);
    }
    return ids;
}

GArray *dw_txn_first_records(dw_txn *txn, int64_t job_id, int limit)
{
    GArray *ids = dw_ids_new();
    return ASK_STORE(txn, dw_store_first_records, job_id, limit, ids) ? ids
                                                                      : g_array_set_size(ids, 0);
}

GArray *dw_txn_messages(dw_txn *txn, int64_t job_id)
{
    GArray *ids = dw_ids_new();
    if (!ASK_STORE(txn, dw_store_messages, job_id, ids))
        return g_array_set_size(ids, 0);
    drop_held_runs(txn, ids);
    for (unsigned i = 0; i < txn->runs->len; i++) {
        const run_slot *slot = g_ptr_array_index(txn->runs, i);
        if (slot->row.about_job_id == job_id && !slot->status.is_erased)
            g_array_append_val(ids, slot->row.id);
    }
    return ids;
}
