#include "scheduler/model/grant.h"

#include "scheduler/model/parse/parts.h"
#include "scheduler/time/instant.h"

#include <string.h>

typedef struct {
    const char *name, *prefix, *made_by;
    unsigned roles;
    json_t *pools;
    int64_t created_at_ms, expires_at_ms;
    int64_t maker_expires_at_ms;
} grant_draft;

static const char *expect_name(const dw_place *at, const json_t *value, const char *noun)
{
    const char *name = dw_expect_text(at, value);
    dw_error err;
    if (name && dw_check_name(noun, name, &err) != DW_OK)
        dw_fault_at(at, "%s", err.message);
    return name;
}

static void read_name(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                      void *out)
{
    const char *name = *(const char **)out = expect_name(at, value, "a token's name");
    if (name && g_ascii_strcasecmp(name, DW_OWNER_NAME) == 0)
        dw_fault_at(at, "\"" DW_OWNER_NAME "\" is the server's own token; pick another name");
}

static void read_pools(const dw_place *at, json_t *list, const dw_field *field G_GNUC_UNUSED,
                       void *out)
{
    if (!dw_expect_type(at, list, JSON_ARRAY))
        return;
    if (json_array_size(list) == 0 || json_array_size(list) > DW_GRANT_POOLS_MAX) {
        dw_fault_at(at, "must name 1 to %d pools; for all pools, leave it out", DW_GRANT_POOLS_MAX);
        return;
    }
    for (size_t i = 0; i < json_array_size(list); i++)
        expect_name(DW_ITEM(at, i), json_array_get(list, i), "a pool's name");
    *(json_t **)out = list;
}

/* One word, or a list of them. */
static void read_roles(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                       void *out)
{
    size_t count = json_array_size(value);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        dw_role role = DW_ROLE_READ;
        dw_read_word(count ? DW_ITEM(at, i) : at, count ? json_array_get(value, i) : value,
                     &(dw_field){ .words = dw_role_words }, &role);
        *(unsigned *)out |= 1U << role;
    }
}

static dw_role strongest(unsigned roles)
{
    static const dw_role order[] = { DW_ROLE_ADMIN, DW_ROLE_WRITE, DW_ROLE_READ, DW_ROLE_WORKER,
                                     DW_ROLE_METRICS };
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (roles >> order[i] & 1)
            return order[i];
    }
    return DW_ROLE_AGENT;
}

static void read_prefix(const dw_place *at, json_t *value, const dw_field *field G_GNUC_UNUSED,
                        void *out)
{
    const char *prefix = *(const char **)out = expect_name(at, value, "a prefix");
    if (prefix && strlen(prefix) > DW_GRANT_PREFIX_MAX)
        dw_fault_at(at, "must have at most %d characters", DW_GRANT_PREFIX_MAX);
}

/* A date has a dash past its start, and a duration has none. */
static void read_expiry(const dw_place *at, json_t *value, const dw_field *field, void *out)
{
    grant_draft *draft = out;
    const char *text = json_string_value(value);
    int64_t lifetime_ms = DW_UNSET_MS;
    if (text && !(*text && strchr(text + 1, '-')))
        dw_read_duration(at, value, field, &lifetime_ms);
    else
        dw_read_instant(at, value, field, &draft->expires_at_ms);
    if (lifetime_ms != DW_UNSET_MS)
        draft->expires_at_ms = draft->created_at_ms + lifetime_ms;

    if (draft->expires_at_ms <= draft->created_at_ms)
        dw_fault_at(at, "must be a duration such as \"90d\", or a time after %s",
                    dw_instant_format(draft->created_at_ms).text);
    else if (draft->expires_at_ms != DW_NEVER_MS && draft->expires_at_ms >= DW_END_OF_TIME_MS)
        dw_fault_at(at, "must be before the year 3000; for no expiry, leave it out");
    else if (draft->expires_at_ms > draft->maker_expires_at_ms)
        dw_fault_at(at,
                    "must not be after %s, when the token that makes it expires; leave it out to "
                    "end with that",
                    dw_instant_format(draft->maker_expires_at_ms).text);
}

static const dw_field common_fields[] = {
    { "name", read_name, DW_INTO(grant_draft, name), .required = true },
    { "role", read_roles, DW_INTO(grant_draft, roles), .required = true },
    { "pools", read_pools, DW_INTO(grant_draft, pools) },
    { "prefix", read_prefix, DW_INTO(grant_draft, prefix) },
    { 0 },
};

static const dw_field request_fields[] = {
    { .fields = common_fields },
    { "expires", .read = read_expiry },
    { 0 },
};

static const dw_field stored_fields[] = {
    { .fields = common_fields },
    { "roles", read_roles, DW_INTO(grant_draft, roles) },
    { "made_by", dw_read_text, DW_INTO(grant_draft, made_by) },
    { "created_at", dw_read_instant, DW_INTO(grant_draft, created_at_ms), .required = true },
    { "expires_at", dw_read_instant, DW_INTO(grant_draft, expires_at_ms) },
    { 0 },
};

static dw_scope copy_without_repeats(const json_t *list)
{
    char **pools = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0, count = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!dw_scope_has((dw_scope)pools, name))
            pools[count++] = g_strdup(name);
    }
    return (dw_scope)pools;
}

static dw_status read_grant(dw_json_span body, const dw_field *fields, grant_draft draft,
                            dw_grant **grant, dw_faults *faults, dw_error *err)
{
    json_auto_t *tree = NULL;
    DW_TRY(dw_read_body(body, fields, &draft, &tree, faults, err));
    dw_role role = strongest(draft.roles);
    if (draft.roles >> DW_ROLE_AGENT & 1 && role != DW_ROLE_AGENT)
        return dw_fail_at(err, "/role", "the role agent goes with no other; make two tokens");
    if (role == DW_ROLE_AGENT && !draft.pools)
        return dw_fail_at(
            err, "/pools",
            "is needed for the role agent, which is given its pools' commands and their secrets");
    dw_role nameless = draft.roles >> DW_ROLE_WORKER & 1 ? DW_ROLE_WORKER : role;
    if (draft.prefix &&
        (nameless == DW_ROLE_AGENT || nameless == DW_ROLE_WORKER || nameless == DW_ROLE_METRICS))
        return dw_fail_at(err, "/prefix",
                          "cannot confine the role %s, which names no jobs; use \"pools\"",
                          dw_role_words[nameless]);
    dw_grant read = {
        .name = g_strdup(draft.name),
        .role = role,
        .roles = draft.roles,
        .pools = draft.pools ? copy_without_repeats(draft.pools) : NULL,
        .prefix = g_strdup(draft.prefix),
        .made_by = g_strdup(draft.made_by),
        .created_at_ms = draft.created_at_ms,
        .expires_at_ms = draft.expires_at_ms,
        .references = 1,
    };
    *grant = g_memdup2(&read, sizeof read);
    return DW_OK;
}

dw_status dw_parse_grant(dw_json_span body, const dw_grant *maker, int64_t now_ms, dw_grant **grant,
                         dw_faults *faults, dw_error *err)
{
    grant_draft draft = { .made_by = maker->name,
                          .created_at_ms = now_ms,
                          .expires_at_ms = maker->expires_at_ms,
                          .maker_expires_at_ms = maker->expires_at_ms };
    return read_grant(body, request_fields, draft, grant, faults, err);
}

dw_grant *dw_grant_load(const char *text)
{
    dw_grant *grant = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    grant_draft draft = { .expires_at_ms = DW_NEVER_MS };
    const char *json = text + strspn(text, "0123456789abcdef");
    if (json - text != sizeof grant->hash.hex - 1 ||
        read_grant(dw_json_body(json, strlen(json)), stored_fields, draft, &grant, &faults, &err) !=
            DW_OK)
        return NULL;
    g_strlcpy(grant->hash.hex, text, sizeof grant->hash.hex);
    return grant;
}
