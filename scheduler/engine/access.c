#include "scheduler/engine/access.h"

#include "scheduler/engine/audit.h"
#include "scheduler/engine/pools.h"
#include "scheduler/engine/state.h"

#include <string.h>

dw_status dw_check_actor(const dw_engine *engine, const dw_actor *actor, dw_error *err)
{
    /* While the store is away the grants may be loaded only in part, and nothing is written. */
    if (!actor || !dw_grant_is_stored(actor->grant) || engine->store.is_away)
        return DW_OK;
    const dw_grant *stored = g_tree_lookup(engine->grants, actor->grant->name);
    bool is_revoked = !stored || strcmp(stored->hash.hex, actor->grant->hash.hex) != 0;
    return dw_grant_check(actor->grant, is_revoked, engine->now_ms, err);
}

dw_status dw_act(dw_engine *engine, dw_command *command, dw_command_fn function)
{
    uint64_t writes = dw_txn_writes(engine->txn);
    engine->actor = command->actor;
    dw_status status = function(engine, command);
    if (dw_txn_writes(engine->txn) != writes)
        dw_audit_request(engine);
    engine->actor = NULL;
    return status;
}

dw_scope dw_engine_scope(const dw_engine *engine)
{
    return dw_actor_scope(engine->actor);
}

GList *dw_visible_pool_names(dw_engine *engine)
{
    GList *names = dw_catalog_pool_names(dw_engine_catalog(engine));
    for (GList *name = names, *next; name; name = next) {
        next = name->next;
        if (!dw_scope_has(dw_engine_scope(engine), name->data))
            names = g_list_delete_link(names, name);
    }
    return names;
}

static bool may_touch_commands(const dw_actor *actor)
{
    return !actor || actor->grant->role == DW_ROLE_ADMIN || actor->is_dry_run;
}

bool dw_actor_is_limited(const dw_actor *actor)
{
    return !may_touch_commands(actor) || dw_actor_scope(actor);
}

dw_status dw_actor_may_use(const dw_actor *actor, const dw_spec *spec, const dw_catalog *catalog,
                           dw_error *err)
{
    if (spec->has_command && !may_touch_commands(actor))
        return dw_refuse(err, DW_FORBIDDEN, "command_needs_admin",
                         "only an admin token may touch a job that has a command");
    const char *stray = dw_scope_find_stray(dw_actor_scope(actor), spec, catalog);
    if (stray)
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "the job would use the pool \"%s\", which is not among this token's pools",
                         stray);
    return DW_OK;
}

dw_status dw_may_use(dw_engine *engine, const dw_spec *spec, dw_error *err)
{
    return dw_actor_may_use(engine->actor, spec, dw_engine_catalog(engine), err);
}

static dw_status may_change_open_runs(dw_engine *engine, const dw_job *job, dw_error *err)
{
    g_autoptr(GArray) ids = dw_index_open_runs(engine->index, job->id);
    for (unsigned i = 0; i < ids->len; i++) {
        const dw_run *run = dw_txn_run(engine->txn, dw_ids_at(ids, i));
        if (run && dw_may_use(engine, run->spec, err) != DW_OK)
            return dw_refuse(err, DW_FORBIDDEN, err->code,
                             "job \"%s\" has an unfinished run from before an edit: %s", job->name,
                             err->message);
    }
    return DW_OK;
}

dw_status dw_may_change(dw_engine *engine, const dw_job *job, dw_error *err)
{
    if (!job || !dw_actor_is_limited(engine->actor))
        return DW_OK;
    if (!dw_scope_has_job(dw_engine_scope(engine), job))
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "that would change a job outside this token's pools; ids and sets' names "
                         "are shared by all pools, so pick another");
    if (dw_may_use(engine, job->spec, err) != DW_OK)
        return dw_refuse(err, DW_FORBIDDEN, err->code, "job \"%s\": %s", job->name, err->message);
    return job->version > 1 ? may_change_open_runs(engine, job, err) : DW_OK;
}

dw_status dw_may_change_id(dw_engine *engine, int64_t id, dw_error *err)
{
    return dw_may_change(engine, dw_txn_job(engine->txn, id), err);
}

dw_status dw_may_change_name(dw_engine *engine, const char *name, dw_error *err)
{
    return dw_may_change(engine, dw_txn_job_named(engine->txn, name), err);
}
