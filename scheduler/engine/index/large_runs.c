#include "scheduler/engine/index/large_runs.h"

#include "scheduler/engine/index/private.h"

/* Smaller payloads are not counted, since a pool's size bounds them well enough. */
#define LARGE_BYTES (64 * DW_KIB)
#define IN_FLIGHT_KIB_MAX (INT64_C(128) * 1024)
/* The last quarter is for receivers with few attempts, so one that hangs cannot take it all. */
#define SHARED_KIB_MAX (IN_FLIGHT_KIB_MAX / 4 * 3)
#define FEW_ATTEMPTS 8

/* Parked runs are kept by where they go: a webhook's origin, or else the pool. */
static const void *receiver_of(const dw_run_entry *entry)
{
    return entry->route ? dw_gates_origin_of(entry->route) : entry->pool;
}

static bool has_room(const dw_index *index, const dw_run_entry *entry)
{
    int64_t running =
        entry->route ? dw_gates_running_at_origin(entry->route) : entry->pool->running;
    return index->payload_kib < (running < FEW_ATTEMPTS ? IN_FLIGHT_KIB_MAX : SHARED_KIB_MAX);
}

static void free_heap(void *heap)
{
    dw_heap_clear(heap);
    g_free(heap);
}

GHashTable *dw_large_runs_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_heap);
}

static void park(dw_index *index, dw_run_entry *entry)
{
    dw_heap *parked = g_hash_table_lookup(index->large_runs, receiver_of(entry));
    if (!parked) {
        parked = g_memdup2(&(dw_heap){ .before = dw_parked_goes_before }, sizeof *parked);
        g_hash_table_insert(index->large_runs, (void *)receiver_of(entry), parked);
    }
    entry->lacks_memory = true;
    dw_heap_add(parked, &entry->gate_node);
}

bool dw_reserve_payload(dw_index *index, dw_run_entry *entry, size_t bytes)
{
    /* An outside worker holds its payload itself. A single pool has one, and must keep its order.
     */
    if (bytes < LARGE_BYTES || dw_pool_is_leased_from(entry->pool->settings) ||
        dw_pool_entry_is_ordered(entry->pool))
        return true;
    if (has_room(index, entry)) {
        entry->payload_kib = (uint16_t)MIN(bytes / DW_KIB, UINT16_MAX);
        index->payload_kib += entry->payload_kib;
        return true;
    }
    dw_fair_queue_remove(entry->pool->queue, &entry->item);
    park(index, entry);
    /* Its gate may have let it go, and now lets go another. */
    dw_gates_review(index->gates, entry->route);
    return false;
}

void dw_large_runs_unpark(dw_index *index, dw_run_entry *entry)
{
    if (!entry->lacks_memory)
        return;
    dw_heap *parked = g_hash_table_lookup(index->large_runs, receiver_of(entry));
    dw_heap_remove(parked, &entry->gate_node);
    if (parked->length == 0)
        g_hash_table_remove(index->large_runs, receiver_of(entry));
    entry->lacks_memory = false;
}

/* The first of those that have room, or NULL. */
static dw_run_entry *next_to_go(const dw_index *index)
{
    const dw_heap_node *best = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, index->large_runs);
    for (void *parked = NULL;
         index->payload_kib < IN_FLIGHT_KIB_MAX && g_hash_table_iter_next(&each, NULL, &parked);) {
        const dw_heap_node *first = dw_heap_first(parked);
        if (has_room(index, DW_OWNER(first, dw_run_entry, gate_node)) &&
            (!best || dw_parked_goes_before(first, best)))
            best = first;
    }
    return best ? DW_OWNER(best, dw_run_entry, gate_node) : NULL;
}

bool dw_large_runs_can_go(const dw_index *index)
{
    return next_to_go(index);
}

void dw_large_runs_let_one_go(dw_index *index)
{
    dw_run_entry *entry = next_to_go(index);
    if (!entry)
        return;
    dw_large_runs_unpark(index, entry);
    dw_pool_entry_activate(entry->pool);
    dw_fair_queue_add(entry->pool->queue, &entry->item, entry->key);
}

void dw_large_runs_end_attempt(dw_index *index, dw_run_entry *entry)
{
    if (entry->payload_kib == 0)
        return;
    index->payload_kib -= entry->payload_kib;
    entry->payload_kib = 0;
    dw_large_runs_let_one_go(index);
}
