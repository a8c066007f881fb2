/* Applies the other nodes' commits to this node's memory. */
#include "scheduler/engine/cluster/private.h"
#include "scheduler/engine/txn/changes.h"
#include "scheduler/engine/work/agents.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/broadcast.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/engine/work/key_holds.h"
#include "scheduler/engine/work/reported_output.h"

#include <inttypes.h>

/* See api/peer_output.c for the question and the answer. */
static void send_output(dw_round *round, const char *name)
{
    const char *rest = name;
    int64_t run_id = dw_broadcast_number(&rest);
    int attempt = (int)dw_broadcast_number(&rest);
    uint64_t offset = (uint64_t)dw_broadcast_number(&rest);
    dw_runner *runner = round->options->runner;
    g_autoptr(GBytes) bytes = runner->read_output(runner, run_id, attempt, &offset);
    if (!bytes)
        return;
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    dw_broadcast(round, DW_BROADCAST_OUTPUT, name, "%" PRIu64 " %s", offset, text);
}

static void hear(dw_cluster *cluster, const dw_setting *broadcast)
{
    dw_round *round = cluster->round;
    const char *name = broadcast->name, *body = broadcast->body;
    switch (dw_broadcast_kind_of(broadcast)) {
    case DW_BROADCAST_REPLY:
        dw_hear_reply(round, body);
        break;
    case DW_BROADCAST_HOLD_LIFTED:
        dw_hear_hold_lifted(round, name, body);
        break;
    case DW_BROADCAST_FOLD:
        dw_hear_fold(round, name, body);
        break;
    case DW_BROADCAST_OUTPUT_WANTED:
        send_output(round, name);
        break;
    case DW_BROADCAST_OUTPUT:
        g_hash_table_replace(cluster->news.outputs, g_strdup(name), g_strdup(body));
        break;
    case DW_BROADCAST_AGENT:
        dw_hear_of_agent(round, name, body);
        break;
    case DW_BROADCAST_REPORTED_OUTPUT:
        dw_hear_reported_output(round, name, body);
        break;
    case DW_BROADCAST_UNKNOWN:
        break;
    }
}

static void apply_head(dw_round *round, const dw_head *head)
{
    if (!head->is_rewinding || head->seen_at_ms < dw_txn_head(round->txn)->seen_at_ms)
        dw_clock_watch_forget_rewind(round->clock_watch);
    dw_txn_adopt_head(round->txn, head);
}

static void apply_jobs(dw_cluster *cluster, const GPtrArray *jobs, bool are_erased)
{
    for (unsigned i = 0; i < jobs->len; i++) {
        const dw_job *job = g_ptr_array_index(jobs, i);
        if (are_erased)
            dw_index_erase_job(cluster->round->index, job->id);
        else
            dw_index_apply_job(cluster->round->index, job);
        g_hash_table_add(cluster->news.job_ids, GSIZE_TO_POINTER(job->id));
    }
}

static void apply_runs(dw_cluster *cluster, const GPtrArray *runs)
{
    for (unsigned i = 0; i < runs->len; i++) {
        const dw_run *run = g_ptr_array_index(runs, i);
        dw_balance_note_row(cluster, run);
        dw_index_apply_run(cluster->round->index, run);
    }
}

static void apply_commit(dw_cluster *cluster, const dw_changes *commit)
{
    dw_round *round = cluster->round;
    apply_head(round, &commit->head);
    dw_txn_forget_changed_rows(round->txn, commit);
    for (unsigned i = 0; i < commit->settings->len; i++) {
        const dw_setting *setting = &g_array_index(commit->settings, dw_setting, i);
        dw_apply_setting(round->settings, setting);
        dw_cluster_apply_setting(cluster, setting);
    }
    for (unsigned i = 0; i < commit->broadcasts->len; i++)
        hear(cluster, &g_array_index(commit->broadcasts, dw_setting, i));
    for (unsigned i = 0; i < commit->tallies->len; i++)
        dw_index_add_tally(round->index, &g_array_index(commit->tallies, dw_tally, i));
    apply_jobs(cluster, commit->erased_jobs, true);
    apply_jobs(cluster, commit->new_jobs, false);
    apply_jobs(cluster, commit->changed_jobs, false);
    apply_runs(cluster, commit->changed_runs);
    apply_runs(cluster, commit->new_runs);
    for (unsigned i = 0; i < commit->erased_run_ids->len; i++)
        dw_index_erase_run(round->index, dw_ids_at(commit->erased_run_ids, i));
    dw_workers_interrupt_stopped(round->workers, commit);
    cluster->news.had_work |=
        commit->new_jobs->len + commit->new_runs->len + commit->changed_runs->len > 0;
    if (round->options->observe_peer)
        round->options->observe_peer(commit, round->options->observe_context);
}

dw_status dw_read_news(dw_cluster *cluster, dw_error *err)
{
    dw_round *round = cluster->round;
    dw_store *store = round->options->store;
    while (dw_store_has_news(store)) {
        g_auto(dw_changes) commit;
        dw_changes_init(&commit);
        DW_TRY(dw_store_read_news(store, &commit, err));
        /* Each commit is applied as of its own time, so that rates count as they did for it. */
        int64_t now_ms = round->now_ms;
        round->now_ms = MIN(commit.head.seen_at_ms, now_ms);
        dw_index_advance(round->index, round->now_ms);
        apply_commit(cluster, &commit);
        round->now_ms = now_ms;
    }
    return DW_OK;
}

void dw_forget_news(dw_cluster *cluster)
{
    cluster->news.had_work = false;
    g_hash_table_remove_all(cluster->news.job_ids);
    g_hash_table_remove_all(cluster->news.outputs);
}

bool dw_news_had_work(const dw_cluster *cluster)
{
    return cluster->news.had_work;
}

bool dw_news_had_job(const dw_cluster *cluster, int64_t job_id)
{
    return g_hash_table_contains(cluster->news.job_ids, GSIZE_TO_POINTER(job_id));
}

void dw_news_visit_job_ids(const dw_cluster *cluster, void (*visit)(int64_t id, void *context),
                           void *context)
{
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, cluster->news.job_ids);
    for (void *id = NULL; g_hash_table_iter_next(&ids, &id, NULL);)
        visit((int64_t)GPOINTER_TO_SIZE(id), context);
}

const char *dw_news_output(const dw_cluster *cluster, const char *name)
{
    return g_hash_table_lookup(cluster->news.outputs, name);
}
