#include "scheduler/model/parse/pool.h"

#include "scheduler/model/json/rate.h"
#include "scheduler/model/parse/parts.h"
#include "scheduler/model/words.h"

#define THREADS_MAX 10000
#define IN_FLIGHT_MAX 100000
#define UNSTATED (-1)

/* dw_pool_kind's words, then the aliases. */
static const char *const kind_words[] = {
    "fixed",  "parallel",  "cached",  "single", "work_stealing", "immediate", "external",
    "remote", "scheduled", "elastic", NULL,
};
static const dw_pool_kind kinds[] = {
    DW_POOL_FIXED,     DW_POOL_PARALLEL, DW_POOL_CACHED, DW_POOL_SINGLE, DW_POOL_WORK_STEALING,
    DW_POOL_IMMEDIATE, DW_POOL_EXTERNAL, DW_POOL_REMOTE, DW_POOL_FIXED,  DW_POOL_CACHED,
};

static const dw_field per_key_fields[] = {
    { "concurrency", dw_read_int, DW_INTO(dw_key_limits, concurrency), .min = 1,
      .max = IN_FLIGHT_MAX },
    { "rate", dw_read_rate, DW_INTO(dw_key_limits, rate) },
    { 0 },
};

static const dw_field override_fields[] = {
    { .fields = per_key_fields },
    { "paused", dw_read_bool, DW_INTO(dw_key_limits, paused) },
    { "key", .read = dw_read_ignored },
    { 0 },
};

typedef struct {
    int kind, size;
    dw_pool pool;
} pool_draft;

#define INTO(member) DW_INTO(pool_draft, member)
static const dw_field pool_fields[] = {
    { "kind", dw_read_word, INTO(kind), .words = kind_words },
    { "size", dw_read_int, INTO(size), .min = 1, .max = THREADS_MAX },
    { "core", dw_read_int, INTO(pool.core), .max = THREADS_MAX },
    { "max", dw_read_int, INTO(pool.max), .min = 1, .max = IN_FLIGHT_MAX },
    { "keep_alive", dw_read_duration, INTO(pool.keep_alive_ms), .max = DW_TIMEOUT_MAX_MS },
    { "queue_capacity", dw_read_int64, INTO(pool.queue_capacity), .min = 1, .max = 1000000000 },
    { "rate", dw_read_rate, INTO(pool.rate) },
    { "per_key", dw_read_object, INTO(pool.per_key), .fields = per_key_fields },
    { "public_only", dw_read_bool, INTO(pool.public_only) },
    { "name", .read = dw_read_ignored },
    { "built_in", .read = dw_read_ignored },
    { "state", .read = dw_read_ignored },
    { "paused_until", .read = dw_read_ignored },
    { "stats", .read = dw_read_ignored },
    { "workers", .read = dw_read_ignored },
    { "agents", .read = dw_read_ignored },
    { "keys", .read = dw_read_ignored },
    { "held_keys", .read = dw_read_ignored },
    { "advice", .read = dw_read_ignored },
    { 0 },
};

static void default_to(int *setting, int value)
{
    if (*setting == UNSTATED)
        *setting = value;
}

/* Fixed, parallel and work-stealing pools. `usual` is UNSTATED for a kind without a default. */
static void size_evenly(const dw_place *at, dw_pool *pool, int size, int usual)
{
    if (size != UNSTATED) {
        default_to(&pool->core, size);
        default_to(&pool->max, size);
        if (pool->core != size || pool->max != size)
            dw_fault_at(DW_MEMBER(at, "size"),
                        "sets both \"core\" and \"max\"; leave them out, or leave out \"size\"");
        return;
    }
    default_to(&pool->max, MAX(pool->core, usual));
    default_to(&pool->core, usual == UNSTATED ? pool->max : MIN(pool->max, usual));
    if (pool->max < 1)
        dw_fault_at(DW_MEMBER(at, "size"), "a fixed pool needs a \"size\": its number of workers");
}

static void size_single(const dw_place *at, dw_pool *pool, int size)
{
    default_to(&pool->core, 1);
    default_to(&pool->max, 1);
    const char *name = size > 1 ? "size" : NULL;
    if (pool->core != 1 || pool->max != 1)
        name = pool->max != 1 ? "max" : "core";
    if (name)
        dw_fault_at(DW_MEMBER(at, name),
                    "a single pool has exactly one worker; for more, use the kind \"fixed\"");
    if (pool->per_key.concurrency > 0 || pool->per_key.rate.count > 0)
        dw_fault_at(DW_MEMBER(at, "per_key"),
                    "a single pool runs strictly in order, whatever the key; use \"rate\", or the "
                    "kind \"fixed\" with a \"size\" of 1");
}

static void size_on_demand(const dw_place *at, dw_pool *pool, int size, int usual_max)
{
    default_to(&pool->core, 0);
    default_to(&pool->max, usual_max);
    if (size != UNSTATED)
        dw_fault_at(DW_MEMBER(at, "size"),
                    "a pool of the kind \"%s\" has no fixed size; set \"max\", or use the kind "
                    "\"fixed\"",
                    dw_pool_kind_words[pool->kind]);
}

static void resolve_sizes(const dw_place *at, dw_pool *pool, int size, int cpus)
{
    switch (pool->kind) {
    case DW_POOL_FIXED:
        size_evenly(at, pool, size, UNSTATED);
        break;
    case DW_POOL_PARALLEL:
    case DW_POOL_WORK_STEALING:
        size_evenly(at, pool, size, cpus);
        break;
    case DW_POOL_SINGLE:
        size_single(at, pool, size);
        break;
    case DW_POOL_CACHED:
        size_on_demand(at, pool, size, 256);
        break;
    case DW_POOL_IMMEDIATE:
    case DW_POOL_EXTERNAL:
    case DW_POOL_REMOTE:
        size_on_demand(at, pool, size, 1024);
        break;
    }
}

static void check_threads(const dw_place *at, const dw_pool *pool)
{
    if (!dw_pool_has_threads(pool)) {
        const char *name = pool->core > 0 ? "core" : "keep_alive";
        if (dw_states(pool->document, name))
            dw_fault_at(DW_MEMBER(at, name),
                        "a pool of the kind \"%s\" has no thread for each run; set only \"max\", "
                        "or use the kind \"cached\"",
                        dw_pool_kind_words[pool->kind]);
    } else if (pool->core > pool->max) {
        dw_fault_at(DW_MEMBER(at, "core"),
                    "is above \"max\", which is %d; lower it, or raise \"max\" to at least %d",
                    pool->max, pool->core);
    } else if (pool->max > THREADS_MAX) {
        dw_fault_at(DW_MEMBER(at, "max"),
                    "must be at most %d threads; for more requests in flight, use the kind "
                    "\"immediate\"",
                    THREADS_MAX);
    }
}

static void resolve(const dw_place *at, const pool_draft *draft, dw_pool *pool, int cpus)
{
    if (draft->kind == UNSTATED && draft->size == UNSTATED) {
        g_autofree char *all = g_strjoinv(", ", (char **)dw_pool_kind_words);
        dw_fault_at(DW_MEMBER(at, "kind"), "a pool needs a \"kind\": one of %s", all);
        return;
    }
    if (draft->kind == UNSTATED)
        json_object_set_new(pool->document, "kind", json_string(kind_words[DW_POOL_FIXED]));
    pool->kind = draft->kind == UNSTATED ? DW_POOL_FIXED : kinds[draft->kind];
    int64_t since = at->faults->count;
    resolve_sizes(at, pool, draft->size, cpus);
    if (at->faults->count == since)
        check_threads(at, pool);
    if (pool->public_only && dw_pool_is_leased_from(pool))
        dw_fault_at(DW_MEMBER(at, "public_only"),
                    "guards only \"http\" actions, which %s pool does not run",
                    pool->kind == DW_POOL_REMOTE ? "a remote" : "an external");
}

dw_status dw_pool_from_tree(const char *name, json_t *settings, int cpus, dw_pool **pool,
                            dw_faults *faults, dw_error *err)
{
    pool_draft draft = {
        .kind = UNSTATED,
        .size = UNSTATED,
        .pool = { .document = settings,
                  .core = UNSTATED,
                  .max = UNSTATED,
                  .keep_alive_ms = DW_MINUTE_MS,
                  .queue_capacity = 1000000 },
    };
    int64_t since = faults->count;
    if (dw_check_name("a pool's name", name, err) != DW_OK)
        dw_faults_add_error(faults, err, 0, 0);
    dw_read_fields(DW_ROOT(faults), settings, pool_fields, &draft);
    if (faults->count == since)
        resolve(DW_ROOT(faults), &draft, &draft.pool, cpus);
    DW_TRY(dw_faults_status(faults, since, err));
    draft.pool.name = (char *)name;
    *pool = dw_pool_in_state(&draft.pool, DW_POOL_OPEN);
    return DW_OK;
}

dw_status dw_parse_pool(const char *name, dw_json_span body, int cpus, dw_pool **pool,
                        dw_faults *faults, dw_error *err)
{
    json_auto_t *settings = NULL;
    DW_TRY(dw_json_parse(body, NULL, &settings, faults, err));
    return dw_pool_from_tree(name, settings, cpus, pool, faults, err);
}

static bool changes_kind(const dw_pool *old, const json_t *patch)
{
    const char *word = json_string_value(json_object_get(patch, "kind"));
    for (size_t i = 0; word && kind_words[i]; i++)
        if (g_ascii_strcasecmp(word, kind_words[i]) == 0)
            return kinds[i] != old->kind;
    return false;
}

/* Drops the stored sizes that the patch overrules. */
static void make_way(json_t *settings, const dw_pool *old, const json_t *patch)
{
    bool is_new_kind = changes_kind(old, patch);
    if (is_new_kind)
        json_object_del(settings, "keep_alive");
    if (is_new_kind || dw_states(patch, "size")) {
        json_object_del(settings, "size");
        json_object_del(settings, "core");
        json_object_del(settings, "max");
    } else if (dw_states(settings, "size") &&
               (dw_states(patch, "core") || dw_states(patch, "max"))) {
        json_int_t core = json_integer_value(json_object_get(patch, "core"));
        json_int_t max = json_integer_value(json_object_get(patch, "max"));
        json_object_del(settings, "size");
        json_object_set_new(settings, "core",
                            json_integer(max > 0 ? MIN(old->core, max) : old->core));
        json_object_set_new(settings, "max", json_integer(CLAMP(core, old->max, THREADS_MAX)));
    }
}

dw_status dw_parse_pool_patch(const dw_pool *old, dw_json_span patch, int cpus, dw_pool **pool,
                              dw_faults *faults, dw_error *err)
{
    json_auto_t *changes = NULL;
    DW_TRY(dw_json_parse(patch, NULL, &changes, faults, err));
    json_auto_t *settings = json_deep_copy(old->document);
    make_way(settings, old, changes);
    json_object_update_recursive(settings, changes);
    /* A patch that is no object replaces the whole, and is refused as such. */
    json_t *merged = json_is_object(changes) ? settings : changes;
    DW_TRY(dw_pool_from_tree(old->name, merged, cpus, pool, faults, err));
    (*pool)->state = old->state;
    return DW_OK;
}

dw_status dw_parse_key_limits(dw_json_span body, dw_key_limits *limits, dw_faults *faults,
                              dw_error *err)
{
    json_auto_t *tree = NULL;
    *limits = (dw_key_limits){ 0 };
    return dw_read_body(body, override_fields, limits, &tree, faults, err);
}
