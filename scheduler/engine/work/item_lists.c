#include "scheduler/engine/work/item_lists.h"

#include "scheduler/engine/work/inputs.h"
#include "scheduler/model/actions/type.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/model/json/elements.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/words.h"

#define KEPT_BYTES_MAX (4 * DW_LIST_BYTES_MAX)

/* What a round adds to a join, and then one item more. A long round would hold up all else. */
#define JOIN_BYTES_IN_A_ROUND DW_MIB

struct dw_item_lists {
    GHashTable *by_parent;
    size_t bytes; /* Of the lists. */
};

struct dw_item_list {
    dw_item_lists *owner;
    int64_t parent_id;
    int step, passes; /* Of the parent, at the time. */

    dw_input input; /* Unsealed. */
    GArray *elements;

    GString *join;
    int64_t joined_id; /* Of the last item in it. */
    int page_length;   /* Of the next read. It grows while the results are small. */
    bool join_has_secret;
};

static void drop_input(dw_item_list *list)
{
    list->owner->bytes -= list->input.bytes ? g_bytes_get_size(list->input.bytes) : 0;
    dw_input_clear(&list->input);
    g_clear_pointer(&list->elements, g_array_unref);
}

static void free_list(void *data)
{
    dw_item_list *list = data;
    drop_input(list);
    if (list->join)
        g_string_free(list->join, true);
    g_free(list);
}

dw_item_lists *dw_item_lists_new(void)
{
    dw_item_lists lists = { g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_list),
                            0 };
    return g_memdup2(&lists, sizeof lists);
}

void dw_item_lists_free(dw_item_lists *lists)
{
    g_hash_table_unref(lists->by_parent);
    g_free(lists);
}

void dw_forget_item_list(dw_round *round, int64_t parent_id)
{
    g_hash_table_remove(round->item_lists->by_parent, &parent_id);
}

static dw_item_list *list_of(dw_round *round, const dw_run *parent)
{
    dw_item_list *list = g_hash_table_lookup(round->item_lists->by_parent, &parent->id);
    if (list && list->step == parent->step && list->passes == parent->passes)
        return list;
    list = g_new(dw_item_list, 1);
    *list = (dw_item_list){ round->item_lists, parent->id, parent->step, .passes = parent->passes };
    g_hash_table_replace(round->item_lists->by_parent, &list->parent_id, list);
    return list;
}

static void make_room(void *id G_GNUC_UNUSED, void *list, void *lists)
{
    if (((dw_item_lists *)lists)->bytes > KEPT_BYTES_MAX)
        drop_input(list);
}

static dw_status read_list(dw_round *round, const dw_run *parent, dw_item_list *list, dw_error *err)
{
    if (round->item_lists->bytes > KEPT_BYTES_MAX)
        g_hash_table_foreach(round->item_lists->by_parent, make_room, round->item_lists);
    DW_TRY(dw_read_input(round, parent, &list->input, err));
    if (!list->input.bytes && parent->step == 1)
        return dw_fail(err, DW_INVALID,
                       "\"each\" in the first step needs a list; run the job with an \"input\", or "
                       "put a step before it that gives one");
    list->input.bytes = list->input.bytes ?: g_bytes_new(NULL, 0);
    round->item_lists->bytes += g_bytes_get_size(list->input.bytes);
    list->elements = g_array_new(false, false, sizeof(dw_element));
    return dw_find_elements(list->input.bytes, dw_run_step(parent)->each.by_lines, DW_ITEMS_MAX,
                            list->elements, err);
}

dw_status dw_open_item_list(dw_round *round, const dw_run *parent, const dw_item_list **list,
                            dw_error *err)
{
    dw_item_list *own = list_of(round, parent);
    if (!own->elements && read_list(round, parent, own, err) != DW_OK) {
        drop_input(own);
        return err->status;
    }
    *list = own;
    return DW_OK;
}

int64_t dw_item_list_length(const dw_item_list *list)
{
    return list->elements->len;
}

void dw_give_item_its_input(dw_round *round, const dw_item_list *list, const dw_run *item)
{
    dw_element element = g_array_index(list->elements, dw_element, item->item - 1);
    GString *text = g_string_new_len(
        (const char *)g_bytes_get_data(list->input.bytes, NULL) + element.offset, element.length);
    /* The shell's `read` fails on a line that has no end. */
    if (dw_type_of(&dw_run_step(item)->action)->runs_commands)
        g_string_append_c(text, '\n');
    g_autoptr(GBytes) plain = g_string_free_to_bytes(text);
    dw_input input = list->input;
    input.run_id = item->id;
    input.step = item->step;
    input.bytes = plain;
    dw_put_input(round, input);
}

static void add_to_join(dw_round *round, dw_item_list *list, dw_item_result *item)
{
    dw_error err;
    bool has_output =
        item->state == DW_RUN_SUCCEEDED && dw_unseal_input(round, &item->output, &err) == DW_OK;
    size_t length = 0;
    const char *text = item->output.bytes ? g_bytes_get_data(item->output.bytes, &length) : NULL;
    dw_json_open_object(list->join, NULL);
    dw_json_string(list->join, "state", dw_run_state_words[item->state]);
    dw_json_text(list->join, "output", has_output ? text ?: "" : NULL, length);
    dw_json_close_object(list->join);
    list->join_has_secret |= item->output.secret_names != NULL;
    list->joined_id = item->id;
}

bool dw_join_more_items(dw_round *round, const dw_run *parent, dw_result *result)
{
    dw_item_list *list = list_of(round, parent);
    if (!list->join) {
        drop_input(list);
        list->join = g_string_new(NULL);
        list->joined_id = dw_item_counts_at(parent, parent->step).after_id;
        list->page_length = 1;
        dw_json_open_array(list->join, NULL);
    }
    dw_item_range range = { parent->id, parent->step, list->joined_id, list->page_length };
    g_autoptr(GArray) items = dw_txn_item_results(round->txn, range);
    size_t share_end = list->join->len + JOIN_BYTES_IN_A_ROUND;
    for (unsigned i = 0; i < items->len && list->join->len < share_end; i++)
        add_to_join(round, list, &g_array_index(items, dw_item_result, i));
    bool has_had_share = list->join->len >= share_end;
    bool may_have_more = has_had_share || (int)items->len == list->page_length;
    list->page_length = has_had_share ? 1 : MIN(2 * list->page_length, DW_PHASE_SHARE);
    result->handover_was_cut = list->join->len >= DW_LIST_BYTES_MAX;
    if (!result->handover_was_cut && (may_have_more || dw_txn_is_doomed(round->txn)))
        return false;
    if (!result->handover_was_cut) {
        dw_json_close_array(list->join);
        result->handover = g_string_free_to_bytes(g_steal_pointer(&list->join));
        result->handover_has_secret = list->join_has_secret;
    }
    dw_forget_item_list(round, parent->id);
    return true;
}
