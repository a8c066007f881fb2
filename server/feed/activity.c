#include "server/feed/activity.h"

#include "scheduler/base/lock.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/words.h"
#include "server/feed/activity_file.h"

#include <pthread.h>
#include <string.h>

#define BUCKETS_MAX 96
#define RECALLED_RUNS_MAX 100000
#define SAVE_EVERY_MS DW_MINUTE_MS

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
    dw_bucket rings[SPAN_COUNT][BUCKETS_MAX];
} pool_activity;

struct dw_activity {
    dw_clock *clock;
    dw_query *query;
    char *path;
    bool is_shared;

    pthread_mutex_t recall_lock; /* Held by a recall and by a save, and guards the gaps. */

    pthread_mutex_t lock; /* Guards the rest. */
    GHashTable *pools;    /* pool_activity by name. */
    dw_coverage coverage;
    int64_t end_of_earlier_run_ids;
    bool has_unsaved;
};

static pool_activity *pool_named(dw_activity *activity, const char *name)
{
    pool_activity *pool = g_hash_table_lookup(activity->pools, name);
    if (!pool) {
        pool = g_new0(pool_activity, 1);
        g_hash_table_insert(activity->pools, g_strdup(name), pool);
    }
    return pool;
}

static void add_gap(dw_coverage *coverage, int64_t now_ms)
{
    if (coverage->gap_count == DW_GAPS_MAX)
        memmove(coverage->gaps, coverage->gaps + 1, --coverage->gap_count * sizeof *coverage->gaps);
    coverage->gaps[coverage->gap_count].after_ms = coverage->last_ms;
    coverage->gaps[coverage->gap_count++].before_ms = now_ms;
    coverage->since_ms = now_ms;
}

static void load(dw_activity *activity)
{
    int64_t now_ms = activity->clock->now_ms(activity->clock);
    dw_saved_activity saved = dw_activity_file_read(activity->path);
    g_autoptr(GArray) buckets = saved.buckets;
    bool fits = buckets && saved.saved_at_ms <= now_ms;
    activity->coverage = fits ? saved.coverage : (dw_coverage){ .last_ms = INT64_MIN };
    if (!fits || !saved.is_final)
        add_gap(&activity->coverage, now_ms);
    activity->coverage.last_ms = MAX(activity->coverage.last_ms, now_ms - 1);
    for (guint i = 0; fits && i < buckets->len; i++) {
        dw_saved_bucket *it = &g_array_index(buckets, dw_saved_bucket, i);
        it->pool[DW_NAME_LENGTH_MAX] = '\0';
        if (it->span < SPAN_COUNT && it->bucket.number > 0)
            pool_named(activity, it->pool)->rings[it->span][it->bucket.number % BUCKETS_MAX] =
                it->bucket;
    }
    /* Lest a crash leave a file that claims to be whole. */
    if (saved.is_final) {
        saved.is_final = false;
        dw_activity_file_write(activity->path, &saved);
    }
}

dw_activity *dw_activity_new(dw_clock *clock, dw_query *query, bool is_shared, const char *path)
{
    dw_activity *activity = g_new(dw_activity, 1);
    *activity = (dw_activity){
        .clock = clock,
        .query = query,
        .path = g_strdup(path),
        .is_shared = is_shared,
        .recall_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    load(activity);
    return activity;
}

/* NULL if the time has left the span. */
static dw_bucket *bucket_at(pool_activity *pool, int span, int64_t at_ms, int64_t now_ms)
{
    int64_t number = at_ms / spans[span].bucket_ms;
    if (number <= now_ms / spans[span].bucket_ms - spans[span].buckets)
        return NULL;
    dw_bucket *it = &pool->rings[span][number % BUCKETS_MAX];
    if (it->number != number)
        *it = (dw_bucket){ .number = number };
    return it;
}

static void count(dw_activity *activity, dw_run_progress progress, int64_t now_ms)
{
    const dw_run *run = progress.run;
    pool_activity *pool = pool_named(activity, run->pool);
    activity->has_unsaved = true;
    for (int span = 0; span < SPAN_COUNT; span++) {
        dw_bucket *it =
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
    for (guint i = 0; i < changes->progress->len; i++) {
        dw_run_progress progress = g_array_index(changes->progress, dw_run_progress, i);
        count(activity, progress, now_ms);
        int64_t at_ms = progress.ended ? progress.run->finished_at_ms : progress.run->started_at_ms;
        activity->coverage.last_ms = MAX(activity->coverage.last_ms, at_ms);
    }
    pthread_mutex_unlock(&activity->lock);
}

static bool is_in_gap(const dw_coverage *coverage, int64_t at_ms)
{
    for (size_t i = 0; at_ms != DW_UNSET_MS && i < coverage->gap_count; i++) {
        if (at_ms > coverage->gaps[i].after_ms && at_ms < coverage->gaps[i].before_ms)
            return true;
    }
    return false;
}

typedef struct {
    dw_activity *activity;
    bool has_begun;
} recall;

static void recall_run(const dw_run *run, void *context)
{
    recall *it = context;
    dw_activity *activity = it->activity;
    const dw_coverage *coverage = &activity->coverage;
    dw_run_progress progress = { run, is_in_gap(coverage, run->started_at_ms), 0 };
    /* Of a row of skips that began earlier, a part has been counted. */
    if (is_in_gap(coverage, run->finished_at_ms))
        progress.ended = is_in_gap(coverage, run->due_at_ms) ? run->count : 1;
    it->has_begun = true;
    pthread_mutex_lock(&activity->lock);
    count(activity, progress, activity->clock->now_ms(activity->clock));
    pthread_mutex_unlock(&activity->lock);
}

static dw_status fill_gaps(dw_activity *activity, dw_error *err)
{
    DW_HOLD(&activity->recall_lock);
    if (activity->coverage.gap_count == 0)
        return DW_OK;
    pthread_mutex_lock(&activity->lock);
    int64_t end_id = activity->end_of_earlier_run_ids;
    pthread_mutex_unlock(&activity->lock);

    recall it = { activity, false };
    dw_status status =
        dw_query_run_outlines(activity->query, end_id, RECALLED_RUNS_MAX, recall_run, &it, err);
    /* A second try would count the first part again. */
    if (status == DW_OK || it.has_begun)
        activity->coverage.gap_count = 0;
    return status;
}

static void list_buckets(const char *name, const pool_activity *pool, dw_saved_activity *into)
{
    dw_saved_bucket it;
    memset(&it, 0, sizeof it); /* The padding is written, too. */
    g_strlcpy(it.pool, name, sizeof it.pool);
    for (int span = 0; span < SPAN_COUNT; span++) {
        int64_t last_gone = into->saved_at_ms / spans[span].bucket_ms - spans[span].buckets;
        for (int i = 0; i < BUCKETS_MAX; i++) {
            if (pool->rings[span][i].number <= MAX(last_gone, 0))
                continue;
            it.span = span;
            it.bucket = pool->rings[span][i];
            g_array_append_val(into->buckets, it);
        }
    }
}

static void save(dw_activity *activity, bool is_final)
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(dw_saved_bucket));
    DW_HOLD(&activity->recall_lock);
    pthread_mutex_lock(&activity->lock);
    dw_saved_activity saved = { activity->clock->now_ms(activity->clock), is_final,
                                activity->coverage, buckets };
    g_hash_table_foreach(activity->pools, (GHFunc)list_buckets, &saved);
    activity->has_unsaved = false;
    pthread_mutex_unlock(&activity->lock);
    dw_activity_file_write(activity->path, &saved);
}

static int64_t save_if_changed(const dw_periodic *periodic G_GNUC_UNUSED, void *context)
{
    dw_activity *activity = *(dw_activity **)context;
    pthread_mutex_lock(&activity->lock);
    bool has_unsaved = activity->has_unsaved;
    pthread_mutex_unlock(&activity->lock);
    if (has_unsaved)
        save(activity, false);
    return SAVE_EVERY_MS;
}

dw_status dw_activity_start_saving(dw_activity *activity, dw_periodic **saver, dw_error *err)
{
    return dw_periodic_start("activity", SAVE_EVERY_MS, save_if_changed,
                             g_memdup2(&activity, sizeof(void *)), saver, err);
}

void dw_activity_free(dw_activity *activity)
{
    save(activity, !activity->is_shared);
    g_hash_table_unref(activity->pools);
    pthread_mutex_destroy(&activity->lock);
    pthread_mutex_destroy(&activity->recall_lock);
    g_free(activity->path);
    g_free(activity);
}

static dw_bucket sum_pools(dw_activity *activity, dw_scope scope, int span, int64_t number)
{
    dw_bucket sum = { .number = number };
    pthread_mutex_lock(&activity->lock);
    GHashTableIter each;
    void *name = NULL;
    void *pool = NULL;
    g_hash_table_iter_init(&each, activity->pools);
    while (g_hash_table_iter_next(&each, &name, &pool)) {
        const dw_bucket *it = &((pool_activity *)pool)->rings[span][number % BUCKETS_MAX];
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

static void write_bucket(GString *out, const dw_bucket *it, int64_t bucket_ms)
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
    DW_TRY(fill_gaps(activity, err));
    int64_t bucket_ms = spans[span].bucket_ms;
    int64_t last = activity->clock->now_ms(activity->clock) / bucket_ms;
    dw_json_open_object(out, NULL);
    dw_json_int(out, "bucket_ms", bucket_ms);
    dw_json_instant(out, "counted_since", activity->coverage.since_ms);
    dw_json_open_array(out, "items");
    for (int64_t number = MAX(last - spans[span].buckets + 1, 0); number <= last; number++) {
        dw_bucket sum = sum_pools(activity, scope, span, number);
        write_bucket(out, &sum, bucket_ms);
    }
    dw_json_close_array(out);
    dw_json_close_object(out);
    return DW_OK;
}
