#include "scheduler/executor/executor.h"

#include "scheduler/base/mask/parts.h"
#include "scheduler/executor/deadline_timer.h"
#include "scheduler/executor/smtp.h"
#include "scheduler/executor/worker.h"

#include <curl/curl.h>
#include <sys/prctl.h>

/* One thread waits for all adopted commands. No user's pool can have this name. */
#define ADOPTED_POOL "~adopted"

struct dw_executor {
    dw_runner runner; /* First, so that a runner is its executor. */
    dw_worker_settings settings;
    dw_thread_pools *pools;
    dw_flight_table *flights;
    GArray *own_needles;
    GPtrArray *unadopted;              /* Leases. */
    dw_deadline_timer *deadline_timer; /* NULL unless it keeps deadlines. */
    GHashTable *loop_capacities; /* By name, for pools that share a loop. The engine thread's. */
};

static dw_executor *executor_of(dw_runner *runner)
{
    return (dw_executor *)runner;
}

static void shape_pool(dw_runner *runner, const dw_pool_shape *shape)
{
    dw_executor *executor = executor_of(runner);
    dw_thread_limits limits = { shape->core, shape->max, shape->keep_alive_ms };
    if (shape->shares_loop) {
        limits.core = limits.max = 1;
        g_hash_table_insert(executor->loop_capacities, g_strdup(shape->name),
                            GINT_TO_POINTER(shape->max));
    } else {
        g_hash_table_remove(executor->loop_capacities, shape->name);
    }
    dw_thread_pools_shape(executor->pools, shape->name, limits);
}

static void remove_pool(dw_runner *runner, const char *name)
{
    shape_pool(runner, &(dw_pool_shape){ .name = name });
}

static size_t count_for_first_worker(dw_launch *const *launches, size_t count)
{
    size_t same = 1;
    while (same < count && launches[same]->is_adopted == launches[0]->is_adopted &&
           launches[same]->worker == launches[0]->worker &&
           g_str_equal(launches[same]->pool, launches[0]->pool))
        same++;
    return same;
}

static dw_worker_place place_of(const dw_executor *executor, const dw_launch *launch)
{
    if (launch->is_adopted)
        return (dw_worker_place){ ADOPTED_POOL, 1, G_MAXINT };
    int capacity = GPOINTER_TO_INT(g_hash_table_lookup(executor->loop_capacities, launch->pool));
    return (dw_worker_place){ launch->pool, launch->worker, MAX(capacity, 1) };
}

static void launch_all(dw_runner *runner, dw_launch *const *launches, size_t count)
{
    dw_executor *executor = executor_of(runner);
    for (size_t first = 0; first < count;) {
        size_t same = count_for_first_worker(launches + first, count - first);
        dw_flight_table_launch(executor->flights, launches + first, same,
                               place_of(executor, launches[first]));
        first += same;
    }
}

static void interrupt(dw_runner *runner, dw_launch *launch, int64_t kill_after_ms)
{
    dw_flight_table_interrupt(executor_of(runner)->flights, launch, kill_after_ms);
}

static void abandon(dw_runner *runner, dw_launch *launch)
{
    dw_flight_table_abandon(executor_of(runner)->flights, launch);
}

static dw_remains adopt(dw_runner *runner, const char *lease_name)
{
    dw_executor *executor = executor_of(runner);
    guint position = 0;
    if (!g_ptr_array_find_with_equal_func(executor->unadopted, lease_name, g_str_equal, &position))
        return DW_NOTHING_REMAINS;
    g_ptr_array_remove_index_fast(executor->unadopted, position);
    dw_thread_pools_shape(executor->pools, ADOPTED_POOL, (dw_thread_limits){ .max = 1 });
    dw_kept kept;
    dw_error err;
    bool is_running = dw_keeper_find(executor->settings.keeper, lease_name, &kept, &err) == DW_OK &&
                      dw_spool_state_of(kept.spool) == DW_SPOOL_RUNNING;
    dw_kept_close(&kept);
    return is_running ? DW_REMAINS_RUNNING : DW_REMAINS_ENDED;
}

static void forget(dw_runner *runner, const char *lease_name)
{
    dw_keeper_forget(executor_of(runner)->settings.keeper, lease_name);
}

static void set_deadline(dw_runner *runner, int64_t at_mono_ms, int64_t dead_at_mono_ms)
{
    dw_executor *executor = executor_of(runner);
    g_assert(executor->deadline_timer);
    dw_deadline_timer_set(executor->deadline_timer, at_mono_ms, dead_at_mono_ms);
}

static GBytes *read_output(dw_runner *runner, int64_t run_id, int attempt, uint64_t *offset)
{
    return dw_executor_read_output(executor_of(runner), run_id, attempt, offset);
}

dw_status dw_executor_new(const dw_executor_options *options, dw_executor **executor, dw_error *err)
{
    g_auto(dw_egress) egress = {
        .proxy = g_strdup(options->proxy),
        .ca_file = g_strdup(options->ca_file),
        .smtp = g_strdup(options->smtp),
        .net_rules = options->net_rules ? g_array_copy(options->net_rules) : NULL,
    };
    DW_TRY(dw_egress_check(&egress, err));
    if (options->smtp)
        DW_TRY(dw_smtp_check(options->smtp, options->mail_from, &egress.mail_from, err));
    /* Otherwise a command could read our secrets in /proc/PID/environ. */
    prctl(PR_SET_DUMPABLE, 0);
    CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    g_assert(initialised == CURLE_OK);

    dw_executor *made = g_new(dw_executor, 1);
    *made = (dw_executor){
        .runner = { .shape_pool = shape_pool,
                    .remove_pool = remove_pool,
                    .launch = launch_all,
                    .interrupt = interrupt,
                    .abandon = abandon,
                    .adopt = adopt,
                    .forget = forget,
                    .set_deadline = set_deadline,
                    .read_output = read_output },
        .settings = { egress, dw_keeper_new(&options->keeper) },
        .unadopted = g_ptr_array_new_with_free_func(g_free),
        .own_needles = dw_needles_new(),
        .pools = dw_thread_pools_new(options->max_workers, dw_worker_run, &made->settings),
        .loop_capacities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    egress = (dw_egress){ 0 };
    made->flights = dw_flight_table_new(made->pools, made->own_needles);
    *executor = made;
    return DW_OK;
}

void dw_executor_hide(dw_executor *executor, const char *credential)
{
    if (strlen(credential) >= DW_TELLING_LENGTH_MIN)
        dw_needles_add(executor->own_needles, credential, true);
    dw_keeper_hide(executor->settings.keeper, credential);
}

dw_status dw_executor_keep_commands_in(dw_executor *executor, const char *folder, dw_error *err)
{
    return dw_keeper_use_folder(executor->settings.keeper, folder, executor->unadopted, err);
}

void dw_executor_forget_unadopted(dw_executor *executor)
{
    for (guint i = 0; i < executor->unadopted->len; i++)
        dw_keeper_forget(executor->settings.keeper, executor->unadopted->pdata[i]);
    g_ptr_array_set_size(executor->unadopted, 0);
}

dw_status dw_executor_keep_deadlines(dw_executor *executor, dw_error *err)
{
    return dw_deadline_timer_start(executor->flights, executor->settings.keeper,
                                   &executor->deadline_timer, err);
}

void dw_executor_free(dw_executor *executor)
{
    g_clear_pointer(&executor->deadline_timer, dw_deadline_timer_stop);
    dw_flight_table_interrupt_all(executor->flights, DW_FOR_END, 0);
    dw_thread_pools_free(executor->pools);
    dw_flight_table_free(executor->flights);
    g_hash_table_unref(executor->loop_capacities);
    dw_keeper_free(executor->settings.keeper);
    g_ptr_array_unref(executor->unadopted);
    dw_egress_clear(&executor->settings.egress);
    g_array_unref(executor->own_needles);
    g_free(executor);
    curl_global_cleanup();
}

dw_runner *dw_executor_runner(dw_executor *executor)
{
    return &executor->runner;
}

GBytes *dw_executor_read_output(dw_executor *executor, int64_t run_id, int attempt,
                                uint64_t *offset)
{
    return dw_flight_table_read_output(executor->flights, run_id, attempt, offset);
}

GArray *dw_executor_list_workers(dw_executor *executor, const char *pool)
{
    return dw_thread_pools_list(executor->pools, pool);
}
