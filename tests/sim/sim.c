#include "tests/sim/sim.h"

#include "db/handles.h"
#include "db/sql.h"
#include "scheduler/time/instant.h"
#include "tests/sim/checks.h"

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
    return DW_OWNER(clock, dw_sim, clock)->now_ms;
}

static int64_t read_mono(dw_clock *clock)
{
    return DW_OWNER(clock, dw_sim, clock)->mono_ms;
}

static void shape_pool(dw_runner *runner G_GNUC_UNUSED, const dw_pool_shape *shape G_GNUC_UNUSED)
{
}

static void remove_pool(dw_runner *runner G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
}

static void launch_all(dw_runner *runner, dw_launch *const *launches, size_t count)
{
    dw_sim *sim = DW_OWNER(runner, dw_sim, runner);
    for (size_t i = 0; i < count; i++) {
        dw_sim_flight *flight = launches[i]->runner_state = g_new0(dw_sim_flight, 1);
        flight->launch = launches[i];
        flight->ends_at_mono_ms = sim->mono_ms;
        flight->result = DW_RESULT(DW_REASON_SUCCEEDED);
        if (sim->script)
            sim->script(sim, flight);
        dw_check_launch(sim, flight);
        g_ptr_array_add(sim->flights, flight);
        sim->launches++;
    }
}

static void interrupt(dw_runner *runner, dw_launch *launch, int64_t kill_after_ms)
{
    dw_sim *sim = DW_OWNER(runner, dw_sim, runner);
    dw_sim_flight *flight = launch->runner_state;
    int64_t dies_at_ms = sim->mono_ms + dw_sim_pick(sim, (int)MIN(kill_after_ms, 300) + 1);
    flight->is_interrupted = true;
    if (dies_at_ms < flight->ends_at_mono_ms) {
        dw_result_clear(&flight->result);
        flight->result = DW_RESULT(DW_REASON_INTERRUPTED);
        flight->ends_at_mono_ms = dies_at_ms;
    }
}

static void abandon(dw_runner *runner G_GNUC_UNUSED, dw_launch *launch)
{
    dw_sim_flight *flight = launch->runner_state;
    flight->is_abandoned = true;
    dw_result_clear(&flight->result);
    flight->result = DW_RESULT(DW_REASON_SUCCEEDED);
    flight->result.error = g_strdup(DW_STALE_RESULT);
}

static void deliver(dw_launch *launch, void *sim)
{
    dw_engine_receive(((dw_sim *)sim)->engine, launch);
}

static void land(dw_sim *sim, unsigned position)
{
    g_autofree dw_sim_flight *flight = g_ptr_array_steal_index(sim->flights, position);
    dw_reported reported = { flight->launch->run_id, flight->launch->attempt,
                             flight->result.outcome };
    if (!flight->is_abandoned && !flight->result.postponed)
        g_array_append_val(sim->ledger->results, reported);
    flight->launch->result = flight->result;
    flight->launch->report(flight->launch);
}

static bool land_those_that_have_ended(dw_sim *sim)
{
    unsigned before = sim->flights->len;
    for (unsigned i = before; i-- > 0;) {
        if (((dw_sim_flight *)g_ptr_array_index(sim->flights, i))->ends_at_mono_ms <= sim->mono_ms)
            land(sim, i);
    }
    return sim->flights->len < before;
}

void dw_sim_crash(dw_sim *sim)
{
    /* The engine takes these results with it, unstored. */
    while (sim->flights->len > 0)
        land(sim, 0);
    g_clear_pointer(&sim->engine, dw_engine_free);
    g_array_set_size(sim->ledger->results, 0);
    dw_ledger_note_amnesia(sim);
}

void dw_sim_restart(dw_sim *sim)
{
    dw_engine_options options = {
        .store = sim->faulty_database->store,
        .runner = &sim->runner,
        .clock = &sim->clock,
        .node = "sim",
        .allow_commands = true,
        .keep_ms = DW_SIM_KEEP_MS,
        .max_workers = 1024,
        .cpus = 2,
        .seed = { g_rand_int(sim->random) },
        .deliver = deliver,
        .deliver_context = sim,
    };
    dw_error err;
    dw_sim_disk_mend(&sim->disk);
    dw_sim_expect(sim, dw_engine_new(&options, &sim->engine, &err) == DW_OK, "%s", err.message);
    dw_check_step(sim);
    dw_sim_settle(sim);
}

void dw_sim_step(dw_sim *sim)
{
    sim->steps++;
    sim->wake = dw_engine_step(sim->engine);
    dw_check_step(sim);
}

void dw_sim_settle(dw_sim *sim)
{
    land_those_that_have_ended(sim);
    for (int steps = 1;; steps++) {
        dw_sim_step(sim);
        bool wants_more = sim->wake.at_ms <= sim->now_ms || sim->wake.at_mono_ms <= sim->mono_ms;
        if (dw_engine_has_stopped(sim->engine) || (!land_those_that_have_ended(sim) && !wants_more))
            break;
        dw_sim_expect(sim, steps < STEPS_WITHOUT_SLEEP_MAX, "the engine never sleeps");
    }
    dw_check_rest(sim);
}

static int64_t time_to_next_event_ms(const dw_sim *sim)
{
    int64_t wait_ms = MIN(sim->wake.at_ms - sim->now_ms, sim->wake.at_mono_ms - sim->mono_ms);
    for (unsigned i = 0; i < sim->flights->len; i++) {
        const dw_sim_flight *flight = g_ptr_array_index(sim->flights, i);
        wait_ms = MIN(wait_ms, flight->ends_at_mono_ms - sim->mono_ms);
    }
    return MAX(0, wait_ms);
}

void dw_sim_advance_ms(dw_sim *sim, int64_t duration_ms)
{
    while (sim->engine && time_to_next_event_ms(sim) <= duration_ms) {
        int64_t wait_ms = time_to_next_event_ms(sim);
        if (wait_ms > 1) {
            /* Had the engine asked to be woken too late, work would be lying about by now. */
            sim->now_ms += wait_ms - 1;
            dw_check_nothing_overslept(sim);
            sim->now_ms -= wait_ms - 1;
        }
        sim->now_ms += wait_ms;
        sim->mono_ms += wait_ms;
        duration_ms -= wait_ms;
        dw_sim_settle(sim);
    }
    sim->now_ms += duration_ms;
    sim->mono_ms += duration_ms;
}

void dw_sim_step_wall_ms(dw_sim *sim, int64_t change_ms)
{
    sim->now_ms += change_ms;
    if (change_ms < 0)
        dw_ledger_note_step_back(sim);
    if (sim->engine)
        dw_sim_settle(sim);
}

dw_sim *dw_sim_new(int seed)
{
    dw_sim *sim = g_new0(dw_sim, 1);
    sim->seed = seed;
    sim->random = g_rand_new_with_seed(seed);
    sim->now_ms = DW_SIM_START_MS;
    sim->mono_ms = DW_DAY_MS;
    sim->clock = (dw_clock){ read_wall, read_mono, false };
    sim->runner = (dw_runner){ shape_pool, remove_pool, launch_all, interrupt, .abandon = abandon };
    sim->flights = g_ptr_array_new();
    sim->ledger = dw_ledger_new();

    /* In memory, because the faults are made up and syncs would only cost time. */
    sim->folder = g_mkdtemp(g_strdup("/dev/shm/duewheel-sim-XXXXXX"));
    g_autofree char *path = g_build_filename(sim->folder, "duewheel.db", NULL);
    dw_error err;
    dw_driver *real = NULL;
    dw_sim_expect(sim, dw_sqlite_driver_new(path, &real, &err) == DW_OK, "%s", err.message);
    dw_sim_disk_init(&sim->disk, real);
    sim->database = dw_database_new(real);
    sim->faulty_database = dw_database_new(&sim->disk.driver);
    dw_sim_restart(sim);
    return sim;
}

void dw_sim_free(dw_sim *sim)
{
    dw_check_store(sim);
    dw_sim_crash(sim);
    dw_database_close(sim->faulty_database);
    dw_database_close(sim->database);
    g_autoptr(GDir) folder = g_dir_open(sim->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(sim->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(sim->folder);
    g_free(sim->folder);
    dw_ledger_free(sim->ledger);
    g_ptr_array_unref(sim->flights);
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
    dw_status status = dw_query_job(sim->database->query, name, &report, &err);
    dw_sim_expect(sim, status == DW_OK || status == DW_NOT_FOUND, "%s", err.message);
    return g_steal_pointer(&report.job);
}
