#include "scheduler/engine/tokens.h"

#include "scheduler/engine/pools.h"
#include "scheduler/engine/settings.h"
#include "scheduler/engine/state.h"

/* Each is held in memory. */
#define TOKENS_MAX 10000

GTree *dw_list_grants(dw_engine *engine)
{
    return engine->grants;
}

static dw_status check_pools_exist(const dw_catalog *catalog, dw_scope pools, dw_error *err)
{
    for (; pools && *pools; pools++) {
        if (g_hash_table_contains(catalog->pools, *pools))
            continue;
        g_autofree char *message = dw_catalog_unknown_pool_message(catalog, *pools);
        return dw_fail_at(err, "/pools", "%s", message);
    }
    return DW_OK;
}

dw_status dw_add_grant(dw_engine *engine, const dw_grant *grant, dw_error *err)
{
    if (g_tree_lookup(engine->grants, grant->name))
        return dw_refuse(err, DW_CONFLICT, "name_taken",
                         "a token \"%s\" exists; pick another name, or DELETE /v1/tokens/%s",
                         grant->name, grant->name);
    if (g_tree_nnodes(engine->grants) >= TOKENS_MAX)
        return dw_fail(err, DW_INVALID, "there may be %d tokens; delete those that have expired",
                       TOKENS_MAX);
    DW_TRY(check_pools_exist(dw_engine_catalog(engine), grant->pools, err));
    dw_save_grant(engine, grant->name, grant);
    return DW_OK;
}

/* The message leaves the name out, since a token may have been given for it. */
dw_status dw_revoke_grant(dw_engine *engine, const char *name, dw_grant **revoked, dw_error *err)
{
    dw_grant *grant = g_tree_lookup(engine->grants, name);
    if (!grant)
        return dw_refuse(err, DW_NOT_FOUND, "token_not_found",
                         "no stored token has that name; GET /v1/tokens lists them");
    *revoked = dw_grant_ref(grant);
    dw_save_grant(engine, name, NULL);
    return DW_OK;
}
