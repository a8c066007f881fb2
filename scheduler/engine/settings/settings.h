/* The small things that are stored by name and kept whole in memory: pools, key overrides, alerts
 * with their state, calendars, secrets, tokens' grants, sets' files and entries, agents, sweeps,
 * and the times at which nothing could run. Pools and their keys are kept in the index. */
#pragma once

#include "scheduler/engine/options.h"
#include "scheduler/engine/txn/txn.h"
#include "scheduler/model/agent.h"
#include "scheduler/model/alert.h"
#include "scheduler/model/alert_state.h"
#include "scheduler/model/set.h"
#include "scheduler/model/set_source.h"

/* The kinds of row that other folders look for. */
#define DW_SETTING_POOL "pool"
#define DW_SETTING_KEY "key" /* Named POOL/KEY. */
#define DW_SETTING_OUTAGE "outage"
#define DW_SETTING_NODE "node" /* Kept by cluster/, and passed over here. */

/* Stored: append, never renumber. */
typedef enum {
    DW_OUTAGE_DOWN,
    DW_OUTAGE_CLOCK_JUMP,
    DW_OUTAGE_STORE,
    DW_OUTAGE_RESTORE, /* From a backup until the store was put back from it. */
} dw_outage_cause;

typedef struct {
    int64_t from_ms, to_ms;
    dw_outage_cause cause;
} dw_outage;

/* What is still to be done to a job's runs, when they are too many for one round. */
typedef struct {
    int64_t job_id;
    int64_t stop_through_id; /* Its open runs up to this id are to be stopped; 0 for none. */
    dw_stop stop;
    int64_t hold_through_id; /* The same for giving them this `held`. */
    bool held;
    bool erases; /* All of its records, and then the job. */
} dw_sweep;

static inline bool dw_sweep_is_empty(dw_sweep sweep)
{
    return !sweep.stop_through_id && !sweep.hold_through_id && !sweep.erases;
}

typedef struct dw_settings dw_settings;

dw_settings *dw_settings_new(const dw_engine_options *options, dw_index *index, dw_txn *txn);
void dw_settings_free(dw_settings *settings);

/* Borrowed, and in order of name: dw_alert, dw_secret, dw_grant and dw_set_source. */
const GPtrArray *dw_settings_alerts(const dw_settings *settings);
GTree *dw_settings_secrets(const dw_settings *settings);
GTree *dw_settings_grants(const dw_settings *settings);
GTree *dw_settings_set_sources(const dw_settings *settings);
/* The name of the set that has made each pool, calendar and alert, by dw_set_entry_id(). */
GTree *dw_settings_makers(const dw_settings *settings);
/* dw_agent, by POOL/NAME. What is not stored of one may be changed in place. */
GTree *dw_settings_agents(const dw_settings *settings);
/* NULL if there is none. */
dw_agent *dw_settings_agent(const dw_settings *settings, const char *pool, const char *name);
/* The pool's, by name. The caller frees the array, and borrows the agents. */
GPtrArray *dw_settings_agents_of(const dw_settings *settings, const char *pool);
/* dw_outage, oldest first. */
const GArray *dw_settings_outages(const dw_settings *settings);
/* The one that holds the instant, or NULL. */
const dw_outage *dw_settings_outage_at(const dw_settings *settings, int64_t at_ms);
const dw_calendars *dw_settings_calendars(const dw_settings *settings);

/* NULL if there is none. */
const dw_alert *dw_settings_alert(const dw_settings *settings, const char *name);
/* Of an alert, which need not have one stored. It lasts until the next is saved. */
const dw_alert_state *dw_settings_alert_state(const dw_settings *settings, const char *name);

/* The job's, which is empty if it has none. */
dw_sweep dw_settings_sweep(const dw_settings *settings, int64_t job_id);
/* Of any job; NULL if there is none. */
const dw_sweep *dw_settings_any_sweep(const dw_settings *settings);
/* Whether the items of any erased run are left. */
bool dw_settings_sweep_items(const dw_settings *settings);

/* Whether a token has been made or revoked since dw_settings_publish(). */
bool dw_settings_have_new_grants(const dw_settings *settings);
/* After a commit: lets other threads see the tokens and the calendars. */
void dw_settings_publish(dw_settings *settings);
/* DW_CONFLICT if this server's key does not open a stored secret. */
DW_CHECKED dw_status dw_check_secret_key(const dw_settings *settings, dw_error *err);

/* Applies a stored row to memory. A damaged one is logged and passed over. */
void dw_apply_setting(dw_settings *settings, const dw_setting *setting);
void dw_log_damaged_setting(const dw_setting *setting);

/* Each stores a row and applies it, which frees the object that had the name. NULL erases it. */
void dw_save_pool(dw_settings *settings, const char *name, const dw_pool *pool);
void dw_save_key_limits(dw_settings *settings, const char *pool, const char *key,
                        const dw_key_limits *limits);
void dw_save_alert(dw_settings *settings, const char *name, const char *text);
void dw_save_alert_state(dw_settings *settings, const char *name, const dw_alert_state *state);
void dw_save_calendar(dw_settings *settings, const char *name, const char *text);
void dw_save_secret(dw_settings *settings, const char *name, const dw_secret *secret);
void dw_save_grant(dw_settings *settings, const char *name, const dw_grant *grant);
void dw_save_set_source(dw_settings *settings, const char *name, const dw_set_source *source);
void dw_save_maker(dw_settings *settings, dw_section section, const char *name,
                   const char *set_name);
void dw_save_agent(dw_settings *settings, const char *pool, const char *name,
                   const dw_agent *agent);
/* An empty one erases it. */
void dw_save_sweep(dw_settings *settings, dw_sweep sweep);
/* Only the latest few hundred are kept. */
void dw_save_outage(dw_settings *settings, dw_outage outage);
