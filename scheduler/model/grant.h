/* What a token grants. The token itself is kept nowhere, only its hash. A grant never changes once
 * the engine has it, and threads share it by reference. */
#pragma once

#include "scheduler/model/catalog.h"
#include "scheduler/model/job.h"
#include "scheduler/model/json/scan.h"

/* What the server's own token is called. */
#define DW_OWNER_NAME "admin"
#define DW_GRANT_POOLS_MAX 100
/* The id of a crontab's job starts with so much of its set's name. */
#define DW_GRANT_PREFIX_MAX 100

/* Stored as words. */
typedef enum {
    DW_ROLE_READ,
    DW_ROLE_WORKER,
    DW_ROLE_WRITE,
    DW_ROLE_ADMIN,
    DW_ROLE_METRICS,
    DW_ROLE_AGENT,
} dw_role;

extern const char *const dw_role_words[];

/* The pools that a token is confined to, ending in NULL; or NULL for all that there are. */
typedef const char *const *dw_scope;

typedef struct {
    char hex[65];
} dw_token_hash;

typedef struct {
    char *name;
    dw_role role; /* The one of its roles that allows most. */
    dw_scope pools;
    char *prefix;  /* What its ids and sets' names start with, or NULL. */
    char *made_by; /* The name of the token that made it, or NULL if that is not known. */
    int64_t created_at_ms, expires_at_ms; /* DW_NEVER_MS if it does not expire. */
    dw_token_hash hash;                   /* Empty for the server's own, which is not stored. */
    unsigned roles;                       /* A bit for each of its other roles, at least. */
    int references;
} dw_grant;

/* A new random token. The caller frees it. */
char *dw_make_token(void);
dw_token_hash dw_hash_token(const char *token);

/* That of the server's own token. */
dw_grant *dw_owner_grant_new(void);
/* The maker's request for a token, which ends no later than the maker does. The caller fills in
 * the hash. Faults are as json/faults.h says. */
DW_CHECKED dw_status dw_parse_grant(dw_json_span body, const dw_grant *maker, int64_t now_ms,
                                    dw_grant **grant, dw_faults *faults, dw_error *err);
dw_grant *dw_grant_ref(dw_grant *grant);
void dw_grant_unref(dw_grant *grant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_grant, dw_grant_unref)

/* The stored form: the hash, then JSON. The caller frees it. */
char *dw_grant_save(const dw_grant *grant);
/* NULL if the text is damaged. */
dw_grant *dw_grant_load(const char *text);

/* Adds all but the hash to the object that is open. */
void dw_view_grant_members(GString *out, const dw_grant *grant);

static inline bool dw_grant_has_role(const dw_grant *grant, dw_role role)
{
    return grant->role == role || grant->roles >> role & 1;
}

static inline bool dw_grant_is_stored(const dw_grant *grant)
{
    return grant->hash.hex[0];
}

/* DW_UNAUTHORIZED if a stored grant has been revoked or has expired. */
DW_CHECKED dw_status dw_grant_check(const dw_grant *grant, bool is_revoked, int64_t now_ms,
                                    dw_error *err);

/* It has `pools` or a `prefix`. */
bool dw_grant_is_confined(const dw_grant *grant);
/* An admin that is not confined. Only such a token may handle tokens, secrets and alerts. */
bool dw_grant_is_owner(const dw_grant *grant);
/* Whether it sees what hidden.h hides from others. */
bool dw_grant_sees_credentials(const dw_grant *grant);
/* Whether the id, or the set's name, has its prefix. */
bool dw_grant_has_name(const dw_grant *grant, const char *name);
/* The same, as DW_FORBIDDEN. `noun` is "ids" or "sets". */
DW_CHECKED dw_status dw_grant_check_name(const dw_grant *grant, const char *noun, const char *name,
                                         dw_error *err);

bool dw_scope_has(dw_scope scope, const char *pool);
/* Whether it has each of the names, which are joined by commas; `pools` may be NULL. */
bool dw_scope_has_all(dw_scope scope, const char *pools);
/* A job is within a scope only if all of its steps are. */
bool dw_scope_has_job(dw_scope scope, const dw_job *job);
/* A pool outside the scope that the spec names or would run in, else NULL. */
const char *dw_scope_find_stray(dw_scope scope, const dw_spec *spec, const dw_catalog *catalog);
/* DW_INVALID, at /pools, for a pool that is neither in the catalog nor among `known`, which may be
 * NULL. */
DW_CHECKED dw_status dw_check_pools_exist(const dw_catalog *catalog, dw_scope pools, dw_scope known,
                                          dw_error *err);
