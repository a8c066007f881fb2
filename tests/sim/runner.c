#include "tests/sim/runner.h"

#include "tests/sim/checks.h"
#include "tests/sim/flows.h"

static dw_sim_node *node_of(dw_runner *runner)
{
    return DW_OWNER(runner, dw_sim_node, runner);
}

static void shape_pool(dw_runner *runner G_GNUC_UNUSED, const dw_pool_shape *shape G_GNUC_UNUSED)
{
}

static void remove_pool(dw_runner *runner G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
}

static void note_trouble(dw_sim *sim, const dw_sim_flight *flight)
{
    const dw_launch *launch = flight->launch;
    bool is_trouble = flight->result.outcome == DW_REASON_TIMEOUT ||
                      flight->result.retry_after_ms != DW_UNSET_MS ||
                      flight->ends_at_mono_ms - sim->mono_ms >= launch->timeout_ms;
    if (launch->action->kind == DW_ACTION_HTTP && is_trouble)
        g_ptr_array_add(sim->ledger->troubles, g_strdup(launch->action->http.url));
}

static void start(dw_sim *sim, dw_sim_flight *flight)
{
    if (sim->script)
        sim->script(sim, flight);
    if (sim->flows)
        dw_check_flow_launch(sim, flight);
    else
        dw_check_launch(sim, flight);
    note_trouble(sim, flight);
    sim->launches++;
    flight->node->launches++;
}

static dw_result copy_result(const dw_result *result)
{
    dw_result copy = *result;
    copy.error = g_strdup(result->error);
    copy.output = result->output ? g_bytes_ref(result->output) : NULL;
    copy.handover = result->handover ? g_bytes_ref(result->handover) : NULL;
    return copy;
}

void dw_sim_kept_free(void *kept)
{
    dw_result_clear(&((dw_sim_kept *)kept)->result);
    g_free(kept);
}

static void go_on_with(dw_sim *sim, dw_sim_flight *flight)
{
    const dw_sim_kept *kept = g_hash_table_lookup(sim->kept, flight->launch->lease_name);
    flight->ends_at_mono_ms = kept->ends_at_mono_ms;
    flight->result = copy_result(&kept->result);
    flight->job_id = dw_sim_ask(sim, "SELECT job_id FROM run WHERE id = ?1", kept->run_id);
    flight->in_order = dw_sim_ask(sim, "SELECT in_order FROM run WHERE id = ?1", kept->run_id);
}

static void launch_all(dw_runner *runner, dw_launch *const *launches, size_t count)
{
    dw_sim_node *node = node_of(runner);
    dw_sim *sim = node->sim;
    for (size_t i = 0; i < count; i++) {
        dw_sim_flight *flight = launches[i]->runner_state = g_new0(dw_sim_flight, 1);
        flight->node = node;
        flight->launch = launches[i];
        flight->ends_at_mono_ms = sim->mono_ms;
        flight->result = DW_RESULT(DW_REASON_SUCCEEDED);
        if (launches[i]->is_adopted)
            go_on_with(sim, flight);
        else
            start(sim, flight);
        g_ptr_array_add(sim->flights, flight);
    }
}

static void kill_at(dw_sim_flight *flight, int64_t mono_ms)
{
    flight->is_interrupted = true;
    if (mono_ms < flight->ends_at_mono_ms) {
        dw_result_clear(&flight->result);
        flight->result = DW_RESULT(DW_REASON_INTERRUPTED);
        flight->ends_at_mono_ms = mono_ms;
    }
}

static void interrupt(dw_runner *runner, dw_launch *launch, int64_t kill_after_ms)
{
    dw_sim *sim = node_of(runner)->sim;
    if (launch->runner_state)
        kill_at(launch->runner_state,
                sim->mono_ms + dw_sim_pick(sim, (int)MIN(kill_after_ms, 300) + 1));
}

static void abandon(dw_runner *runner G_GNUC_UNUSED, dw_launch *launch)
{
    dw_sim_flight *flight = launch->runner_state;
    flight->is_abandoned = true;
    dw_result_clear(&flight->result);
    flight->result = DW_RESULT(DW_REASON_SUCCEEDED);
    flight->result.error = g_strdup(DW_STALE_RESULT);
}

static void set_deadline(dw_runner *runner, int64_t at_mono_ms, int64_t dead_at_mono_ms)
{
    dw_sim_node *node = node_of(runner);
    node->deadline_mono_ms = at_mono_ms;
    node->dead_at_mono_ms = dead_at_mono_ms;
}

static dw_remains adopt(dw_runner *runner, const char *lease_name)
{
    const dw_sim_node *node = node_of(runner);
    const dw_sim_kept *kept = g_hash_table_lookup(node->sim->kept, lease_name);
    if (node->engine || !kept || kept->node != node || kept->is_forgotten)
        return DW_NOTHING_REMAINS;
    return kept->ends_at_mono_ms > node->sim->mono_ms ? DW_REMAINS_RUNNING : DW_REMAINS_ENDED;
}

static void forget(dw_runner *runner, const char *lease_name)
{
    dw_sim_kept *kept = g_hash_table_lookup(node_of(runner)->sim->kept, lease_name);
    if (kept)
        kept->is_forgotten = true;
}

dw_runner dw_sim_runner(void)
{
    return (dw_runner){ shape_pool, remove_pool, launch_all, interrupt,
                        abandon,    adopt,       forget,     .set_deadline = set_deadline };
}

static void land(dw_sim *sim, unsigned position)
{
    g_autofree dw_sim_flight *flight = g_ptr_array_steal_index(sim->flights, position);
    dw_reported reported = { flight->launch->run_id, flight->launch->attempt,
                             flight->result.outcome, flight->is_past_deadline };
    if (!flight->is_abandoned && !flight->result.postponed)
        g_array_append_val(flight->node->results, reported);
    if (flight->launch->outlives_server && !flight->is_abandoned && !flight->result.postponed) {
        dw_sim_kept kept = { flight->node,
                             reported.run_id,
                             flight->ends_at_mono_ms,
                             reported.attempt,
                             copy_result(&flight->result),
                             false };
        g_hash_table_replace(sim->kept, g_strdup(flight->launch->lease_name),
                             g_memdup2(&kept, sizeof kept));
    }
    flight->node->wake.at_mono_ms = sim->mono_ms;
    flight->launch->result = flight->result;
    flight->launch->report(flight->launch);
}

/* Those that it has to end last as long as they may, and any of its results may come too late. */
static void enforce_deadline(dw_sim_node *node)
{
    dw_sim *sim = node->sim;
    if (sim->mono_ms < node->deadline_mono_ms)
        return;
    for (unsigned i = 0; i < node->results->len; i++)
        g_array_index(node->results, dw_reported, i).may_be_late = true;
    for (unsigned i = 0; i < sim->flights->len; i++) {
        dw_sim_flight *flight = g_ptr_array_index(sim->flights, i);
        if (flight->node == node && !flight->is_abandoned) {
            flight->is_past_deadline = true;
            if (flight->launch->may_be_repeated ||
                (node->is_frozen && !flight->launch->outlives_server))
                kill_at(flight, MAX(node->dead_at_mono_ms, sim->mono_ms));
        }
    }
}

bool dw_sim_land_those_that_have_ended(dw_sim *sim)
{
    for (int i = 0; i < sim->node_count; i++)
        enforce_deadline(&sim->nodes[i]);
    unsigned before = sim->flights->len;
    for (unsigned i = before; i-- > 0;) {
        if (((dw_sim_flight *)g_ptr_array_index(sim->flights, i))->ends_at_mono_ms <= sim->mono_ms)
            land(sim, i);
    }
    return sim->flights->len < before;
}

void dw_sim_land_all_of(dw_sim_node *node)
{
    GPtrArray *flights = node->sim->flights;
    for (unsigned i = flights->len; i-- > 0;) {
        if (((dw_sim_flight *)g_ptr_array_index(flights, i))->node == node)
            land(node->sim, i);
    }
}
