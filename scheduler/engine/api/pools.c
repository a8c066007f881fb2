#include "scheduler/engine/api/pools.h"

#include "scheduler/engine/calls/audit.h"
#include "scheduler/engine/calls/calls.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/key_holds.h"
#include "scheduler/model/words.h"

#include <inttypes.h>

#define POOLS_MAX 1000

dw_catalog *dw_engine_catalog(dw_api *api)
{
    return dw_index_catalog(api->round->index);
}

GList *dw_visible_pool_names(dw_api *api)
{
    GList *names = dw_catalog_pool_names(dw_engine_catalog(api));
    for (GList *name = names, *next; name; name = next) {
        next = name->next;
        if (!dw_scope_has(api->actor->grant->pools, name->data))
            names = g_list_delete_link(names, name);
    }
    return names;
}

static dw_status find_entry(dw_api *api, const char *name, dw_pool_entry **pool, dw_error *err)
{
    *pool = dw_index_find_pool(api->round->index, name);
    return *pool ? DW_OK
                 : dw_refuse(err, DW_NOT_FOUND, "pool_not_found", "there is no pool \"%s\"", name);
}

dw_status dw_find_pool(dw_api *api, const char *name, const dw_pool **pool, dw_error *err)
{
    dw_pool_entry *entry = NULL;
    DW_TRY(find_entry(api, name, &entry, err));
    *pool = entry->settings;
    return DW_OK;
}

static bool is_in_use(const dw_api *api, const dw_pool_entry *pool)
{
    const int64_t *jobs = pool->tally[DW_TALLY_JOBS];
    const int64_t *runs = pool->tally[DW_TALLY_RUNS];
    return jobs[DW_JOB_ACTIVE] || jobs[DW_JOB_PAUSED] || pool->tally[DW_TALLY_LATER_STEPS][0] ||
           runs[DW_RUN_QUEUED] || runs[DW_RUN_RUNNING] || runs[DW_RUN_RETRYING] ||
           runs[DW_RUN_WAITING] || dw_index_has_steps_for(api->round->index, pool->name);
}

static dw_status check_actions_kept(const dw_api *api, const dw_pool_entry *entry,
                                    const dw_pool *pool, dw_error *err)
{
    bool is_built_in = dw_pool_is_built_in(pool->name);
    for (dw_action_kind action = 0; dw_action_words[action]; action++) {
        bool is_lost = dw_pool_can_run(entry->settings, action) && !dw_pool_can_run(pool, action);
        if (is_lost && (is_built_in || is_in_use(api, entry)))
            return dw_refuse(err, DW_CONFLICT, "pool_in_use",
                             "as kind %s, pool \"%s\" could not run %s actions, and %s; make a new "
                             "pool",
                             dw_pool_kind_words[pool->kind], pool->name, dw_action_words[action],
                             is_built_in ? "it is built in" : "jobs use it");
    }
    return DW_OK;
}

static bool moves_commands(const dw_pool_entry *entry, const dw_pool *pool)
{
    return (entry->settings->kind == DW_POOL_REMOTE) != (pool->kind == DW_POOL_REMOTE);
}

static dw_status check_nothing_runs(const dw_pool_entry *entry, dw_error *err)
{
    if (entry->running == 0 && g_hash_table_size(entry->agents_runs) == 0)
        return DW_OK;
    return dw_refuse(
        err, DW_CONFLICT, "pool_in_use",
        "pool \"%s\" can move between the server and agents only while nothing runs in "
        "it; pause it, and wait for its runs or cancel them",
        entry->name);
}

/* One thread is left over, so that pools without core workers can always go on. */
static dw_status check_threads(const dw_api *api, const dw_pool *pool, dw_error *err)
{
    const dw_pool_entry *entry = dw_index_find_pool(api->round->index, pool->name);
    int others = dw_index_core_threads(api->round->index) -
                 (entry ? dw_pool_core_threads(entry->settings) : 0);
    int left = api->round->options->max_workers - 1 - others;
    if (dw_pool_core_threads(pool) > left)
        return dw_fail(err, DW_INVALID,
                       "the pool would keep %d threads, but --max-workers %d leaves room for %d; "
                       "make it smaller or `cached`, or raise the flag",
                       dw_pool_core_threads(pool), api->round->options->max_workers, left);
    return DW_OK;
}

dw_status dw_check_pool_put(dw_api *api, const dw_pool *pool, dw_error *err)
{
    const dw_pool_entry *entry = dw_index_find_pool(api->round->index, pool->name);
    if (entry)
        DW_TRY(check_actions_kept(api, entry, pool, err));
    else if (g_hash_table_size(dw_index_catalog(api->round->index)->pools) >= POOLS_MAX)
        return dw_fail(err, DW_INVALID, "there may be %d pools; to tell tenants apart, use keys",
                       POOLS_MAX);
    DW_TRY(check_threads(api, pool, err));
    return entry && moves_commands(entry, pool) ? check_nothing_runs(entry, err) : DW_OK;
}

dw_status dw_put_pool(dw_api *api, const dw_pool *pool, bool *created, dw_error *err)
{
    DW_TRY(dw_check_pool_put(api, pool, err));
    const dw_pool_entry *entry = dw_index_find_pool(api->round->index, pool->name);
    if (entry && moves_commands(entry, pool))
        dw_forget_agents_of(api->round, pool->name);
    *created = !entry;
    g_autoptr(dw_pool) saved =
        dw_pool_in_state(pool, entry ? entry->settings->state : DW_POOL_OPEN);
    saved->shut_at_ms = entry ? entry->settings->shut_at_ms : 0;
    saved->resume_at_ms = entry ? entry->settings->resume_at_ms : 0;
    dw_save_pool(api->round->settings, pool->name, saved);
    return DW_OK;
}

dw_status dw_delete_pool(dw_api *api, const char *name, dw_error *err)
{
    dw_pool_entry *pool = NULL;
    DW_TRY(find_entry(api, name, &pool, err));
    if (dw_pool_is_built_in(name))
        return dw_refuse(err, DW_CONFLICT, "pool_built_in",
                         "pool \"%s\" is built in: it can be changed, but not removed", name);
    if (is_in_use(api, pool) || dw_workers_of(api->round->workers, name)->busy > 0)
        return dw_refuse(err, DW_CONFLICT, "pool_in_use",
                         "jobs use pool \"%s\"; cancel them or move them first", name);
    g_autofree const char **keys =
        (const char **)g_hash_table_get_keys_as_array(pool->overrides, NULL);
    for (const char **key = keys; *key; key++)
        dw_save_key_limits(api->round->settings, name, *key, NULL);
    dw_forget_agents_of(api->round, name);
    dw_save_maker(api->round->settings, DW_SECTION_POOLS, name, NULL);
    dw_save_pool(api->round->settings, name, NULL);
    return DW_OK;
}

dw_status dw_set_pool_state(dw_api *api, const char *name, dw_pool_state state, int64_t until_ms,
                            dw_error *err)
{
    const dw_pool *pool = NULL;
    DW_TRY(dw_find_pool(api, name, &pool, err));
    if (state == DW_POOL_PAUSED && !dw_pool_takes_work(pool))
        return dw_refuse(err, DW_CONFLICT, "pool_shut_down",
                         "pool \"%s\" is shut down; resume it before you pause it", name);
    g_autoptr(dw_pool) changed = dw_pool_in_state(pool, state);
    changed->resume_at_ms = until_ms;
    if (dw_pool_takes_work(pool))
        changed->shut_at_ms = dw_pool_takes_work(changed) ? 0 : api->round->now_ms;
    dw_save_pool(api->round->settings, name, changed);
    return DW_OK;
}

dw_status dw_find_key_limits(dw_api *api, const char *pool, const char *key, dw_key_limits *limits,
                             dw_error *err)
{
    dw_pool_entry *entry = NULL;
    DW_TRY(find_entry(api, pool, &entry, err));
    const dw_key_limits *own = g_hash_table_lookup(entry->overrides, key);
    *limits = own ? *own : (dw_key_limits){ 0 };
    return DW_OK;
}

dw_status dw_override_key(dw_api *api, const char *pool, const char *key,
                          const dw_key_limits *limits, dw_error *err)
{
    dw_pool_entry *entry = NULL;
    DW_TRY(find_entry(api, pool, &entry, err));
    if (limits && dw_pool_entry_is_ordered(entry))
        return dw_fail(err, DW_INVALID,
                       "pool \"%s\" is single, and runs in due order whatever the key; for limits "
                       "by key, use a fixed pool of size 1",
                       pool);
    dw_save_key_limits(api->round->settings, pool, key, limits);
    return DW_OK;
}

dw_status dw_end_hold(dw_api *api, const char *pool, const char *key, int64_t *woken, dw_error *err)
{
    dw_pool_entry *entry = NULL;
    DW_TRY(find_entry(api, pool, &entry, err));
    *woken = dw_lift_hold(api->round, entry, key);
    /* It may have changed only what is in memory. */
    dw_audit_request(api);
    return DW_OK;
}
