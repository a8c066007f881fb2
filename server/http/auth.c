#include "server/http/auth.h"

#include "server/http/gate.h"
#include "server/http/params.h"

#define BEARER "Bearer "
#define POOL_PATH "/v1/pools/{"
#define SET_PATH "/v1/sets/{"

dw_role dw_least_role(dw_access access)
{
    static const dw_role roles[] = {
        [DW_ACCESS_OWNER] = DW_ROLE_ADMIN, [DW_ACCESS_ADMIN] = DW_ROLE_ADMIN,
        [DW_ACCESS_WRITE] = DW_ROLE_WRITE, [DW_ACCESS_WORKER] = DW_ROLE_WORKER,
        [DW_ACCESS_READ] = DW_ROLE_READ,   [DW_ACCESS_METRICS] = DW_ROLE_METRICS,
        [DW_ACCESS_AGENT] = DW_ROLE_AGENT,
    };
    return roles[access];
}

static const char *bearer_token(const dw_request *request)
{
    const char *header = dw_request_header(request, "Authorization");
    bool is_bearer = header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0;
    return is_bearer ? header + strlen(BEARER) : NULL;
}

static dw_grant *find_grant(const dw_request *request, const char *offered)
{
    if (!offered)
        return NULL;
    g_autofree char *bare = g_strstrip(g_strdup(offered));
    if (dw_token_matches(&request->gate->token, bare))
        return dw_grant_ref(request->gate->owner);
    dw_token_hash hash = dw_hash_token(bare);
    return dw_keyring_find(request->services->keyring, &hash);
}

/* Either header will do, since a proxy in front may have its own use for Authorization. */
dw_status dw_authenticate(dw_request *request, dw_error *err)
{
    const char *bearer = bearer_token(request);
    const char *key = dw_request_header(request, "X-Api-Key");
    if (!bearer && !key)
        return dw_fail(err, DW_UNAUTHORIZED,
                       "no token was sent; send the header \"Authorization: Bearer TOKEN\" or "
                       "\"X-Api-Key: TOKEN\"");
    request->actor.grant = find_grant(request, bearer) ?: find_grant(request, key);
    if (!request->actor.grant)
        return dw_fail(err, DW_UNAUTHORIZED,
                       "the token is not valid, or has been revoked; the server's start-up lines "
                       "show where its own is");
    return dw_reauthenticate(request, err);
}

dw_status dw_reauthenticate(const dw_request *request, dw_error *err)
{
    const dw_grant *grant = request->actor.grant;
    if (!grant || !dw_grant_is_stored(grant))
        return DW_OK;
    const dw_services *services = request->services;
    g_autoptr(dw_grant) stored = dw_keyring_find(services->keyring, &grant->hash);
    return dw_grant_check(grant, !stored, services->clock->now_ms(services->clock), err);
}

static bool includes(dw_role role, dw_role least)
{
    bool reads = role == DW_ROLE_READ || role == DW_ROLE_WRITE;
    return (role == DW_ROLE_ADMIN && least != DW_ROLE_AGENT) || role == least ||
           (reads && (least == DW_ROLE_READ || least == DW_ROLE_METRICS));
}

static dw_status check_role(const dw_request *request, dw_error *err)
{
    const dw_route *route = request->route;
    const dw_grant *grant = request->actor.grant;
    dw_role least = request->actor.is_dry_run ? DW_ROLE_READ : dw_least_role(route->access);
    if (includes(grant->role, least) || dw_grant_has_role(grant, least))
        return DW_OK;
    return dw_fail(err, DW_FORBIDDEN, "%s %s needs the role %s, and the token \"%s\" has %s",
                   route->method, route->path, dw_role_words[least], grant->name,
                   dw_role_words[grant->role]);
}

static dw_status check_pools(const dw_request *request, dw_error *err)
{
    const dw_route *route = request->route;
    dw_scope scope = request->actor.grant->pools;
    if (scope && route->access == DW_ACCESS_OWNER)
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "%s %s concerns the whole server, so it needs a token without `pools`",
                         route->method, route->path);
    if (scope && g_str_has_prefix(route->path, POOL_PATH) && !dw_scope_has(scope, request->args[0]))
        return dw_refuse(err, DW_FORBIDDEN, DW_OUTSIDE_POOLS,
                         "the pool \"%s\" is not among this token's pools", request->args[0]);
    return DW_OK;
}

static dw_status check_prefix(const dw_request *request, dw_error *err)
{
    const dw_route *route = request->route;
    const dw_grant *grant = request->actor.grant;
    /* A change to a pool affects all jobs in it, and a lease is for whichever task is next. */
    if (grant->prefix && (route->access == DW_ACCESS_OWNER || route->access == DW_ACCESS_ADMIN ||
                          route->access == DW_ACCESS_WORKER))
        return dw_refuse(err, DW_FORBIDDEN, "outside_prefix",
                         "%s %s reaches past any prefix, so it needs a token without `prefix`",
                         route->method, route->path);
    if (route->access == DW_ACCESS_WRITE && g_str_has_prefix(route->path, SET_PATH))
        return dw_grant_check_name(grant, "sets", request->args[0], err);
    return DW_OK;
}

dw_status dw_authorize(dw_request *request, dw_error *err)
{
    const dw_route *route = request->route;
    if (dw_route_is_public(route, request->args))
        return DW_OK;
    if (route->params && g_strv_contains(route->params, "dry_run"))
        DW_TRY(dw_param_bool(request, "dry_run", &request->actor.is_dry_run, err));
    DW_TRY(check_role(request, err));
    DW_TRY(check_pools(request, err));
    return check_prefix(request, err);
}
