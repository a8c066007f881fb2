/* All that memory has of the store, and so all that a reload drops. */
#include "scheduler/engine/core/private.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/item_lists.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/engine/work/pool_shutdown.h"

void dw_unload(dw_round *round)
{

    g_clear_pointer(&round->pool_shutdowns, dw_pool_shutdowns_free);
    g_clear_pointer(&round->item_lists, dw_item_lists_free);
    g_clear_pointer(&round->folds, dw_folds_free);
    g_clear_pointer(&round->outcomes, dw_outcomes_free);
    g_clear_pointer(&round->settings, dw_settings_free);
    g_clear_pointer(&round->txn, dw_txn_free);
    g_clear_pointer(&round->index, dw_index_free);
}

static void start_empty(dw_round *round)
{
    const dw_engine_options *options = round->options;
    /* If the load fails, the next probe of the store writes this head. */
    dw_head head = round->txn ? *dw_txn_head(round->txn) : (dw_head){ 0 };
    dw_unload(round);
    round->index = dw_index_new(round->now_ms, options->cpus, options->allow_commands);
    round->txn = dw_txn_new(options->store, round->index, &head);
    round->settings = dw_settings_new(options, round->index, round->txn);
    round->outcomes = dw_outcomes_new();
    round->item_lists = dw_item_lists_new();
    round->folds = dw_folds_new();
    round->pool_shutdowns = dw_pool_shutdowns_new();
}

typedef struct {
    dw_round *round;
    dw_cluster *cluster;
} loading;

static void load_setting(const dw_setting *setting, void *context)
{
    const loading *it = context;
    dw_apply_setting(it->round->settings, setting);
    if (it->cluster)
        dw_cluster_apply_setting(it->cluster, setting);
}

static void load_tally(const dw_tally *tally, void *context)
{
    dw_index_add_tally(((loading *)context)->round->index, tally);
}

static void load_last_start(const dw_last_start *start, void *context)
{
    dw_index_apply_last_start(((loading *)context)->round->index, start);
}

static void load_job(const dw_job *job, void *context)
{
    dw_index_apply_job(((loading *)context)->round->index, job);
}

static void load_run(const dw_run *run, void *context)
{
    dw_index_apply_run(((loading *)context)->round->index, run);
}

dw_status dw_load(dw_round *round, dw_cluster *cluster, dw_error *err)
{
    round->store = DW_STORE_MUST_RELOAD;
    if (cluster)
        DW_TRY(dw_prepare_to_load(cluster, err));
    start_empty(round);
    dw_clock_watch_forget_rewind(round->clock_watch);
    if (cluster)
        dw_cluster_forget_nodes(cluster);

    loading it = { round, cluster };
    dw_loader loader = { load_setting, load_tally, load_last_start, load_job, load_run, &it };
    dw_head head = { 0 };
    DW_TRY(dw_store_load(round->options->store, &loader, &head, err));
    dw_txn_adopt_head(round->txn, &head);
    round->store = DW_STORE_AWAY;
    return cluster ? dw_read_old_news(cluster, err) : DW_OK;
}
