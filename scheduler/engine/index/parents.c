/* The list of runs whose items need attention. */
#include "scheduler/engine/index/private.h"

#include "scheduler/base/numbers.h"

void dw_index_tend_again(dw_index *index, int64_t id)
{
    if (g_hash_table_contains(index->untended_links, GSIZE_TO_POINTER(id)))
        return;
    g_queue_push_tail(&index->untended, GSIZE_TO_POINTER(id));
    g_hash_table_insert(index->untended_links, GSIZE_TO_POINTER(id), index->untended.tail);
}

void dw_index_note_tended(dw_index *index, int64_t id)
{
    g_queue_delete_link(&index->untended,
                        g_hash_table_lookup(index->untended_links, GSIZE_TO_POINTER(id)));
    g_hash_table_remove(index->untended_links, GSIZE_TO_POINTER(id));
}

GArray *dw_index_untended_parents(const dw_index *index, unsigned limit)
{
    GArray *ids = dw_ids_new();
    for (const GList *link = index->untended.head; link && ids->len < limit; link = link->next)
        g_array_append_vals(ids, &(int64_t){ (int64_t)GPOINTER_TO_SIZE(link->data) }, 1);
    return ids;
}

bool dw_index_has_untended_parents(const dw_index *index)
{
    return index->untended.length > 0;
}
