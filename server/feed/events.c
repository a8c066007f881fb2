#include "server/feed/events.h"

#include "scheduler/engine/api/commits.h"
#include "scheduler/model/view/view.h"
#include "scheduler/model/words.h"

#include <pthread.h>
#include <stdatomic.h>

/* How many may wait for the HTTP thread, and how far a reader may be behind. */
#define EVENTS_MAX 8192
#define READ_SIZE (64 * DW_KIB)
#define RESYNC "event: resync\ndata: {}\n\n"

typedef enum {
    JOB_CHANGED,
    JOB_ERASED,
    RUN_CHANGED,
    POOL_CHANGED,
} event_kind;

static const char *const kind_words[] = { "job", "job", "run", "pool" };

typedef struct {
    event_kind kind;
    char *job_name, *pool;
    char *other_pools; /* Those that its steps use, joined by commas; or NULL. */
    dw_job_state state;
    int64_t version, next_run_at_ms;
    dw_run *run;
    char *text; /* NULL until a reader wants it. */
} event;

struct dw_events {
    atomic_int readers;

    pthread_mutex_t lock; /* Guards the next two. */
    GArray *pending;
    bool has_gap;

    /* The HTTP thread's. Events are numbered; the ring holds those from `first` up to `end`. */
    event *ring;
    uint64_t first, end;
};

static void event_clear(void *item)
{
    event *it = item;
    g_free(it->job_name);
    g_free(it->pool);
    g_free(it->other_pools);
    dw_run_free(it->run);
    g_free(it->text);
    *it = (event){ 0 };
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(false, false, sizeof(event));
    g_array_set_clear_func(list, event_clear);
    return list;
}

dw_events *dw_events_new(void)
{
    dw_events *events = g_new(dw_events, 1);
    *events = (dw_events){ .lock = PTHREAD_MUTEX_INITIALIZER,
                           .pending = new_list(),
                           .ring = g_new0(event, EVENTS_MAX) };
    return events;
}

void dw_events_free(dw_events *events)
{
    g_assert(events->readers == 0);
    g_array_unref(events->pending);
    g_free(events->ring);
    pthread_mutex_destroy(&events->lock);
    g_free(events);
}

static void note_jobs(GArray *pending, const GPtrArray *jobs, event_kind kind)
{
    for (guint i = 0; i < jobs->len; i++) {
        const dw_job *job = jobs->pdata[i];
        if (job->is_alert)
            continue;
        event it = { .kind = kind,
                     .job_name = g_strdup(job->name),
                     .pool = g_strdup(job->pool),
                     .other_pools = g_strdup(job->later_pools),
                     .state = job->state,
                     .version = job->version,
                     .next_run_at_ms = dw_job_next_run_at_ms(job) };
        g_array_append_val(pending, it);
    }
}

static void note_runs(GArray *pending, const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        if (((const dw_run *)runs->pdata[i])->parent_id)
            continue;
        dw_run *run = dw_run_copy(runs->pdata[i]);
        g_clear_pointer(&run->spec, dw_spec_unref); /* It may be large, and is not shown. */
        event it = { RUN_CHANGED, g_steal_pointer(&run->job_name), g_steal_pointer(&run->pool),
                     g_steal_pointer(&run->step_pools), .run = run };
        g_array_append_val(pending, it);
    }
}

static void note_settings(dw_events *events, const GArray *settings)
{
    for (guint i = 0; i < settings->len; i++) {
        const dw_setting *setting = &g_array_index(settings, dw_setting, i);
        event it = { POOL_CHANGED, .pool = dw_setting_pool(setting) };
        if (it.pool)
            g_array_append_val(events->pending, it);
        /* The commit that failed when the store went away may have landed, unobserved. */
        events->has_gap |= dw_setting_is_outage(setting);
    }
}

void dw_events_observe(dw_events *events, const dw_changes *changes)
{
    if (events->readers == 0)
        return;
    guint count = changes->erased_jobs->len + changes->new_jobs->len + changes->changed_jobs->len +
                  changes->new_runs->len + changes->changed_runs->len + changes->settings->len;
    pthread_mutex_lock(&events->lock);
    events->has_gap |= events->pending->len + count > EVENTS_MAX;
    if (!events->has_gap) {
        note_jobs(events->pending, changes->erased_jobs, JOB_ERASED);
        note_jobs(events->pending, changes->new_jobs, JOB_CHANGED);
        note_jobs(events->pending, changes->changed_jobs, JOB_CHANGED);
        note_runs(events->pending, changes->changed_runs);
        note_runs(events->pending, changes->new_runs);
        note_settings(events, changes->settings);
    }
    pthread_mutex_unlock(&events->lock);
}

/* It skips a number, so that even a reader that had them all is now behind. */
static void forget_all(dw_events *events)
{
    while (events->first < events->end)
        event_clear(&events->ring[events->first++ % EVENTS_MAX]);
    events->first = ++events->end;
}

static void take_pending(dw_events *events)
{
    pthread_mutex_lock(&events->lock);
    g_autoptr(GArray) taken = events->pending;
    bool has_gap = events->has_gap;
    events->pending = new_list();
    events->has_gap = false;
    pthread_mutex_unlock(&events->lock);

    if (has_gap)
        forget_all(events);
    for (guint i = 0; i < taken->len && !has_gap; i++) {
        if (events->end - events->first == EVENTS_MAX)
            event_clear(&events->ring[events->first++ % EVENTS_MAX]);
        events->ring[events->end++ % EVENTS_MAX] = g_array_index(taken, event, i);
        g_array_index(taken, event, i) = (event){ 0 };
    }
}

void dw_event_reader_join(dw_event_reader *reader, dw_events *events)
{
    take_pending(events);
    reader->events = events;
    reader->position = events->end;
    events->readers++;
}

void dw_event_reader_leave(dw_event_reader *reader)
{
    if (--reader->events->readers > 0)
        return;
    take_pending(reader->events);
    forget_all(reader->events);
}

static void write_data(GString *out, const event *it)
{
    if (it->kind == RUN_CHANGED) {
        dw_run run = *it->run;
        run.job_name = it->job_name;
        run.pool = it->pool;
        dw_view_run(out, NULL, &run, NULL);
        return;
    }
    dw_json_open_object(out, NULL);
    if (it->kind == POOL_CHANGED)
        dw_json_string(out, "name", it->pool);
    else
        dw_json_string(out, "id", it->job_name);
    if (it->kind == JOB_ERASED)
        dw_json_bool(out, "erased", true);
    if (it->kind == JOB_CHANGED) {
        dw_json_string(out, "state", dw_job_state_words[it->state]);
        dw_json_int(out, "version", it->version);
        dw_json_instant(out, "next_run_at", it->next_run_at_ms);
    }
    dw_json_close_object(out);
}

static const char *text_of(event *it)
{
    if (!it->text) {
        g_autoptr(GString) data = g_string_new(NULL);
        write_data(data, it);
        it->text =
            g_strconcat("event: ", kind_words[it->kind], "\ndata: ", data->str, "\n\n", NULL);
    }
    return it->text;
}

static bool may_see(const dw_grant *viewer, const event *it)
{
    bool is_of_alert = it->run && it->run->trigger == DW_TRIGGER_ALERT;
    return (!is_of_alert || dw_grant_is_owner(viewer)) &&
           (!it->job_name || dw_grant_has_name(viewer, it->job_name)) &&
           dw_scope_has(viewer->pools, it->pool) &&
           dw_scope_has_all(viewer->pools, it->other_pools);
}

static bool is_wanted(const dw_event_reader *reader, const event *it)
{
    return (!reader->job_name || g_strcmp0(reader->job_name, it->job_name) == 0) &&
           may_see(reader->viewer, it);
}

void dw_event_reader_read(dw_event_reader *reader, GString *out)
{
    dw_events *events = reader->events;
    take_pending(events);
    if (reader->position < events->first) {
        g_string_append(out, RESYNC);
        reader->position = events->end;
    }
    while (reader->position < events->end && out->len < READ_SIZE) {
        event *it = &events->ring[reader->position++ % EVENTS_MAX];
        if (!is_wanted(reader, it))
            continue;
        g_string_append(out, text_of(it));
        if (reader->samples)
            reader->position = events->end;
    }
}
