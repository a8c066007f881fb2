/* A binary heap whose nodes are embedded in their owners, so that any one can be removed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is a node in no heap. */
typedef struct {
    uint32_t position;
} dw_heap_node;

typedef bool (*dw_heap_before)(const dw_heap_node *a, const dw_heap_node *b);

/* `(dw_heap){ .before = f }` is an empty heap. */
typedef struct {
    dw_heap_before before;
    dw_heap_node **nodes;
    uint32_t length, capacity;
} dw_heap;

/* The struct of `type` in whose `member` the pointer lies. */
#define DW_OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Frees the heap's own memory, and does not touch the nodes. */
void dw_heap_clear(dw_heap *heap);
void dw_heap_add(dw_heap *heap, dw_heap_node *node);
void dw_heap_remove(dw_heap *heap, dw_heap_node *node);
/* NULL if the heap is empty. */
dw_heap_node *dw_heap_first(const dw_heap *heap);
bool dw_heap_node_is_queued(const dw_heap_node *node);
/* Appends the first `count` nodes in order, or all if there are fewer. They stay in the heap. */
void dw_heap_list_first(dw_heap *heap, int64_t count, GPtrArray *nodes);
