#include "scheduler/model/parse/follows.h"

#include "scheduler/model/follows.h"
#include "scheduler/model/json/fields.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/parse/parts.h"

#define CHAIN_MAX 1000

typedef struct {
    json_t *jobs;
    dw_follow_on on;
} follows_draft;

static const dw_field fields[] = {
    { "jobs", dw_read_any, DW_INTO(follows_draft, jobs), .required = true },
    { "on", dw_read_word, DW_INTO(follows_draft, on), .words = dw_follow_on_words },
    { 0 },
};

static void add_name(const dw_place *at, const json_t *value, const char *own_name,
                     dw_follows *follows)
{
    const char *name = dw_expect_text(at, value);
    dw_error err;
    if (name && dw_check_name("an id", name, &err) != DW_OK)
        dw_fault_at(at, "%s", err.message);
    else if (name && g_strcmp0(name, own_name) == 0)
        dw_fault_at(at, "a job cannot follow itself; to repeat it, use \"every\"");
    else if (name && !g_strv_contains(follows->names, name))
        follows->names[follows->count++] = name;
}

dw_follows dw_read_follows(const dw_place *at, json_t *value, const char *own_name, dw_spec *spec)
{
    follows_draft draft = { .jobs = json_is_object(value) ? NULL : value };
    if (json_is_object(value))
        dw_read_fields(at, value, fields, &draft);
    const dw_place *list = json_is_object(value) ? DW_MEMBER(at, "jobs") : at;
    size_t count = json_array_size(draft.jobs);
    if (count == 0 || count > DW_LEADERS_MAX) {
        if (draft.jobs)
            dw_fault_at(list, "must be a list of 1 to %d ids, such as [\"backup\"]",
                        DW_LEADERS_MAX);
        return (dw_follows){ 0 };
    }
    dw_follows follows = { dw_spec_own(spec, g_new0(const char *, count + 1)), .on = draft.on };
    for (size_t i = 0; i < count; i++)
        add_name(DW_ITEM(list, i), json_array_get(draft.jobs, i), own_name, &follows);
    return follows;
}

typedef struct {
    guint index;
    char **leaders; /* May be NULL. */
    bool is_begun, is_placed;
} node;

static void free_node(void *it)
{
    g_strfreev(((node *)it)->leaders);
    g_free(it);
}

typedef struct {
    dw_set *set;
    GHashTable *nodes; /* By name. */
    GArray *order;     /* The indexes of the jobs. */
    dw_faults *faults;
} sorting;

// NOLINTNEXTLINE(misc-no-recursion): CHAIN_MAX bounds the depth.
static void place(sorting *it, node *job, int depth)
{
    job->is_begun = true;
    for (char **name = job->leaders; name && *name && it->faults->count == 0; name++) {
        node *leader = g_hash_table_lookup(it->nodes, *name);
        if (!leader || leader->is_placed)
            continue;
        if (!leader->is_begun && depth < CHAIN_MAX) {
            place(it, leader, depth + 1);
            continue;
        }
        dw_short_text prefix;
        dw_set_aim_faults(it->set, job->index, &prefix, it->faults);
        dw_fault_at(DW_MEMBER(DW_ROOT(it->faults), "follows"),
                    leader->is_begun ? "\"%s\" comes after this job, so that is a cycle"
                                     : "the chain is long here, so put \"%s\" earlier in the file",
                    *name);
        it->faults->prefix = NULL;
    }
    job->is_placed = true;
    g_array_append_val(it->order, job->index);
}

void dw_put_leaders_first(dw_set *set, dw_faults *faults)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    for (guint i = 0; i < set->jobs->len; i++) {
        g_auto(dw_submission) job = dw_set_job(set, i);
        node each = { i, .leaders = g_strdupv((char **)job.spec->follows.names) };
        g_ptr_array_add(nodes, g_memdup2(&each, sizeof each));
        g_hash_table_insert(by_name, g_steal_pointer(&job.name), nodes->pdata[i]);
    }
    sorting it = { set, by_name, g_array_new(false, false, sizeof(guint)), faults };
    for (guint i = 0; i < nodes->len; i++) {
        if (!((node *)nodes->pdata[i])->is_placed)
            place(&it, nodes->pdata[i], 0);
    }
    g_autoptr(GArray) as_written = set->jobs;
    set->jobs = g_array_new(false, false, sizeof(dw_json_span));
    set->places = it.order;
    for (guint i = 0; i < it.order->len; i++)
        g_array_append_val(
            set->jobs, g_array_index(as_written, dw_json_span, g_array_index(it.order, guint, i)));
}
