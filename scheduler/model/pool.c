#include "scheduler/model/pool.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/parse/pool.h"
#include "scheduler/model/view/view.h"

#include <string.h>

static const struct {
    const char *name, *settings;
} built_in[] = {
    { "http", "{\"kind\":\"immediate\",\"per_key\":{\"concurrency\":64}}" },
    { "commands", "{\"kind\":\"cached\",\"max\":64}" },
    { "tasks", "{\"kind\":\"external\"}" },
    { "single", "{\"kind\":\"single\"}" },
    { "parallel", "{\"kind\":\"parallel\"}" },
    { "alerts", "{\"kind\":\"cached\",\"max\":8}" },
};

/* By dw_pool_state. */
static const char *const stored_states[] = { "open", "paused", "draining", "cancelling",
                                             "stopped" };

dw_pool *dw_pool_ref(dw_pool *pool)
{
    g_atomic_int_inc(&pool->references);
    return pool;
}

void dw_pool_unref(dw_pool *pool)
{
    if (!pool || !g_atomic_int_dec_and_test(&pool->references))
        return;
    json_decref(pool->document);
    g_free(pool->name);
    g_free(pool);
}

dw_pool *dw_pool_in_state(const dw_pool *pool, dw_pool_state state)
{
    dw_pool *copy = g_new(dw_pool, 1);
    /* Other threads may be changing the count, which is the last member. */
    memcpy(copy, pool, offsetof(dw_pool, references));
    copy->name = g_strdup(pool->name);
    copy->document = json_deep_copy(pool->document);
    copy->state = state;
    copy->resume_at_ms = state == DW_POOL_PAUSED ? pool->resume_at_ms : 0;
    copy->references = 1;
    return copy;
}

GPtrArray *dw_pools_built_in(int cpus)
{
    GPtrArray *pools = g_ptr_array_new_with_free_func((GDestroyNotify)dw_pool_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        dw_json_span settings = dw_json_body(built_in[i].settings, strlen(built_in[i].settings));
        g_auto(dw_faults) faults = { 0 };
        dw_pool *pool = NULL;
        dw_error err;
        dw_status status = dw_parse_pool(built_in[i].name, settings, cpus, &pool, &faults, &err);
        g_assert(status == DW_OK);
        g_ptr_array_add(pools, pool);
    }
    return pools;
}

bool dw_pool_is_built_in(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (strcmp(name, built_in[i].name) == 0)
            return true;
    return false;
}

char *dw_pool_save(const dw_pool *pool)
{
    GString *out = g_string_new(NULL);
    dw_json_open_object(out, NULL);
    dw_json_string(out, "state", stored_states[pool->state]);
    dw_json_int(out, "shut_at_ms", pool->shut_at_ms);
    dw_json_int(out, "resume_at_ms", pool->resume_at_ms);
    dw_json_tree(out, "settings", pool->document, NULL);
    dw_json_close_object(out);
    return g_string_free(out, false);
}

dw_pool *dw_pool_load(const char *name, const char *text, int cpus)
{
    json_auto_t *stored = dw_json_load(text, strlen(text), NULL);
    g_auto(dw_faults) faults = { 0 };
    g_autoptr(dw_pool) pool = NULL;
    const char *state;
    json_t *settings;
    dw_error err;
    if (json_unpack(stored, "{ss so}", "state", &state, "settings", &settings) != 0 ||
        dw_pool_from_tree(name, settings, cpus, &pool, &faults, &err) != DW_OK)
        return NULL;
    pool->shut_at_ms = json_integer_value(json_object_get(stored, "shut_at_ms"));
    pool->resume_at_ms = json_integer_value(json_object_get(stored, "resume_at_ms"));
    for (size_t i = 0; i < G_N_ELEMENTS(stored_states); i++)
        if (strcmp(state, stored_states[i]) == 0)
            return dw_pool_in_state(pool, (dw_pool_state)i);
    return NULL;
}

char *dw_key_limits_save(const dw_key_limits *limits)
{
    GString *out = g_string_new(NULL);
    dw_view_key_limits(out, NULL, NULL, limits);
    return g_string_free(out, false);
}

bool dw_key_limits_load(const char *text, dw_key_limits *limits)
{
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    return dw_parse_key_limits(dw_json_body(text, strlen(text)), limits, &faults, &err) == DW_OK;
}

bool dw_pool_has_threads(const dw_pool *pool)
{
    return pool->kind != DW_POOL_IMMEDIATE && !dw_pool_is_leased_from(pool);
}

bool dw_pool_can_run(const dw_pool *pool, dw_action_kind action)
{
    return dw_action_types[action]->fits_pool(pool);
}

bool dw_pool_takes_work(const dw_pool *pool)
{
    return pool->state == DW_POOL_OPEN || pool->state == DW_POOL_PAUSED;
}
