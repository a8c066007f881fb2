#include "scheduler/model/catalog.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/json/nearest.h"
#include "scheduler/model/words.h"

#include <stdlib.h>
#include <string.h>

dw_catalog *dw_catalog_new(const GPtrArray *pools, bool allow_commands)
{
    dw_catalog *catalog = g_new(dw_catalog, 1);
    *catalog = (dw_catalog){
        .pools =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)dw_pool_unref),
        .allow_commands = allow_commands,
        .references = 1,
    };
    for (guint i = 0; i < pools->len; i++) {
        dw_pool *pool = dw_pool_ref(pools->pdata[i]);
        g_hash_table_replace(catalog->pools, pool->name, pool);
    }
    return catalog;
}

dw_catalog *dw_catalog_with(const dw_catalog *catalog, const GPtrArray *pools)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)dw_pool_unref);
    g_autoptr(GList) present = g_hash_table_get_values(catalog->pools);
    for (const GList *link = present; link; link = link->next)
        g_ptr_array_add(all, dw_pool_ref(link->data));
    for (guint i = 0; i < pools->len; i++) {
        const dw_pool *pool = pools->pdata[i],
                      *old = g_hash_table_lookup(catalog->pools, pool->name);
        g_ptr_array_add(all, dw_pool_in_state(pool, old ? old->state : DW_POOL_OPEN));
    }
    return dw_catalog_new(all, catalog->allow_commands);
}

GList *dw_catalog_pool_names(const dw_catalog *catalog)
{
    return g_list_sort(g_hash_table_get_keys(catalog->pools), (GCompareFunc)strcmp);
}

dw_catalog *dw_catalog_ref(dw_catalog *catalog)
{
    g_atomic_int_inc(&catalog->references);
    return catalog;
}

void dw_catalog_unref(dw_catalog *catalog)
{
    if (!catalog || !g_atomic_int_dec_and_test(&catalog->references))
        return;
    g_hash_table_unref(catalog->pools);
    g_free(catalog);
}

const dw_pool *dw_catalog_place(const dw_catalog *catalog, const dw_step *step)
{
    const dw_pool *named = step->pool ? g_hash_table_lookup(catalog->pools, step->pool) : NULL;
    if (named && dw_pool_can_run(named, step->action.kind))
        return named;
    return g_hash_table_lookup(catalog->pools, dw_type_of(&step->action)->default_pool);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *dw_catalog_unknown_pool_message(const dw_catalog *catalog, const char *name)
{
    guint count;
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(catalog->pools, &count);
    qsort(names, count, sizeof *names, compare_names);
    return dw_unknown_name_message("pool", name, names);
}

/* An error's pointer has to be static, and there are only DW_STEPS_MAX of these. */
static const char *pool_pointer(const dw_spec *spec, int index)
{
    if (!spec->has_steps || !spec->steps[index].pool_is_own)
        return "/pool";
    g_autofree char *pointer = g_strdup_printf("/steps/%d/pool", index);
    return g_intern_string(pointer);
}

static dw_status check_named_pool(const dw_catalog *catalog, const dw_spec *spec, int index,
                                  dw_error *err)
{
    const dw_step *step = &spec->steps[index];
    const dw_pool *pool = g_hash_table_lookup(catalog->pools, step->pool);
    if (!pool) {
        g_autofree char *message = dw_catalog_unknown_pool_message(catalog, step->pool);
        return dw_fail_at(err, pool_pointer(spec, index), "%s", message);
    }
    dw_action_kind action = step->action.kind;
    if (step->pool_is_own && !dw_pool_can_run(pool, action))
        return dw_fail_at(err, pool_pointer(spec, index),
                          "the pool \"%s\" is of the kind \"%s\" and cannot run \"%s\" actions; "
                          "use %s, such as \"%s\"",
                          pool->name, dw_pool_kind_words[pool->kind], dw_action_words[action],
                          dw_action_types[action]->fitting_pools,
                          dw_action_types[action]->default_pool);
    return DW_OK;
}

bool dw_runs_command_on_server(const dw_step *step, const dw_pool *pool)
{
    return dw_type_of(&step->action)->runs_commands && !(pool && pool->kind == DW_POOL_REMOTE);
}

dw_status dw_catalog_check(const dw_catalog *catalog, const dw_spec *spec, dw_error *err)
{

    for (int i = 0; i < spec->step_count; i++)
        if (spec->steps[i].pool)
            DW_TRY(check_named_pool(catalog, spec, i, err));
    for (int i = 0; i < spec->step_count; i++) {
        const dw_pool *pool = dw_catalog_place(catalog, &spec->steps[i]);
        if (dw_runs_command_on_server(&spec->steps[i], pool) && !catalog->allow_commands)
            return dw_refuse(err, DW_FORBIDDEN, "commands_not_allowed",
                             "this server runs no commands; start it with --allow-commands, or "
                             "name a remote pool");
        if (!dw_pool_takes_work(pool))
            return dw_refuse(err, DW_CONFLICT, "pool_shut_down",
                             "the pool \"%s\" is shut down; resume it, or name another",
                             pool->name);
    }
    return DW_OK;
}
