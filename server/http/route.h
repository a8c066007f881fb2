/* A row of the route table, and how a request finds its own. */
#pragma once

#include "server/http/target.h"

#define DW_ROUTE_ARGS_MAX 2

typedef struct dw_request dw_request;
typedef dw_status (*dw_stage)(dw_request *request, dw_error *err);

/* The least role that may call a route; for a dry run, that is `read`. An admin may call all but an
 * agent's. A route under /v1/pools/{name} is only for tokens that have that pool. */
typedef enum {
    DW_ACCESS_OWNER, /* An admin that is not confined to pools or a prefix. */
    DW_ACCESS_ADMIN, /* An admin without a prefix. */
    DW_ACCESS_WRITE,
    DW_ACCESS_WORKER,
    DW_ACCESS_AGENT, /* Not even an admin may call it. */
    DW_ACCESS_READ,
    DW_ACCESS_METRICS, /* `read` and `write` may call it too. */
    DW_ACCESS_PUBLIC,
} dw_access;

typedef enum {
    DW_NO_BODY, /* Nothing, or {}. */
    DW_SMALL_BODY,
    DW_EDIT_BODY, /* Has room for all that a GET of the same thing gives. */
    DW_BATCH_BODY,
    DW_REPORT_BODY, /* An agent's. A large one takes room as a batch does. */
    DW_PING_BODY,   /* Any bytes, of which at least the last DW_PING_BODY_KEPT are kept. */
} dw_body_kind;

#define DW_PING_BODY_KEPT ((size_t)100 * 1024)

typedef struct {
    const char *method; /* GET also serves HEAD. */
    const char *path;   /* A segment in braces stands for any that is not empty. */
    dw_access access;
    dw_stage handle;
    dw_body_kind body;
    const char *const *params; /* The query parameters that it takes, ending in NULL; or NULL. */
    bool ignores_query;        /* A page's query is for its scripts. */
    bool takes_secret_lease;   /* With one in its path, it needs no token. */
    const char *audit;         /* Its action in the audit log, if it changes anything; or NULL. */
} dw_route;

typedef struct {
    const dw_route *rows;
    size_t count;
} dw_routes;

/* The first row that fits, or NULL; a NULL method fits any. `args` get the segments that stand
 * where its path has braces. */
const dw_route *dw_route_find(dw_routes routes, const char *method, const dw_target *target,
                              const char *args[DW_ROUTE_ARGS_MAX]);

bool dw_route_is_public(const dw_route *route, const char *const args[DW_ROUTE_ARGS_MAX]);

/* The methods that the path takes, for an Allow header. The caller frees it. */
char *dw_route_methods(dw_routes routes, const dw_target *target);

/* DW_INVALID for a query parameter that is unknown to the route, empty or wrongly repeated. */
DW_CHECKED dw_status dw_route_check_params(const dw_route *route, const dw_target *target,
                                           dw_error *err);
