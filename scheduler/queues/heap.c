#include "scheduler/queues/heap.h"

enum {
    CAPACITY_MIN = 2
};

/* Positions count from 1, so that 0 is "in no heap" and the children of p are 2p and 2p + 1. */
static dw_heap_node *node_at(const dw_heap *heap, size_t position)
{
    return heap->nodes[position - 1];
}

static void put(dw_heap *heap, dw_heap_node *node, size_t position)
{
    heap->nodes[position - 1] = node;
    node->position = (uint32_t)position;
}

/* Each moves a gap as far as the node needs, and returns where the gap ends up. */
static size_t raise_gap(dw_heap *heap, const dw_heap_node *node, size_t gap)
{
    for (; gap > 1 && heap->before(node, node_at(heap, gap / 2)); gap /= 2)
        put(heap, node_at(heap, gap / 2), gap);
    return gap;
}

static size_t lower_gap(dw_heap *heap, const dw_heap_node *node, size_t gap)
{
    for (size_t child = 2 * gap; child <= heap->length; gap = child, child *= 2) {
        if (child < heap->length && heap->before(node_at(heap, child + 1), node_at(heap, child)))
            child++;
        if (!heap->before(node_at(heap, child), node))
            break;
        put(heap, node_at(heap, child), gap);
    }
    return gap;
}

static void resize(dw_heap *heap, uint32_t capacity)
{
    g_assert(capacity > heap->length);
    heap->nodes = g_renew(dw_heap_node *, heap->nodes, capacity);
    heap->capacity = capacity;
}

void dw_heap_clear(dw_heap *heap)
{
    g_free(heap->nodes);
    *heap = (dw_heap){ .before = heap->before };
}

void dw_heap_add(dw_heap *heap, dw_heap_node *node)
{
    g_assert(!dw_heap_node_is_queued(node));
    if (heap->length == heap->capacity)
        resize(heap, MAX(CAPACITY_MIN, 2 * heap->capacity));
    heap->length++;
    put(heap, node, raise_gap(heap, node, heap->length));
}

void dw_heap_remove(dw_heap *heap, dw_heap_node *node)
{
    size_t gap = node->position;
    g_assert(gap >= 1 && gap <= heap->length && node_at(heap, gap) == node);
    dw_heap_node *last = node_at(heap, heap->length--);
    if (last != node)
        put(heap, last, lower_gap(heap, last, raise_gap(heap, last, gap)));
    node->position = 0;
    if (heap->length < heap->capacity / 4)
        resize(heap, heap->capacity / 2);
}

dw_heap_node *dw_heap_first(const dw_heap *heap)
{
    return heap->length > 0 ? node_at(heap, 1) : NULL;
}

bool dw_heap_node_is_queued(const dw_heap_node *node)
{
    return node->position != 0;
}

void dw_heap_list_first(dw_heap *heap, int64_t count, GPtrArray *nodes)
{
    guint start = nodes->len;
    for (; count > 0 && heap->length > 0; count--) {
        g_ptr_array_add(nodes, dw_heap_first(heap));
        dw_heap_remove(heap, dw_heap_first(heap));
    }
    for (guint i = start; i < nodes->len; i++)
        dw_heap_add(heap, nodes->pdata[i]);
}
