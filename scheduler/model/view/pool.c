#include "scheduler/model/view/view.h"

#include "scheduler/model/json/rate.h"

#include <math.h>

/* By dw_key_block. */
static const char *const block_words[] = {
    NULL, "paused", "retry_after", "timeouts", "concurrency", "rate",
};

const char *dw_pool_state_word(dw_pool_state state, int64_t running)
{
    if (state == DW_POOL_OPEN)
        return "open";
    if (state == DW_POOL_PAUSED)
        return "paused";
    return state == DW_POOL_STOPPED && running == 0 ? "closed" : "closing";
}

static void write_limits(GString *out, const dw_key_limits *limits)
{
    dw_json_int_if(out, "concurrency", limits->concurrency > 0, limits->concurrency);
    dw_json_rate(out, "rate", limits->rate);
}

void dw_view_key_limits(GString *out, const char *name, const char *key,
                        const dw_key_limits *limits)
{
    dw_json_open_object(out, name);
    dw_json_string(out, "key", key);
    write_limits(out, limits);
    dw_json_bool(out, "paused", limits->paused);
    dw_json_close_object(out);
}

static void write_as_sent(GString *out, const dw_pool *pool, const char *name)
{
    dw_json_tree(out, name, json_object_get(pool->document, name), NULL);
}

/* With the kind's defaults filled in, and null for what the kind does not have. */
static void write_settings(GString *out, const dw_pool *pool)
{
    bool has_threads = dw_pool_has_threads(pool);
    write_as_sent(out, pool, "kind");
    write_as_sent(out, pool, "size");
    dw_json_int_if(out, "core", has_threads, pool->core);
    dw_json_int(out, "max", pool->max);
    if (has_threads && !dw_states(pool->document, "keep_alive"))
        dw_json_duration(out, "keep_alive", pool->keep_alive_ms);
    else
        write_as_sent(out, pool, "keep_alive");
    dw_json_int(out, "queue_capacity", pool->queue_capacity);
    dw_json_rate(out, "rate", pool->rate);
    dw_json_bool(out, "public_only", pool->public_only);
    dw_json_open_object(out, "per_key");
    write_limits(out, &pool->per_key);
    dw_json_close_object(out);
}

static guint count_outside_workers(const GArray *busy)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < busy->len; i++)
        g_hash_table_add(names, g_array_index(busy, dw_busy_worker, i).name);
    return g_hash_table_size(names);
}

static guint count_workers(const dw_pool_report *report, const GArray *threads)
{
    guint count =
        report->pool->kind == DW_POOL_EXTERNAL ? count_outside_workers(report->busy) : threads->len;
    for (guint i = 0; i < report->agents->len; i++)
        count += dw_agent_is_present(&g_array_index(report->agents, dw_agent_state, i).agent);
    return count;
}

static void write_stats(GString *out, const dw_pool_report *report, const GArray *threads)
{

    dw_json_open_object(out, "stats");
    dw_json_int(out, "workers", count_workers(report, threads));
    dw_json_int(out, "running", report->running);
    dw_json_int(out, "queued", report->queued);
    dw_json_int(out, "retrying", report->retrying);
    dw_json_int_if(out, "oldest_queued_ms", report->oldest_queued_ms != DW_UNSET_MS,
                   report->oldest_queued_ms);
    dw_json_int(out, "succeeded", report->succeeded);
    dw_json_int(out, "failed", report->failed);
    dw_json_int(out, "rejected", report->rejected);
    dw_json_int(out, "steals", report->steals);
    dw_json_close_object(out);
}

static void write_worker(GString *out, const dw_busy_worker *worker)
{
    dw_json_open_object(out, NULL);
    dw_json_string(out, "name", worker->name);
    dw_json_string(out, "run", worker->job_name ? worker->run_name.text : NULL);
    dw_json_string(out, "job", worker->job_name);
    dw_json_instant(out, "started_at", worker->started_at_ms);
    dw_json_close_object(out);
}

static void write_idle_worker(GString *out, const dw_pool *pool, int number)
{
    g_autofree char *name = g_strdup_printf("%s-%d", pool->name, number);
    write_worker(out, &(dw_busy_worker){ .name = name, .started_at_ms = DW_UNSET_MS });
}

/* Merges the attempts in flight with the threads that have none, by number. */
static void write_workers(GString *out, const dw_pool_report *report, const GArray *threads)
{
    guint thread = 0;
    dw_json_open_array(out, "workers");
    for (guint i = 0; i < report->busy->len; i++) {
        const dw_busy_worker *busy = &g_array_index(report->busy, dw_busy_worker, i);
        for (; thread < threads->len && g_array_index(threads, int, thread) <= busy->number;
             thread++)
            if (g_array_index(threads, int, thread) < busy->number)
                write_idle_worker(out, report->pool, g_array_index(threads, int, thread));
        write_worker(out, busy);
    }
    /* Past a list that was cut short, a thread may well be busy. */
    for (; report->busy->len < DW_REPORT_ITEMS_MAX && thread < threads->len; thread++)
        write_idle_worker(out, report->pool, g_array_index(threads, int, thread));
    dw_json_close_array(out);
}

static const char *agent_state_word(const dw_agent_state *state)
{
    if (dw_agent_is_present(&state->agent))
        return state->running > 0 ? "busy" : "idle";
    return state->agent.has_left ? "stopped" : "silent";
}

static void write_agents(GString *out, const GArray *agents)
{
    dw_json_open_array(out, "agents");
    for (guint i = 0; i < agents->len; i++) {
        const dw_agent_state *state = &g_array_index(agents, dw_agent_state, i);
        const dw_agent *agent = &state->agent;
        dw_json_open_object(out, NULL);
        dw_json_string(out, "name", agent->name);
        dw_json_string(out, "state", agent_state_word(state));
        dw_json_int(out, "running", state->running);
        dw_json_int(out, "slots", agent->slots);
        dw_json_string(out, "version", agent->version);
        dw_json_instant(out, "seen_at",
                        dw_agent_is_present(agent) ? agent->heard_at_ms : agent->silent_since_ms);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

static void write_keys(GString *out, const dw_pool_report *report)
{
    dw_json_open_array(out, "keys");
    for (guint i = 0; i < report->overrides->len; i++) {
        const dw_key_override *override = &g_array_index(report->overrides, dw_key_override, i);
        dw_view_key_limits(out, NULL, override->key, &override->limits);
    }
    dw_json_close_array(out);
}

static void write_held_keys(GString *out, const dw_pool_report *report)
{
    dw_json_open_array(out, "held_keys");
    for (guint i = 0; i < report->held_keys->len; i++) {
        const dw_held_key *what = &g_array_index(report->held_keys, dw_held_key, i);
        const dw_key_status *held = &what->status;
        dw_json_open_object(out, NULL);
        dw_json_string(out, "key", held->key);
        dw_json_string(out, "holds", what->is_origin ? "origin" : what->path ? "path" : "key");
        dw_json_string(out, "path", what->path && *what->path ? what->path : NULL);
        dw_json_string(out, "reason", block_words[held->block]);
        dw_json_instant(out, "until", held->until_ms);
        dw_json_int(out, "queued", held->queued);
        dw_json_int(out, "running", held->running);
        dw_json_close_object(out);
    }
    dw_json_close_array(out);
}

static double to_thousandths(double value)
{
    return round(value * 1000) / 1000;
}

/* What is not a finite number comes out as null: all of it until an attempt has been measured. */
static void write_advice(GString *out, const dw_pool_report *report)
{
    const dw_pool_usage *usage = &report->usage;
    double cpu_ms = usage->attempts > 0 ? usage->cpu_ms : NAN;
    double elapsed_ms = usage->attempts > 0 ? MAX(usage->elapsed_ms, usage->cpu_ms) : NAN;
    double wait_ms = elapsed_ms - cpu_ms;
    dw_json_open_object(out, "advice");
    dw_json_real(out, "size_cpus_allow",
                 cpu_ms > 0 ? round(report->cpus * (1 + wait_ms / cpu_ms)) : NAN);
    dw_json_real(out, "size_arrivals_need",
                 ceil(usage->arrivals_per_second * elapsed_ms / DW_SECOND_MS));
    dw_json_int(out, "cpus", report->cpus);
    dw_json_real(out, "wait_ms", to_thousandths(wait_ms));
    dw_json_real(out, "cpu_ms", to_thousandths(cpu_ms));
    dw_json_real(out, "arrivals_per_second", to_thousandths(usage->arrivals_per_second));
    dw_json_int(out, "samples", usage->attempts);
    dw_json_close_object(out);
}

void dw_view_pool(GString *out, const char *name, const dw_pool_report *report,
                  const GArray *threads)
{
    const dw_pool *pool = report->pool;
    dw_json_open_object(out, name);
    dw_json_string(out, "name", pool->name);
    write_settings(out, pool);
    dw_json_bool(out, "built_in", dw_pool_is_built_in(pool->name));
    dw_json_string(out, "state", dw_pool_state_word(pool->state, report->running));
    dw_json_instant(out, "paused_until", pool->resume_at_ms ?: DW_NEVER_MS);
    write_stats(out, report, threads);
    write_workers(out, report, threads);
    write_agents(out, report->agents);
    write_keys(out, report);
    write_held_keys(out, report);
    if (dw_pool_has_threads(pool))
        write_advice(out, report);
    else
        dw_json_null(out, "advice");
    dw_json_close_object(out);
}
