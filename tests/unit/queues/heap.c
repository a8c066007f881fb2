#include "scheduler/queues/heap.h"
#include "tests/unit/suite.h"

enum {
    ENTRIES = 200
};

typedef struct {
    int value;
    bool added;
    dw_heap_node node;
} entry;

static int value_of(const dw_heap_node *node)
{
    return node ? DW_OWNER(node, entry, node)->value : INT_MAX;
}

static bool smaller(const dw_heap_node *a, const dw_heap_node *b)
{
    return value_of(a) < value_of(b);
}

static void check_against_scan(const dw_heap *heap, const entry *entries)
{
    int smallest = INT_MAX;
    uint32_t count = 0;
    for (const entry *each = entries; each < entries + ENTRIES; each++) {
        g_assert(dw_heap_node_is_queued(&each->node) == each->added);
        if (each->added) {
            smallest = MIN(smallest, each->value);
            count++;
        }
    }
    ck_assert_int_eq(value_of(dw_heap_first(heap)), smallest);
    ck_assert_uint_eq(heap->length, count);
}

static void toggle(dw_heap *heap, entry *chosen, int value)
{
    if (chosen->added) {
        dw_heap_remove(heap, &chosen->node);
    } else {
        chosen->value = value;
        dw_heap_add(heap, &chosen->node);
    }
    chosen->added = !chosen->added;
}

TEST_EACH(heap_agrees_with_a_scan, dw_test_size(4, 100))
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    entry entries[ENTRIES] = { 0 };
    dw_heap heap = { .before = smaller };
    for (int step = 0; step < 5000; step++) {
        dw_heap_node *first = dw_heap_first(&heap);
        bool take_first = first && g_rand_int_range(random, 0, 4) == 0;
        entry *any = &entries[g_rand_int_range(random, 0, ENTRIES)];
        toggle(&heap, take_first ? DW_OWNER(first, entry, node) : any,
               g_rand_int_range(random, 0, 100));
        check_against_scan(&heap, entries);
    }
    dw_heap_clear(&heap);
}
END_TEST

TEST(heap_drains_in_order_and_gives_its_memory_back)
{
    entry entries[ENTRIES] = { 0 };
    dw_heap heap = { .before = smaller };
    for (int i = 0; i < ENTRIES; i++)
        toggle(&heap, &entries[i], i * 7 % ENTRIES);
    for (int i = 0; i < ENTRIES; i++) {
        ck_assert_int_eq(value_of(dw_heap_first(&heap)), i);
        dw_heap_remove(&heap, dw_heap_first(&heap));
    }
    ck_assert_ptr_null(dw_heap_first(&heap));
    ck_assert_uint_le(heap.capacity, 4);
    dw_heap_clear(&heap);
}
END_TEST

TEST(listing_the_first_leaves_them_in_the_heap)
{
    entry entries[ENTRIES] = { 0 };
    dw_heap heap = { .before = smaller };
    for (int i = 0; i < ENTRIES; i++)
        toggle(&heap, &entries[i], i * 7 % ENTRIES);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    dw_heap_list_first(&heap, 10, nodes);
    dw_heap_list_first(&heap, ENTRIES + 1, nodes);
    ck_assert_uint_eq(nodes->len, 10 + ENTRIES);
    for (int i = 0; i < 10 + ENTRIES; i++)
        ck_assert_int_eq(value_of(nodes->pdata[i]), i < 10 ? i : i - 10);
    check_against_scan(&heap, entries);
    dw_heap_clear(&heap);
}
END_TEST
