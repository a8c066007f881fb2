#include "server/feed/activity.h"

#include "scheduler/model/json/write.h"
#include "scheduler/model/words.h"
#include "server/feed/histogram.h"

#include <pthread.h>

#define BUCKETS_MAX 96
#define RECALLED_RUNS_MAX 100000

const char *const dw_activity_span_words[] = { "15m", "1h", "24h", NULL };

static const struct {
    int64_t bucket_ms;
    int buckets;
} spans[] = {
    { 10 * DW_SECOND_MS, 90 },
    { DW_MINUTE_MS, 60 },
    { 15 * DW_MINUTE_MS, BUCKETS_MAX },
};

enum {
    SPAN_COUNT = G_N_ELEMENTS(spans)
};

typedef struct {
    int64_t number; /* Its start, in widths since the epoch. */
    int64_t started, ended[DW_RUN_STATES];
    dw_histogram lateness;
} bucket;

typedef struct {
    bucket rings[SPAN_COUNT][BUCKETS_MAX];
} pool_activity;

struct dw_activity {
    dw_clock *clock;
    dw_query *query;
    int64_t opened_at_ms;

    pthread_mutex_t recall_lock;
    bool has_recalled;

    pthread_mutex_t lock; /* Guards the rest. */
    GHashTable *pools;    /* pool_activity by name. */
    int64_t end_of_earlier_run_ids;
};

dw_activity *dw_activity_new(dw_clock *clock, dw_query *query)
{
    dw_activity *activity = g_new(dw_activity, 1);
    *activity = (dw_activity){
        .clock = clock,
        .query = query,
        .opened_at_ms = clock->now_ms(clock),
        .recall_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return activity;
}

void dw_activity_free(dw_activity *activity)
{
    g_hash_table_unref(activity->pools);
    pthread_mutex_destroy(&activity->lock);
    pthread_mutex_destroy(&activity->recall_lock);
    g_free(activity);
}

static pool_activity *pool_named(dw_activity *activity, const char *name)
{
    pool_activity *pool = g_hash_table_lookup(activity->pools, name);
    if (!pool) {
        pool = g_new0(pool_activity, 1);
        g_hash_table_insert(activity->pools, g_strdup(name), pool);
    }
    return pool;
}

/* NULL if the time has left the span. */
static bucket *bucket_at(pool_activity *pool, int span, int64_t at_ms, int64_t now_ms)
{
    int64_t number = at_ms / spans[span].bucket_ms;
    if (number <= now_ms / spans[span].bucket_ms - spans[span].buckets)
        return NULL;
    bucket *it = &pool->rings[span][number % BUCKETS_MAX];
    if (it->number != number)
        *it = (bucket){ .number = number };
    return it;
}

static void count(dw_activity *activity, dw_run_progress progress, int64_t now_ms)
{
    const dw_run *run = progress.run;
    pool_activity *pool = pool_named(activity, run->pool);
    for (int span = 0; span < SPAN_COUNT; span++) {
        bucket *it =
            progress.has_started ? bucket_at(pool, span, run->started_at_ms, now_ms) : NULL;
        if (it)
            it->started++;
        if (it && dw_run_measures_lateness(run))
            dw_histogram_add(&it->lateness, dw_run_late_ms(run));
        it = progress.ended ? bucket_at(pool, span, run->finished_at_ms, now_ms) : NULL;
        if (it)
            it->ended[run->state] += progress.ended;
    }
}

void dw_activity_observe(dw_activity *activity, const dw_changes *changes)
{
    int64_t now_ms = activity->clock->now_ms(activity->clock);
    pthread_mutex_lock(&activity->lock);
    if (!activity->end_of_earlier_run_ids)
        activity->end_of_earlier_run_ids = changes->head.next_run_id;
    for (guint i = 0; i < changes->progress->len; i++)
        count(activity, g_array_index(changes->progress, dw_run_progress, i), now_ms);
    pthread_mutex_unlock(&activity->lock);
}

static bool was_before_opening(const dw_activity *activity, int64_t at_ms)
{
    return at_ms != DW_UNSET_MS && at_ms < activity->opened_at_ms;
}

static void recall_run(const dw_run *run, void *context)
{
    dw_activity *activity = context;
    dw_run_progress progress = { run, was_before_opening(activity, run->started_at_ms),
                                 was_before_opening(activity, run->finished_at_ms) * run->count };
    pthread_mutex_lock(&activity->lock);
    count(activity, progress, activity->clock->now_ms(activity->clock));
    pthread_mutex_unlock(&activity->lock);
}

/* It is tried once, since a second try would count the first part again. */
static dw_status recall_once(dw_activity *activity, dw_error *err)
{
    pthread_mutex_lock(&activity->lock);
    int64_t end_id = activity->end_of_earlier_run_ids;
    pthread_mutex_unlock(&activity->lock);

    dw_status status = DW_OK;
    pthread_mutex_lock(&activity->recall_lock);
    if (!activity->has_recalled)
        status = dw_query_run_outlines(activity->query, end_id, RECALLED_RUNS_MAX, recall_run,
                                       activity, err);
    activity->has_recalled = true;
    pthread_mutex_unlock(&activity->recall_lock);
    return status;
}

static bucket sum_pools(dw_activity *activity, dw_scope scope, int span, int64_t number)
{
    bucket sum = { .number = number };
    pthread_mutex_lock(&activity->lock);
    GHashTableIter each;
    void *name = NULL;
    void *pool = NULL;
    g_hash_table_iter_init(&each, activity->pools);
    while (g_hash_table_iter_next(&each, &name, &pool)) {
        const bucket *it = &((pool_activity *)pool)->rings[span][number % BUCKETS_MAX];
        if (it->number != number || !dw_scope_has(scope, name))
            continue;
        sum.started += it->started;
        for (int state = DW_RUN_SUCCEEDED; state <= DW_RUN_SKIPPED; state++)
            sum.ended[state] += it->ended[state];
        dw_histogram_merge(&sum.lateness, &it->lateness);
    }
    pthread_mutex_unlock(&activity->lock);
    return sum;
}

static void write_bucket(GString *out, const bucket *it, int64_t bucket_ms)
{
    const dw_histogram *lateness = &it->lateness;
    bool is_known = lateness->count > 0;
    dw_json_open_object(out, NULL);
    dw_json_instant(out, "at", it->number * bucket_ms);
    for (int state = DW_RUN_SUCCEEDED; state <= DW_RUN_SKIPPED; state++)
        dw_json_int(out, dw_run_state_words[state], it->ended[state]);
    dw_json_int(out, "started", it->started);
    dw_json_int_if(out, "late_p50_ms", is_known, dw_histogram_percentile_ms(lateness, 50));
    dw_json_int_if(out, "late_p99_ms", is_known, dw_histogram_percentile_ms(lateness, 99));
    dw_json_int_if(out, "late_max_ms", is_known, lateness->max_ms);
    dw_json_close_object(out);
}

dw_status dw_activity_write(dw_activity *activity, int span, dw_scope scope, GString *out,
                            dw_error *err)
{
    DW_TRY(recall_once(activity, err));
    int64_t bucket_ms = spans[span].bucket_ms;
    int64_t last = activity->clock->now_ms(activity->clock) / bucket_ms;
    dw_json_open_object(out, NULL);
    dw_json_int(out, "bucket_ms", bucket_ms);
    dw_json_instant(out, "counted_since", activity->opened_at_ms);
    dw_json_open_array(out, "items");
    for (int64_t number = MAX(last - spans[span].buckets + 1, 0); number <= last; number++) {
        bucket sum = sum_pools(activity, scope, span, number);
        write_bucket(out, &sum, bucket_ms);
    }
    dw_json_close_array(out);
    dw_json_close_object(out);
    return DW_OK;
}
