#include "scheduler/model/grant.h"

#include "scheduler/model/json/write.h"
#include "scheduler/time/instant.h"

#include <sodium.h>
#include <string.h>

/* So many random bytes cannot be guessed, so a fast hash without salt is enough to store. */
#define TOKEN_BYTES 24

const char *const dw_role_words[] = {
    "read", "worker", "write", "admin", "metrics", "agent", NULL
};

char *dw_make_token(void)
{
    unsigned char secret[TOKEN_BYTES];
    char hex[2 * sizeof secret + 1];
    randombytes_buf(secret, sizeof secret);
    return g_strconcat("dw_", sodium_bin2hex(hex, sizeof hex, secret, sizeof secret), NULL);
}

dw_token_hash dw_hash_token(const char *token)
{
    dw_token_hash hash;
    unsigned char bytes[sizeof hash.hex / 2];
    crypto_generichash(bytes, sizeof bytes, (const unsigned char *)token, strlen(token), NULL, 0);
    sodium_bin2hex(hash.hex, sizeof hash.hex, bytes, sizeof bytes);
    return hash;
}

dw_grant *dw_owner_grant_new(void)
{
    dw_grant owner = { g_strdup(DW_OWNER_NAME), DW_ROLE_ADMIN, .created_at_ms = DW_UNSET_MS,
                       .expires_at_ms = DW_NEVER_MS, .references = 1 };
    return g_memdup2(&owner, sizeof owner);
}

dw_grant *dw_grant_ref(dw_grant *grant)
{
    g_atomic_int_inc(&grant->references);
    return grant;
}

void dw_grant_unref(dw_grant *grant)
{
    if (!grant || !g_atomic_int_dec_and_test(&grant->references))
        return;
    g_free(grant->name);
    g_strfreev((char **)grant->pools);
    g_free(grant->prefix);
    g_free(grant->made_by);
    g_free(grant);
}

void dw_view_grant_members(GString *out, const dw_grant *grant)
{
    dw_json_string(out, "name", grant->name);
    dw_json_string(out, "role", dw_role_words[grant->role]);
    dw_json_open_array(out, "roles");
    for (dw_role role = 0; dw_role_words[role]; role++) {
        if (dw_grant_has_role(grant, role))
            dw_json_string(out, NULL, dw_role_words[role]);
    }
    dw_json_close_array(out);
    dw_json_strings(out, "pools", grant->pools);
    dw_json_string(out, "prefix", grant->prefix);
    dw_json_string(out, "made_by", grant->made_by);
    dw_json_instant(out, "created_at", grant->created_at_ms);
    dw_json_instant(out, "expires_at", grant->expires_at_ms);
}

char *dw_grant_save(const dw_grant *grant)
{
    g_autoptr(GString) out = g_string_new(NULL);
    dw_json_open_object(out, NULL);
    dw_view_grant_members(out, grant);
    dw_json_close_object(out);
    return g_strconcat(grant->hash.hex, out->str, NULL);
}

dw_status dw_grant_check(const dw_grant *grant, bool is_revoked, int64_t now_ms, dw_error *err)
{
    if (is_revoked)
        return dw_fail(err, DW_UNAUTHORIZED, "the token \"%s\" has been revoked", grant->name);
    if (now_ms >= grant->expires_at_ms)
        return dw_refuse(err, DW_UNAUTHORIZED, "token_expired",
                         "the token \"%s\" expired at %s; ask an admin for a new one", grant->name,
                         dw_instant_format(grant->expires_at_ms).text);
    return DW_OK;
}

bool dw_grant_is_confined(const dw_grant *grant)
{
    return grant->pools || grant->prefix;
}

bool dw_grant_is_owner(const dw_grant *grant)
{
    return grant->role == DW_ROLE_ADMIN && !dw_grant_is_confined(grant);
}

bool dw_grant_sees_credentials(const dw_grant *grant)
{
    return grant->role == DW_ROLE_WRITE || grant->role == DW_ROLE_ADMIN;
}

bool dw_grant_has_name(const dw_grant *grant, const char *name)
{
    return !grant->prefix || g_str_has_prefix(name, grant->prefix);
}

dw_status dw_grant_check_name(const dw_grant *grant, const char *noun, const char *name,
                              dw_error *err)
{
    if (dw_grant_has_name(grant, name))
        return DW_OK;
    return dw_refuse(err, DW_FORBIDDEN, "outside_prefix",
                     "this token is only for %s that start with \"%s\"", noun, grant->prefix);
}

bool dw_scope_has(dw_scope scope, const char *pool)
{
    return !scope || g_strv_contains(scope, pool);
}

bool dw_scope_has_all(dw_scope scope, const char *pools)
{
    g_auto(GStrv) names = scope && pools ? g_strsplit(pools, ",", -1) : NULL;
    for (char **name = names; name && *name; name++) {
        if (!dw_scope_has(scope, *name))
            return false;
    }
    return true;
}

bool dw_scope_has_job(dw_scope scope, const dw_job *job)
{
    return dw_scope_has(scope, job->pool) && dw_scope_has_all(scope, job->later_pools);
}

const char *dw_scope_find_stray(dw_scope scope, const dw_spec *spec, const dw_catalog *catalog)
{
    for (int i = 0; scope && i < spec->step_count; i++) {
        const dw_step *step = &spec->steps[i];
        if (step->pool && !dw_scope_has(scope, step->pool))
            return step->pool;
        const char *placed = dw_catalog_place(catalog, step)->name;
        if (!dw_scope_has(scope, placed))
            return placed;
    }
    return NULL;
}

dw_status dw_check_pools_exist(const dw_catalog *catalog, dw_scope pools, dw_scope known,
                               dw_error *err)
{
    for (; pools && *pools; pools++) {
        if (g_hash_table_contains(catalog->pools, *pools) || (known && dw_scope_has(known, *pools)))
            continue;
        g_autofree char *message = dw_catalog_unknown_pool_message(catalog, *pools);
        return dw_fail_at(err, "/pools", "%s", message);
    }
    return DW_OK;
}
