#include "scheduler/engine/api/follows.h"

#include "scheduler/base/numbers.h"
#include "scheduler/engine/calls/access.h"
#include "scheduler/engine/work/followers.h"
#include "scheduler/engine/work/outcomes.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/story.h"
#include "scheduler/model/words.h"
#include "scheduler/time/instant.h"

#define TOLD_CHAIN_MAX 5

static bool is_visible(const dw_api *api, const dw_job *job)
{
    return dw_job_visibility(api->actor->grant, job) == DW_VISIBLE && !job->is_alert;
}

/* -1 unless the job follows one of that name. */
static int place_of(const dw_job *job, const dw_leaders *leaders, const char *name)
{
    for (int i = 0; i < leaders->count; i++) {
        if (g_str_equal(job->spec->follows.names[i], name))
            return i;
    }
    return -1;
}

/* A job that has taken a purged leader's name is followed only if the put can be said to mean it.
 */
static bool may_take_its_place(const dw_job *named, const dw_put_options *options)
{
    return options->set_name ? g_strcmp0(named->set_name, options->set_name) == 0
                             : !options->is_patch && !options->in_bulk;
}

static dw_status check_new_leader(dw_api *api, const dw_job *job, const dw_job *leader,
                                  dw_error *err)
{
    g_autoptr(GArray) followers = dw_followers_of(leader);
    if (followers->len >= DW_FOLLOWERS_MAX)
        return dw_fail_at(err, "/follows", "\"%s\" has %d followers, which is the limit",
                          leader->name, DW_FOLLOWERS_MAX);
    g_autoptr(GPtrArray) downstream = job ? dw_list_downstream(api->round, job) : NULL;
    if (job && (leader == job || g_ptr_array_find(downstream, leader, NULL)))
        return dw_fail_at(err, "/follows", "\"%s\" comes after this job, so that is a cycle",
                          leader->name);
    return DW_OK;
}

/* A one-shot may have ended just before its follower came. */
static bool has_met_already(const dw_job *leader, const dw_follows *follows)
{
    return leader->kind == DW_SCHEDULE_ONCE &&
           ((leader->state == DW_JOB_SUCCEEDED && dw_meets(follows, DW_RUN_SUCCEEDED)) ||
            (leader->state == DW_JOB_FAILED && dw_meets(follows, DW_RUN_FAILED)));
}

dw_status dw_find_leaders(dw_api *api, const dw_job *job, const dw_follows *follows,
                          const dw_put_options *options, dw_leaders *leaders, dw_error *err)
{
    dw_leaders earlier = job ? dw_leaders_of(job) : (dw_leaders){ 0 };
    *leaders = (dw_leaders){ .count = follows->count };
    for (int i = 0; i < follows->count; i++) {
        const char *name = follows->names[i];
        const dw_job *named = dw_txn_job_named(api->round->txn, name);
        int place = job ? place_of(job, &earlier, name) : -1;
        bool is_known = is_visible(api, named);
        /* Another `on` would tell more of a job that the token may not see. */
        bool is_kept = place >= 0 && (is_known || job->spec->follows.on == follows->on);
        if (is_kept &&
            !(is_known && named->id != earlier.ids[place] && may_take_its_place(named, options))) {
            leaders->ids[i] = earlier.ids[place];
            leaders->is_met[i] = earlier.is_met[place] && job->spec->follows.on == follows->on;
            continue;
        }
        if (options->dry_run && options->coming && g_hash_table_contains(options->coming, name))
            continue;
        if (!is_known)
            return dw_fail_at(err, "/follows", "there is no job \"%s\"; make that one first", name);
        DW_TRY(check_new_leader(api, job, named, err));
        leaders->ids[i] = named->id;
        leaders->is_met[i] = has_met_already(named, follows);
    }
    return DW_OK;
}

bool dw_has_leaders(const dw_job *job, const dw_leaders *leaders)
{
    dw_leaders own = dw_leaders_of(job);
    return own.count == leaders->count &&
           memcmp(own.ids, leaders->ids, own.count * sizeof *own.ids) == 0;
}

void dw_join_leaders(dw_api *api, dw_job *job, const dw_leaders *leaders)
{
    dw_set_leaders(job, leaders);
    for (int i = 0; i < leaders->count; i++) {
        dw_job *leader = dw_txn_job(api->round->txn, leaders->ids[i]);
        if (leader) {
            dw_set_follower(leader, job->id, true);
            dw_txn_put_job(api->round->txn, leader);
        }
    }
    dw_note_if_follower_is_due(api->round, job);
}

static const dw_run *last_run_of(dw_api *api, const dw_job *job)
{
    return job->last_run_id ? dw_txn_run(api->round->txn, job->last_run_id) : NULL;
}

/* Says whether it is itself a follower that waits. */
static bool tell_of_leader(dw_api *api, const dw_job *leader, GString *out)
{
    const dw_run *last = last_run_of(api, leader);
    int64_t next_ms = dw_job_next_run_at_ms(leader);
    if (last && dw_run_is_open(last)) {
        g_string_append_printf(out, ", whose run is %s.", dw_run_state_words[last->state]);
        return false;
    }
    if (leader->state == DW_JOB_PAUSED)
        g_string_append(out, ", which is paused.");
    else if (!dw_job_is_live(leader))
        g_string_append_printf(out, ", which has ended as %s.", dw_job_state_words[leader->state]);
    else if (next_ms != DW_NEVER_MS)
        g_string_append_printf(out, ", which is next due at %s.", dw_instant_format(next_ms).text);
    else
        g_string_append(out, leader->leaders ? "." : ", which has no due time.");
    if (last && (last->state == DW_RUN_FAILED || last->state == DW_RUN_SKIPPED)) {
        g_autofree char *why =
            (last->state == DW_RUN_FAILED ? dw_tell_failure : dw_tell_skip)(last);
        g_string_append_printf(out, " Its last run %s: %s.",
                               last->state == DW_RUN_FAILED ? "failed" : "was skipped", why);
    }
    return leader->leaders && leader->state == DW_JOB_ACTIVE;
}

char *dw_why_follower_waits(dw_api *api, const dw_job *job)
{
    static const char *const verbs[] = { "succeed", "fail", "finish" };
    GString *out = g_string_new(NULL);
    for (int told = 0; job && told < TOLD_CHAIN_MAX; told++) {
        dw_leaders leaders = dw_leaders_of(job);
        const bool *unmet = memchr(leaders.is_met, false, leaders.count);
        if (!unmet)
            break;
        const dw_follows *follows = &job->spec->follows;
        const dw_job *leader = dw_txn_job(api->round->txn, leaders.ids[unmet - leaders.is_met]);
        g_string_append_printf(out, "%s is waiting for a run to %s in the job \"%s\"",
                               told ? " That one" : "It", verbs[follows->on],
                               follows->names[unmet - leaders.is_met]);
        if (!is_visible(api, leader)) {
            g_string_append(out, ", which has been purged, or is hidden from this token. To follow "
                                 "a new job of that id, PUT the follower again.");
            break;
        }
        job = tell_of_leader(api, leader, out) ? leader : NULL;
    }
    return g_string_free(out, false);
}

static void write_neighbour(dw_api *api, const char *name, const dw_job *job, GString *out)
{
    const dw_run *last = job ? last_run_of(api, job) : NULL;
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", name);
    dw_json_string(out, "state", job ? dw_job_state_words[job->state] : NULL);
    dw_json_string(out, "last_run_state", last ? dw_run_state_words[last->state] : NULL);
}

void dw_write_neighbours(dw_api *api, const dw_job *job, GString *out)
{
    dw_json_open_object(out, NULL);
    dw_json_open_array(out, "follows");
    dw_leaders leaders = dw_leaders_of(job);
    for (int i = 0; i < leaders.count; i++) {
        const dw_job *leader = dw_txn_job(api->round->txn, leaders.ids[i]);
        write_neighbour(api, job->spec->follows.names[i], is_visible(api, leader) ? leader : NULL,
                        out);
        dw_json_bool(out, "met", leaders.is_met[i]);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
    dw_json_open_array(out, "followers");
    g_autoptr(GPtrArray) followers = dw_list_followers(api->round, job);
    for (unsigned i = 0; i < followers->len; i++) {
        const dw_job *follower = followers->pdata[i];
        if (!is_visible(api, follower))
            continue;
        write_neighbour(api, follower->name, follower, out);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
    dw_json_bool(out, "has_command_downstream", dw_has_command_downstream(api->round, job));
    dw_json_close_object(out);
}
