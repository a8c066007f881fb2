/* Each stored id is followed by a space, and a leader that is met has a minus sign. */
#include "scheduler/model/follows.h"
#include "scheduler/time/describe.h"

#include <inttypes.h>

const char *const dw_follow_on_words[] = { "succeeded", "failed", "finished", NULL };

static GArray *read_ids(const char *text)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    char *rest = (char *)text;
    for (int64_t id; rest && (id = g_ascii_strtoll(rest, &rest, 10));)
        g_array_append_val(ids, id);
    return ids;
}

static void replace(char **text, GString *with)
{
    g_free(*text);
    *text = g_string_free(with, with->len == 0);
}

dw_leaders dw_leaders_of(const dw_job *job)
{
    g_autoptr(GArray) ids = read_ids(job->leaders);
    dw_leaders leaders = { .count = MIN((int)ids->len, job->spec->follows.count) };
    for (int i = 0; i < leaders.count; i++) {
        leaders.ids[i] = ABS(g_array_index(ids, int64_t, i));
        leaders.is_met[i] = g_array_index(ids, int64_t, i) < 0;
    }
    return leaders;
}

void dw_set_leaders(dw_job *job, const dw_leaders *leaders)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < leaders->count; i++)
        g_string_append_printf(text, "%s%" PRId64 " ", leaders->is_met[i] ? "-" : "",
                               leaders->ids[i]);
    replace(&job->leaders, text);
}

bool dw_are_all_met(const dw_leaders *leaders)
{
    return leaders->count > 0 && !memchr(leaders->is_met, false, leaders->count);
}

void dw_reset_leaders(dw_job *job)
{
    if (!job->leaders)
        return;
    dw_leaders leaders = dw_leaders_of(job);
    memset(leaders.is_met, false, sizeof leaders.is_met);
    dw_set_leaders(job, &leaders);
}

bool dw_meets(const dw_follows *follows, dw_run_state ending)
{
    return (ending == DW_RUN_SUCCEEDED && follows->on != DW_ON_FAILED) ||
           (ending == DW_RUN_FAILED && follows->on != DW_ON_SUCCEEDED);
}

GArray *dw_followers_of(const dw_job *job)
{
    return read_ids(job->followers);
}

void dw_set_follower(dw_job *job, int64_t follower_id, bool follows)
{
    g_autoptr(GArray) ids = dw_followers_of(job);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < ids->len; i++) {
        if (g_array_index(ids, int64_t, i) != follower_id)
            g_string_append_printf(text, "%" PRId64 " ", g_array_index(ids, int64_t, i));
    }
    if (follows)
        g_string_append_printf(text, "%" PRId64 " ", follower_id);
    replace(&job->followers, text);
}

char *dw_describe_timing(const dw_spec *spec, const dw_schedule *schedule)
{
    const dw_follows *follows = &spec->follows;
    if (follows->count == 0)
        return dw_schedule_describe(schedule);
    GString *text = g_string_new("After ");
    for (int i = 0; i < follows->count; i++) {
        const char *joint = i == follows->count - 1 ? " and " : ", ";
        g_string_append_printf(text, "%s%s", i ? joint : "", follows->names[i]);
    }
    g_string_append_printf(text, " %s %s", follows->count > 1 ? "have" : "has",
                           dw_follow_on_words[follows->on]);
    return g_string_free(text, false);
}
