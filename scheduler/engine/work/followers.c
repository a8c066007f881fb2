#include "scheduler/engine/work/followers.h"

#include "scheduler/base/numbers.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/model/follows.h"

GPtrArray *dw_list_followers(dw_round *round, const dw_job *job)
{
    g_autoptr(GArray) ids = dw_followers_of(job);
    for (unsigned i = 0; i < ids->len; i++)
        dw_prefetch(round->txn, dw_row_of(DW_ROW_JOB, dw_ids_at(ids, i)));
    GPtrArray *followers = g_ptr_array_new();
    for (unsigned i = 0; i < ids->len; i++) {
        dw_job *follower = dw_txn_job(round->txn, dw_ids_at(ids, i));
        if (follower)
            g_ptr_array_add(followers, follower);
    }
    return followers;
}

void dw_tell_followers(dw_round *round, const dw_job *job, const dw_run *run)
{
    g_autoptr(GPtrArray) followers = job->followers ? dw_list_followers(round, job) : NULL;
    for (unsigned i = 0; followers && i < followers->len; i++) {
        dw_job *follower = followers->pdata[i];
        if (!dw_job_is_live(follower) || !dw_meets(&follower->spec->follows, run->state))
            continue;
        dw_leaders leaders = dw_leaders_of(follower);
        for (int k = 0; k < leaders.count; k++)
            leaders.is_met[k] |= leaders.ids[k] == job->id;
        dw_set_leaders(follower, &leaders);
        dw_txn_put_job(round->txn, follower);
        dw_note_if_follower_is_due(round, follower);
    }
}

void dw_leave_leaders(dw_round *round, dw_job *job)
{
    if (!job->leaders)
        return;
    dw_leaders leaders = dw_leaders_of(job);
    for (int i = 0; i < leaders.count; i++) {
        dw_job *leader = dw_txn_job(round->txn, leaders.ids[i]);
        if (leader) {
            dw_set_follower(leader, job->id, false);
            dw_txn_put_job(round->txn, leader);
        }
    }
    g_clear_pointer(&job->leaders, g_free);
}

GPtrArray *dw_list_downstream(dw_round *round, const dw_job *job)
{
    GPtrArray *all = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned done = 0; job; job = done < all->len ? all->pdata[done++] : NULL) {
        g_autoptr(GPtrArray) followers = dw_list_followers(round, job);
        for (unsigned i = 0; i < followers->len; i++) {
            if (g_hash_table_add(seen, followers->pdata[i]))
                g_ptr_array_add(all, followers->pdata[i]);
        }
    }
    return all;
}

bool dw_has_command_downstream(dw_round *round, const dw_job *job)
{
    g_autoptr(GPtrArray) all = job->followers ? dw_list_downstream(round, job) : NULL;
    for (unsigned i = 0; all && i < all->len; i++) {
        const dw_job *each = all->pdata[i];
        if (each->spec->has_command && dw_job_is_live(each))
            return true;
    }
    return false;
}

bool dw_has_live_follower(dw_round *round, const dw_job *job)
{
    g_autoptr(GPtrArray) followers = job->followers ? dw_list_followers(round, job) : NULL;
    for (unsigned i = 0; followers && i < followers->len; i++) {
        if (dw_job_is_live(followers->pdata[i]))
            return true;
    }
    return false;
}
