/* The rows beside jobs and runs, which the index does not follow. */
#include "scheduler/base/numbers.h"
#include "scheduler/engine/txn/private.h"

dw_input dw_txn_input(dw_txn *txn, int64_t run_id, int step)
{
    dw_input input = { 0 };
    for (unsigned i = txn->changes.inputs->len; i-- > 0;) {
        input = g_array_index(txn->changes.inputs, dw_input, i);
        if (input.run_id == run_id && input.step == step) {
            g_bytes_ref(input.bytes);
            return input;
        }
    }
    return ASK_STORE(txn, dw_store_input, run_id, step, &input) ? input : (dw_input){ 0 };
}

void dw_txn_put_input(dw_txn *txn, dw_input input)
{
    input.bytes = input.bytes ? g_bytes_ref(input.bytes) : g_bytes_new_static("", 0);
    txn->bytes_handled += g_bytes_get_size(input.bytes);
    /* A digest is rewritten for each event. */
    GArray *inputs = txn->changes.inputs;
    const dw_input *last = inputs->len ? &g_array_index(inputs, dw_input, inputs->len - 1) : NULL;
    if (last && last->run_id == input.run_id && last->step == input.step)
        g_array_set_size(inputs, inputs->len - 1);
    g_array_append_val(inputs, input);
    txn->has_changes = true;
}

void dw_txn_put_last_start(dw_txn *txn, dw_last_start start)
{
    start.pool = g_strdup(start.pool);
    start.key = g_strdup(start.key);
    g_array_append_val(txn->changes.last_starts, start);
    txn->has_changes = true;
}

const dw_receipt *dw_txn_receipt(dw_txn *txn, const char *key)
{
    dw_receipt *receipt = g_hash_table_lookup(txn->receipts_by_key, key);
    if (!receipt && ASK_STORE(txn, dw_store_receipt, key, &receipt) && receipt)
        g_ptr_array_add(txn->read_receipts, receipt);
    return receipt && receipt->fingerprint ? receipt : NULL;
}

void dw_txn_put_receipt(dw_txn *txn, const dw_receipt *receipt)
{
    dw_receipt *copy = g_memdup2(receipt, sizeof *receipt);
    copy->key = g_strdup(receipt->key);
    copy->fingerprint = g_strdup(receipt->fingerprint);
    g_ptr_array_add(txn->changes.receipts, copy);
    g_hash_table_insert(txn->receipts_by_key, copy->key, copy);
    txn->has_changes = true;
}

void dw_txn_put_setting(dw_txn *txn, const char *kind, const char *name, const char *body)
{
    dw_setting setting = { kind, g_strdup(name), g_strdup(body) };
    g_array_append_val(txn->changes.settings, setting);
    txn->writes++;
    txn->has_changes = true;
}

void dw_txn_add_audit_entry(dw_txn *txn, dw_audit_entry *entry)
{
    entry->id = txn->changes.head.next_audit_id++;
    g_ptr_array_add(txn->changes.audit_entries, entry);
    txn->has_changes = true;
}

void dw_txn_erase_audit_entry(dw_txn *txn, int64_t id)
{
    g_array_append_val(txn->changes.erased_audit_ids, id);
    txn->has_changes = true;
}

void dw_txn_put_broadcast(dw_txn *txn, const char *kind, const char *name, const char *body)
{
    dw_setting broadcast = { kind, g_strdup(name), g_strdup(body) };
    g_array_append_val(txn->changes.broadcasts, broadcast);
    txn->has_changes = true;
}

void dw_txn_address_to_peers(dw_txn *txn, bool has_peers)
{
    txn->changes.is_for_peers = has_peers;
}

GArray *dw_txn_item_ids(dw_txn *txn, dw_item_range range, bool failed_only)
{
    GArray *ids = dw_ids_new();
    return ASK_STORE(txn, dw_store_item_ids, range, failed_only, ids) ? ids
                                                                      : g_array_set_size(ids, 0);
}

static void clear_item_result(void *result)
{
    dw_input_clear(&((dw_item_result *)result)->output);
}

GArray *dw_txn_item_results(dw_txn *txn, dw_item_range range)
{
    GArray *results = g_array_new(false, false, sizeof(dw_item_result));
    g_array_set_clear_func(results, clear_item_result);
    if (!ASK_STORE(txn, dw_store_item_results, range, results))
        g_array_set_size(results, 0);
    dw_txn_count_work(txn, (int)results->len);
    return results;
}
