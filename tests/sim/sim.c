#include "tests/sim/sim.h"

#include "db/handles.h"
#include "db/sql.h"
#include "scheduler/engine/work/clock_watch.h"
#include "scheduler/time/instant.h"
#include "tests/sim/checks.h"
#include "tests/sim/flows.h"
#include "tests/sim/runner.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#define STEPS_WITHOUT_SLEEP_MAX 5000

void dw_sim_fail(const dw_sim *sim, const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ck_abort_msg("%s [%s] at %s, step %" PRId64 ", store in %s; replay with DUEWHEEL_SIM_SEED=%d",
                 message, condition, dw_instant_format(sim->now_ms).text, sim->steps, sim->folder,
                 sim->seed);
    abort();
}

int dw_sim_pick(dw_sim *sim, int bound)
{
    return g_rand_int_range(sim->random, 0, bound);
}

static int64_t read_wall(dw_clock *clock)
{
    const dw_sim_node *node = DW_OWNER(clock, dw_sim_node, clock);
    return node->sim->now_ms + node->skew_ms;
}

static int64_t read_mono(dw_clock *clock)
{
    return DW_OWNER(clock, dw_sim_node, clock)->sim->mono_ms;
}

static void deliver(dw_launch *launch, void *node)
{
    dw_engine_receive(((dw_sim_node *)node)->engine, launch);
}

void dw_sim_turn_to(dw_sim *sim, dw_sim_node *node)
{
    sim->node = node;
    sim->engine = node->engine;
    sim->disk.is_out_of_reach = node->is_cut_off;
}

bool dw_sim_node_is_awake(const dw_sim_node *node)
{
    return node->engine && !node->is_frozen;
}

void dw_sim_crash(dw_sim *sim)
{
    dw_sim_node *node = sim->node;
    /* The engine takes these results with it, unstored. */
    dw_sim_land_all_of(node);
    g_clear_pointer(&node->engine, dw_engine_free);
    node->is_frozen = node->is_cut_off = false;
    g_array_set_size(node->results, 0);
    dw_sim_turn_to(sim, node);
}

void dw_sim_restart(dw_sim *sim)
{
    dw_sim_node *node = sim->node;
    node->has_doubted_clock = false;
    sim->ledger->back_at_mono_ms = sim->mono_ms;
    dw_engine_options options = {
        .store = node->database->store,
        .runner = &node->runner,
        .clock = &node->clock,
        .node = node->name,
        .seat = node->name,
        .allow_commands = true,
        .commands_outlive = sim->seed % 2,
        .keep_ms = DW_SIM_KEEP_MS,
        .node_timeout_ms = DW_NODE_TIMEOUT_MS,
        .max_workers = 1024,
        .cpus = 2,
        .seed = { g_rand_int(sim->random) },
        .deliver = deliver,
        .deliver_context = node,
    };
    dw_error err;
    dw_sim_disk_mend(&sim->disk);
    dw_sim_expect(sim, dw_engine_new(&options, &node->engine, &err) == DW_OK, "%s", err.message);
    dw_sim_turn_to(sim, node);
    dw_check_step(sim);
    dw_sim_settle(sim);
}

void dw_sim_step(dw_sim *sim)
{
    sim->steps++;
    if (dw_round_lacks_store(&sim->engine->round))
        sim->ledger->back_at_mono_ms = sim->mono_ms;
    sim->node->wake = dw_engine_round(sim->engine);
    sim->node->has_doubted_clock |= dw_clock_doubt_ms(&sim->engine->round) > 0;
    dw_check_step(sim);
}

static void for_each_awake(dw_sim *sim, void (*act)(dw_sim *sim))
{
    dw_sim_node *own = sim->node;
    for (int i = 0; i < sim->node_count; i++) {
        dw_sim_turn_to(sim, &sim->nodes[i]);
        if (dw_sim_node_is_awake(sim->node))
            act(sim);
    }
    dw_sim_turn_to(sim, own);
}

static int64_t time_to_wake_ms(const dw_sim_node *node)
{
    const dw_sim *sim = node->sim;
    if (!dw_sim_node_is_awake(node) || dw_engine_has_stopped(node->engine))
        return DW_NEVER_MS;
    int fd = -1;
    if (!node->is_cut_off && !dw_round_lacks_store(&node->engine->round) &&
        dw_store_hears_of_news(node->database->store, &fd))
        return 0;
    return MIN(node->wake.at_ms - sim->now_ms, node->wake.at_mono_ms - sim->mono_ms);
}

/* Any of those that want a step, or NULL. */
static dw_sim_node *pick_next(dw_sim *sim)
{
    dw_sim_node *eager[DW_SIM_NODES_MAX];
    int count = 0;
    for (int i = 0; i < sim->node_count; i++) {
        if (time_to_wake_ms(&sim->nodes[i]) <= 0)
            eager[count++] = &sim->nodes[i];
    }
    return count == 0 ? NULL : eager[count > 1 ? dw_sim_pick(sim, count) : 0];
}

static void step_until_all_sleep(dw_sim *sim)
{
    dw_sim_node *own = sim->node;
    for (int steps = 0;; steps++) {
        dw_sim_land_those_that_have_ended(sim);
        dw_sim_node *next = pick_next(sim);
        if (!next)
            break;
        dw_sim_expect(sim, steps < STEPS_WITHOUT_SLEEP_MAX, "the engine never sleeps");
        dw_sim_turn_to(sim, next);
        dw_sim_step(sim);
    }
    dw_sim_turn_to(sim, own);
    for_each_awake(sim, dw_check_rest);
}

void dw_sim_submit(dw_sim *sim, dw_call *call)
{
    call->actor = dw_server_actor();
    dw_engine_submit(sim->engine, call);
}

void dw_sim_settle(dw_sim *sim)
{
    dw_sim_land_those_that_have_ended(sim);
    dw_sim_step(sim);
    step_until_all_sleep(sim);
}

static int64_t time_to_next_event_ms(const dw_sim *sim)
{
    int64_t wait_ms = DW_NEVER_MS;
    for (int i = 0; i < sim->node_count; i++)
        wait_ms = MIN(wait_ms, time_to_wake_ms(&sim->nodes[i]));
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *flight = g_ptr_array_index(sim->flights, i);
        wait_ms = MIN(wait_ms, flight->ends_at_mono_ms - sim->mono_ms);
    }
    return MAX(0, wait_ms);
}

void dw_sim_advance_ms(dw_sim *sim, int64_t duration_ms)
{
    while (time_to_next_event_ms(sim) <= duration_ms) {
        int64_t wait_ms = time_to_next_event_ms(sim);
        if (wait_ms > 1) {
            /* Had the engine asked to be woken too late, work would be lying about by now. */
            sim->now_ms += wait_ms - 1;
            if (!sim->flows)
                for_each_awake(sim, dw_check_nothing_overslept);
            sim->now_ms -= wait_ms - 1;
        }
        sim->now_ms += wait_ms;
        sim->mono_ms += wait_ms;
        duration_ms -= wait_ms;
        step_until_all_sleep(sim);
    }
    sim->now_ms += duration_ms;
    sim->mono_ms += duration_ms;
}

void dw_sim_step_wall_ms(dw_sim *sim, int64_t change_ms)
{
    sim->now_ms += change_ms;
    if (change_ms < 0)
        dw_ledger_note_step_back(sim);
    for (int i = 0; i < sim->node_count; i++)
        sim->nodes[i].wake.at_mono_ms = sim->mono_ms;
    step_until_all_sleep(sim);
}

static void add_node(dw_sim *sim, const char *name, int64_t skew_ms)
{
    dw_sim_node *node = &sim->nodes[sim->node_count++];
    *node = (dw_sim_node){ .sim = sim,
                           .name = name,
                           .clock = { read_wall, read_mono, false },
                           .skew_ms = skew_ms,
                           .runner = dw_sim_runner(),
                           .database = dw_database_new(&sim->disk.driver),
                           .deadline_mono_ms = DW_NEVER_MS,
                           .results = g_array_new(false, false, sizeof(dw_reported)) };
    dw_sim_turn_to(sim, node);
    dw_sim_restart(sim);
}

static dw_sim *new_world(int seed)
{
    dw_sim *sim = g_new0(dw_sim, 1);
    sim->seed = seed;
    sim->random = g_rand_new_with_seed(seed);
    sim->now_ms = DW_SIM_START_MS;
    sim->mono_ms = DW_DAY_MS;
    sim->flights = g_ptr_array_new();
    sim->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, dw_sim_kept_free);
    sim->ledger = dw_ledger_new();

    /* In memory, because the faults are made up and syncs would only cost time. */
    sim->folder = g_mkdtemp(g_strdup("/dev/shm/duewheel-sim-XXXXXX"));
    g_autofree char *path = g_build_filename(sim->folder, "duewheel.db", NULL);
    dw_error err;
    dw_driver *real = NULL;
    dw_sim_expect(sim, dw_sqlite_driver_new(path, &real, &err) == DW_OK, "%s", err.message);
    dw_sim_disk_init(&sim->disk, real);
    sim->database = dw_database_new(real);
    return sim;
}

dw_sim *dw_sim_new(int seed)
{
    dw_sim *sim = new_world(seed);
    add_node(sim, "sim", 0);
    return sim;
}

dw_sim *dw_sim_new_cluster(int seed)
{
    dw_sim *sim = new_world(seed);
    dw_sim_disk_share(&sim->disk, &sim->now_ms);
    add_node(sim, "a", 0);
    add_node(sim, "b", DW_HOUR_MS);
    add_node(sim, "c", -DW_HOUR_MS);
    return sim;
}

void dw_sim_free(dw_sim *sim)
{
    dw_check_store(sim);
    dw_check_kept_results(sim);
    for (int i = 0; i < sim->node_count; i++) {
        dw_sim_turn_to(sim, &sim->nodes[i]);
        dw_sim_crash(sim);
        dw_database_close(sim->node->database);
        g_array_unref(sim->node->results);
    }
    dw_database_close(sim->database);
    g_autoptr(GDir) folder = g_dir_open(sim->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(sim->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(sim->folder);
    g_free(sim->folder);
    g_clear_pointer(&sim->flows, dw_sim_flows_free);
    dw_ledger_free(sim->ledger);
    g_ptr_array_unref(sim->flights);
    g_hash_table_unref(sim->kept);
    g_rand_free(sim->random);
    g_free(sim);
}

int64_t dw_sim_ask_with(dw_sim *sim, const char *sql, const int64_t *numbers, size_t count)
{
    dw_value values[8];
    for (size_t i = 0; i < count; i++)
        values[i] = dw_integer(numbers[i]);
    dw_statement statement = { .sql = sql, .values = values, .value_count = count };
    g_auto(dw_snapshot) snapshot = { 0 };
    int64_t answer = 0;
    dw_error err;
    dw_sim_expect(sim,
                  dw_snapshot_take(sim->database->query, &snapshot, &err) == DW_OK &&
                      dw_sql_integer(snapshot.reader, statement, &answer, &err) == DW_OK,
                  "%s: %s", statement.sql, err.message);
    return answer;
}

dw_job *dw_sim_stored_job(dw_sim *sim, const char *name)
{
    g_auto(dw_job_report) report = { 0 };
    dw_error err;
    dw_status status = dw_query_job(sim->database->query, dw_server_grant(), name, &report, &err);
    dw_sim_expect(sim, status == DW_OK || status == DW_NOT_FOUND, "%s", err.message);
    return g_steal_pointer(&report.job);
}
