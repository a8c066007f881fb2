#include "scheduler/engine/settings/settings.h"

#include "scheduler/base/log.h"

#include <inttypes.h>
#include <string.h>

#define OUTAGES_MAX 500

struct dw_settings {
    const dw_engine_options *options;
    dw_index *index;
    dw_txn *txn;
    GPtrArray *alerts;
    GHashTable *alert_states;
    dw_calendars *calendars;
    GTree *secrets, *grants, *set_sources, *makers, *agents;
    GArray *outages;
    GTree *sweeps; /* By job id. */
    bool is_keyring_stale, has_new_calendars;
};

static int compare_names(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return g_strcmp0(a, b);
}

static int compare_ids(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return dw_compare_int64(a, b);
}

/* Each value holds its own key. */
static GTree *new_tree_by_name(GDestroyNotify free_value)
{
    return g_tree_new_full(compare_names, NULL, NULL, free_value);
}

dw_settings *dw_settings_new(const dw_engine_options *options, dw_index *index, dw_txn *txn)
{
    dw_settings settings = {
        .options = options,
        .index = index,
        .txn = txn,
        .alerts = g_ptr_array_new_with_free_func((GDestroyNotify)dw_alert_free),
        .secrets = new_tree_by_name((GDestroyNotify)dw_secret_free),
        .grants = new_tree_by_name((GDestroyNotify)dw_grant_unref),
        .set_sources = new_tree_by_name((GDestroyNotify)dw_set_source_free),
        .makers = g_tree_new_full(compare_names, NULL, g_free, g_free),
        .agents = g_tree_new_full(compare_names, NULL, g_free, g_free),
        .outages = g_array_new(false, false, sizeof(dw_outage)),
        .sweeps = g_tree_new_full(compare_ids, NULL, NULL, g_free),
        .alert_states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .is_keyring_stale = true,
        .has_new_calendars = true,
    };
    return g_memdup2(&settings, sizeof settings);
}

void dw_settings_free(dw_settings *settings)
{
    g_ptr_array_unref(settings->alerts);
    g_hash_table_unref(settings->alert_states);
    dw_calendars_unref(settings->calendars);
    g_tree_destroy(settings->secrets);
    g_tree_destroy(settings->grants);
    g_tree_destroy(settings->set_sources);
    g_tree_destroy(settings->agents);
    g_tree_destroy(settings->makers);
    g_array_unref(settings->outages);
    g_tree_destroy(settings->sweeps);
    g_free(settings);
}

const GPtrArray *dw_settings_alerts(const dw_settings *settings)
{
    return settings->alerts;
}

GTree *dw_settings_secrets(const dw_settings *settings)
{
    return settings->secrets;
}

GTree *dw_settings_grants(const dw_settings *settings)
{
    return settings->grants;
}

GTree *dw_settings_set_sources(const dw_settings *settings)
{
    return settings->set_sources;
}

GTree *dw_settings_makers(const dw_settings *settings)
{
    return settings->makers;
}

GTree *dw_settings_agents(const dw_settings *settings)
{
    return settings->agents;
}

dw_agent *dw_settings_agent(const dw_settings *settings, const char *pool, const char *name)
{
    g_autofree char *key = g_strconcat(pool, "/", name, NULL);
    return g_tree_lookup(settings->agents, key);
}

GPtrArray *dw_settings_agents_of(const dw_settings *settings, const char *pool)
{
    GPtrArray *agents = g_ptr_array_new();
    g_autofree char *start = g_strconcat(pool, "/", NULL);
    for (GTreeNode *node = g_tree_lower_bound(settings->agents, start);
         node && g_str_has_prefix(g_tree_node_key(node), start); node = g_tree_node_next(node))
        g_ptr_array_add(agents, g_tree_node_value(node));
    return agents;
}

const GArray *dw_settings_outages(const dw_settings *settings)
{
    return settings->outages;
}

const dw_outage *dw_settings_outage_at(const dw_settings *settings, int64_t at_ms)
{
    for (unsigned i = settings->outages->len; i-- > 0;) {
        const dw_outage *outage = &g_array_index(settings->outages, dw_outage, i);
        if (outage->from_ms <= at_ms && at_ms < outage->to_ms)
            return outage;
    }
    return NULL;
}

const dw_calendars *dw_settings_calendars(const dw_settings *settings)
{
    return settings->calendars;
}

const dw_alert *dw_settings_alert(const dw_settings *settings, const char *name)
{
    for (unsigned i = 0; i < settings->alerts->len; i++) {
        const dw_alert *alert = g_ptr_array_index(settings->alerts, i);
        if (g_str_equal(alert->name, name))
            return alert;
    }
    return NULL;
}

const dw_alert_state *dw_settings_alert_state(const dw_settings *settings, const char *name)
{
    static const dw_alert_state none = { 0 };
    return g_hash_table_lookup(settings->alert_states, name) ?: &none;
}

dw_sweep dw_settings_sweep(const dw_settings *settings, int64_t job_id)
{
    const dw_sweep *sweep = g_tree_lookup(settings->sweeps, &job_id);
    return sweep ? *sweep : (dw_sweep){ .job_id = job_id };
}

bool dw_settings_sweep_items(const dw_settings *settings)
{
    GTreeNode *first = g_tree_node_first(settings->sweeps);
    return first && ((const dw_sweep *)g_tree_node_value(first))->job_id < 0;
}

const dw_sweep *dw_settings_any_sweep(const dw_settings *settings)
{
    /* Those of jobs go before those of items. */
    GTreeNode *last = g_tree_node_last(settings->sweeps);
    return last ? g_tree_node_value(last) : NULL;
}

bool dw_settings_have_new_grants(const dw_settings *settings)
{
    return settings->is_keyring_stale;
}

void dw_settings_publish(dw_settings *settings)
{
    if (settings->is_keyring_stale && settings->options->keyring)
        dw_keyring_fill(settings->options->keyring, settings->grants);
    if (settings->has_new_calendars && settings->options->calendars)
        dw_current_calendars_set(settings->options->calendars, settings->calendars);
    settings->is_keyring_stale = settings->has_new_calendars = false;
}

dw_status dw_check_secret_key(const dw_settings *settings, dw_error *err)
{
    for (GTreeNode *node = g_tree_node_first(settings->secrets); node;
         node = g_tree_node_next(node)) {
        const dw_secret *secret = g_tree_node_value(node);
        if (!secret->value)
            return dw_refuse(err, DW_CONFLICT, DW_WRONG_SECRET_KEY,
                             "this server's secret key does not open the stored secret \"%s\"; "
                             "give --secret-key-file the key that it was stored with",
                             secret->name);
    }
    return DW_OK;
}

static bool apply_pool(dw_settings *settings, const char *name, const char *body)
{
    g_autoptr(dw_pool) pool = body ? dw_pool_load(name, body, settings->options->cpus) : NULL;
    if (body && !pool)
        return false;
    dw_index_apply_pool(settings->index, name, pool);
    return true;
}

/* The name is POOL/KEY; a pool's name holds no slash. */
static bool apply_key(dw_settings *settings, const char *name, const char *body)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 2);
    dw_key_limits limits = { 0 };
    if (g_strv_length(parts) != 2 || (body && !dw_key_limits_load(body, &limits)))
        return false;
    dw_pool_entry *pool = dw_index_pool(settings->index, parts[0]);
    dw_pool_entry_override(pool, parts[1], body ? &limits : NULL);
    return true;
}

static int compare_alerts(const void *a, const void *b)
{
    return strcmp((*(const dw_alert *const *)a)->name, (*(const dw_alert *const *)b)->name);
}

static GArray *list_delays(const GPtrArray *alerts, dw_delay_kind kind)
{
    GArray *after_ms = dw_ids_new();
    for (unsigned i = 0; i < alerts->len; i++) {
        const dw_alert *alert = g_ptr_array_index(alerts, i);
        if (alert->events & 1U << dw_delay_events[kind])
            g_array_append_val(after_ms, alert->after_ms[kind]);
    }
    g_array_sort(after_ms, dw_compare_int64);
    return after_ms;
}

static bool apply_alert(dw_settings *settings, const char *name, const char *body)
{
    dw_alert *alert = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    if (body &&
        dw_parse_alert(name, dw_json_body(body, strlen(body)), &alert, &faults, &err) != DW_OK)
        return false;
    g_ptr_array_remove(settings->alerts, (dw_alert *)dw_settings_alert(settings, name));
    if (alert)
        g_ptr_array_add(settings->alerts, alert);
    g_ptr_array_sort(settings->alerts, compare_alerts);
    for (dw_delay_kind kind = 0; kind < DW_NO_DELAY; kind++)
        dw_index_watch_delays(settings->index, kind, list_delays(settings->alerts, kind));
    return true;
}

static bool apply_alert_state(dw_settings *settings, const char *name, const char *body)
{
    dw_alert_state state;
    g_hash_table_remove(settings->alert_states, name);
    if (!body || !dw_alert_state_load(body, &state))
        return !body;
    g_hash_table_insert(settings->alert_states, g_strdup(name), g_memdup2(&state, sizeof state));
    return true;
}

static bool apply_calendar(dw_settings *settings, const char *name, const char *body)
{
    g_autoptr(dw_calendar) calendar = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    if (body && (!dw_calendars_have_room_for(settings->calendars, name) ||
                 dw_parse_calendar(name, dw_json_body(body, strlen(body)), NULL, &calendar, &faults,
                                   &err) != DW_OK))
        return false;
    g_autoptr(dw_calendars) earlier = settings->calendars;
    settings->calendars = dw_calendars_with(earlier, name, calendar);
    settings->has_new_calendars = true;
    dw_txn_use_calendars(settings->txn, settings->calendars);
    return true;
}

static bool apply_secret(dw_settings *settings, const char *name, const char *body)
{
    dw_secret *secret = body ? dw_secret_open(name, body, &settings->options->secret_key) : NULL;
    g_tree_remove(settings->secrets, name);
    if (secret)
        g_tree_insert(settings->secrets, secret->name, secret);
    dw_index_retry_secrets(settings->index);
    return secret || !body;
}

static bool apply_grant(dw_settings *settings, const char *name, const char *body)
{
    g_autoptr(dw_grant) grant = body ? dw_grant_load(body) : NULL;
    g_tree_remove(settings->grants, name);
    settings->is_keyring_stale = true;
    if (!grant || !g_str_equal(grant->name, name))
        return !body;
    g_tree_insert(settings->grants, grant->name, dw_grant_ref(grant));
    return true;
}

/* The name is its start, and the body its end and its cause. */
static bool apply_outage(dw_settings *settings, const char *name, const char *body)
{
    dw_outage outage = { .from_ms = g_ascii_strtoll(name, NULL, 10) };
    for (unsigned i = settings->outages->len; i-- > 0;) {
        if (g_array_index(settings->outages, dw_outage, i).from_ms == outage.from_ms)
            g_array_remove_index(settings->outages, i);
    }
    if (!body)
        return true;
    char *cause = NULL;
    outage.to_ms = g_ascii_strtoll(body, &cause, 10);
    outage.cause = (dw_outage_cause)g_ascii_strtoull(cause, NULL, 10);
    if (outage.cause > DW_OUTAGE_RESTORE)
        return false;
    g_array_append_val(settings->outages, outage);
    g_array_sort(settings->outages, dw_compare_int64);
    return true;
}

static bool apply_set_source(dw_settings *settings, const char *name, const char *body)
{
    dw_set_source *source = body ? dw_set_source_load(name, body) : NULL;
    g_tree_remove(settings->set_sources, name);
    if (source)
        g_tree_insert(settings->set_sources, source->name, source);
    return source || !body;
}

static bool apply_maker(dw_settings *settings, const char *name, const char *body)
{
    if (body)
        g_tree_replace(settings->makers, g_strdup(name), g_strdup(body));
    else
        g_tree_remove(settings->makers, name);
    return true;
}

static bool apply_agent(dw_settings *settings, const char *name, const char *body)
{
    dw_agent agent;
    g_tree_remove(settings->agents, name);
    if (!body || !dw_agent_load(name, body, &agent))
        return !body;
    g_tree_insert(settings->agents, g_strdup(name), g_memdup2(&agent, sizeof agent));
    /* Its poll may be waiting, on any node. */
    dw_index_find_pool(settings->index, agent.pool);
    return true;
}

/* The name is the job's id, and the body the other members in their order. */
static bool apply_sweep(dw_settings *settings, const char *name, const char *body)
{
    dw_sweep sweep = { .job_id = g_ascii_strtoll(name, NULL, 10) };
    g_tree_remove(settings->sweeps, &sweep.job_id);
    if (!body)
        return true;
    char *rest = NULL;
    sweep.stop_through_id = g_ascii_strtoll(body, &rest, 10);
    sweep.stop = (dw_stop)g_ascii_strtoll(rest, &rest, 10);
    sweep.hold_through_id = g_ascii_strtoll(rest, &rest, 10);
    sweep.held = g_ascii_strtoll(rest, &rest, 10);
    sweep.erases = g_ascii_strtoll(rest, &rest, 10);
    dw_sweep *own = g_memdup2(&sweep, sizeof sweep);
    g_tree_insert(settings->sweeps, &own->job_id, own);
    return true;
}

static const struct {
    const char *kind;
    bool (*apply)(dw_settings *settings, const char *name, const char *body);
} kinds[] = {
    { DW_SETTING_POOL, apply_pool },
    { DW_SETTING_KEY, apply_key },
    { DW_SETTING_OUTAGE, apply_outage },
    { "alert", apply_alert },
    { "secret", apply_secret },
    { "token", apply_grant },
    { "set_source", apply_set_source },
    { "sweep", apply_sweep },
    { "alert_state", apply_alert_state },
    { "calendar", apply_calendar },
    { "agent", apply_agent },
    { "maker", apply_maker },
};

void dw_apply_setting(dw_settings *settings, const dw_setting *setting)
{
    if (g_str_equal(setting->kind, DW_SETTING_NODE))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].kind, setting->kind) == 0 &&
            kinds[i].apply(settings, setting->name, setting->body))
            return;
    }
    dw_log_damaged_setting(setting);
}

void dw_log_damaged_setting(const dw_setting *setting)
{
    dw_log(DW_LOG_ERROR, "the stored %s \"%s\" cannot be read, and is passed over", setting->kind,
           setting->name);
}

static void save(dw_settings *settings, const char *kind, const char *name, const char *body)
{
    /* The name may belong to the object that this replaces. */
    g_autofree char *own_name = g_strdup(name);
    dw_txn_put_setting(settings->txn, kind, own_name, body);
    dw_apply_setting(settings, &(dw_setting){ kind, own_name, (char *)body });
}

void dw_save_pool(dw_settings *settings, const char *name, const dw_pool *pool)
{
    g_autofree char *body = pool ? dw_pool_save(pool) : NULL;
    save(settings, DW_SETTING_POOL, name, body);
}

void dw_save_key_limits(dw_settings *settings, const char *pool, const char *key,
                        const dw_key_limits *limits)
{
    g_autofree char *name = g_strconcat(pool, "/", key, NULL);
    g_autofree char *body = limits ? dw_key_limits_save(limits) : NULL;
    save(settings, DW_SETTING_KEY, name, body);
}

void dw_save_alert(dw_settings *settings, const char *name, const char *text)
{
    save(settings, "alert", name, text);
}

void dw_save_alert_state(dw_settings *settings, const char *name, const dw_alert_state *state)
{
    g_autofree char *body = state ? dw_alert_state_save(state) : NULL;
    save(settings, "alert_state", name, body);
}

void dw_save_calendar(dw_settings *settings, const char *name, const char *text)
{
    save(settings, "calendar", name, text);
}

void dw_save_secret(dw_settings *settings, const char *name, const dw_secret *secret)
{
    g_autofree char *body = secret ? dw_secret_seal(secret, &settings->options->secret_key) : NULL;
    save(settings, "secret", name, body);
}

void dw_save_grant(dw_settings *settings, const char *name, const dw_grant *grant)
{
    g_autofree char *body = grant ? dw_grant_save(grant) : NULL;
    save(settings, "token", name, body);
}

void dw_save_set_source(dw_settings *settings, const char *name, const dw_set_source *source)
{
    g_autofree char *body = source ? dw_set_source_save(source) : NULL;
    save(settings, "set_source", name, body);
}

void dw_save_maker(dw_settings *settings, dw_section section, const char *name,
                   const char *set_name)
{
    g_autofree char *id = dw_set_entry_id(section, name);
    if (set_name || g_tree_lookup(settings->makers, id))
        save(settings, "maker", id, set_name);
}

void dw_save_agent(dw_settings *settings, const char *pool, const char *name, const dw_agent *agent)
{
    g_autofree char *key = g_strconcat(pool, "/", name, NULL);
    g_autofree char *body = agent ? dw_agent_save(agent) : NULL;
    save(settings, "agent", key, body);
}

void dw_save_sweep(dw_settings *settings, dw_sweep sweep)
{
    bool is_empty = dw_sweep_is_empty(sweep);
    if (is_empty && !g_tree_lookup(settings->sweeps, &sweep.job_id))
        return;
    g_autofree char *name = g_strdup_printf("%" PRId64, sweep.job_id);
    g_autofree char *body =
        g_strdup_printf("%" PRId64 " %d %" PRId64 " %d %d", sweep.stop_through_id, sweep.stop,
                        sweep.hold_through_id, sweep.held, sweep.erases);
    save(settings, "sweep", name, is_empty ? NULL : body);
}

void dw_save_outage(dw_settings *settings, dw_outage outage)
{
    if (settings->outages->len >= OUTAGES_MAX) {
        int64_t oldest_ms = g_array_index(settings->outages, dw_outage, 0).from_ms;
        g_autofree char *oldest = g_strdup_printf("%" PRId64, oldest_ms);
        save(settings, DW_SETTING_OUTAGE, oldest, NULL);
    }
    g_autofree char *name = g_strdup_printf("%" PRId64, outage.from_ms);
    g_autofree char *body = g_strdup_printf("%" PRId64 " %d", outage.to_ms, outage.cause);
    save(settings, DW_SETTING_OUTAGE, name, body);
}
