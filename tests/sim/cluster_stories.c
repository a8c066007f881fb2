/* Scripted worlds with three nodes. Every check of checks.h runs in them too. */
#include "scheduler/engine/api/jobs.h"
#include "scheduler/model/parse/job.h"
#include "tests/sim/users.h"

#define LONG_COMMAND "{'command':'true','on_interrupt':'retry'}"

static void last_an_hour(dw_sim *sim G_GNUC_UNUSED, dw_sim_flight *flight)
{
    flight->ends_at_mono_ms += DW_HOUR_MS;
}

static void last_five_ms(dw_sim *sim G_GNUC_UNUSED, dw_sim_flight *flight)
{
    flight->result.code = 200;
    flight->ends_at_mono_ms += 5;
}

/* The node that the world is turned to has one attempt in flight. */
static dw_sim *new_busy_cluster(void)
{
    dw_sim *sim = dw_sim_new_cluster(0);
    sim->script = last_an_hour;
    dw_sim_put_job(sim, "a", LONG_COMMAND);
    ck_assert_int_eq(sim->node->launches, 1);
    return sim;
}

static int64_t count_attempts(dw_sim *sim, dw_reason outcome)
{
    return dw_sim_ask(sim, "SELECT count(*) FROM attempt WHERE outcome = ?1", outcome);
}

static void set_reach(dw_sim *sim, bool is_cut_off)
{
    for (int i = 0; i < sim->node_count; i++)
        sim->nodes[i].is_cut_off = is_cut_off;
}

TEST_EACH(a_lost_nodes_run_is_taken_over_when_its_lease_ends_and_within_15_s, 3)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    if (_i == 0)
        dw_sim_crash(sim);
    sim->node->is_frozen = _i == 1;
    sim->node->is_cut_off = _i == 2;
    dw_sim_advance_ms(sim, DW_NODE_TIMEOUT_MS - 1);
    ck_assert_int_eq(sim->launches, 1);
    dw_sim_advance_ms(sim, 15 * DW_SECOND_MS - DW_NODE_TIMEOUT_MS);
    ck_assert_int_eq(sim->launches, 2);
    ck_assert_int_eq(count_attempts(sim, DW_REASON_INTERRUPTED), 1);
}
END_TEST

TEST(a_success_that_comes_after_the_takeover_is_fenced_off)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    sim->node->is_frozen = true;
    ((dw_sim_flight *)sim->flights->pdata[0])->ends_at_mono_ms = sim->mono_ms + DW_SECOND_MS;
    dw_sim_advance_ms(sim, 20 * DW_SECOND_MS);
    sim->node->is_frozen = false;
    dw_sim_advance_ms(sim, 5 * DW_SECOND_MS);
    ck_assert(!dw_round_lacks_store(&sim->engine->round));
    ck_assert_int_eq(count_attempts(sim, DW_REASON_SUCCEEDED), 0);
    ck_assert_int_eq(dw_sim_ask(sim, "SELECT attempt FROM run WHERE state = ?1", DW_RUN_RUNNING),
                     2);
}
END_TEST

TEST(after_a_long_outage_of_the_database_held_results_go_before_takeovers)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    set_reach(sim, true);
    ((dw_sim_flight *)sim->flights->pdata[0])->ends_at_mono_ms = sim->mono_ms + DW_SECOND_MS;
    dw_sim_advance_ms(sim, DW_MINUTE_MS);
    sim->nodes[0].is_cut_off = false;
    dw_sim_advance_ms(sim, 2 * DW_SECOND_MS);
    set_reach(sim, false);
    dw_sim_advance_ms(sim, 5 * DW_SECOND_MS);
    ck_assert_int_eq(count_attempts(sim, DW_REASON_SUCCEEDED), 1);
    ck_assert_int_eq(sim->launches, 1);
}
END_TEST

TEST_EACH(a_step_of_the_databases_clock_ends_no_lease, 2)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    sim->node->is_frozen = true;
    dw_sim_step_wall_ms(sim, (_i ? 30 : -30) * DW_MINUTE_MS);
    dw_sim_advance_ms(sim, 8 * DW_SECOND_MS);
    ck_assert_int_eq(sim->launches, 1);
    dw_sim_advance_ms(sim, 7 * DW_SECOND_MS);
    ck_assert_int_eq(sim->launches, 2);
}
END_TEST

TEST(a_node_that_joins_just_after_a_step_of_the_clock_ends_no_lease)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    sim->node->is_frozen = true;
    dw_sim_step_wall_ms(sim, DW_NODE_TIMEOUT_MS - DW_SECOND_MS);
    dw_sim_turn_to(sim, &sim->nodes[0]);
    dw_sim_crash(sim);
    dw_sim_restart(sim);
    dw_sim_advance_ms(sim, 8 * DW_SECOND_MS);
    ck_assert_int_eq(sim->launches, 1);
    dw_sim_advance_ms(sim, 7 * DW_SECOND_MS);
    ck_assert_int_eq(sim->launches, 2);
}
END_TEST

static dw_status put_many(dw_api *api, void *text, dw_error *err)
{
    dw_job_context context = { .zone = dw_zone_utc(), .now_ms = api->round->now_ms };
    for (int i = 0; i < 100; i++) {
        g_auto(dw_submission) submission = { 0 };
        g_auto(dw_faults) faults = { 0 };
        dw_put_result result;
        DW_TRY(dw_parse_job(dw_json_body(text, strlen(text)), &context, &submission, &faults, err));
        DW_TRY(dw_put_job(api, &submission, &(dw_put_options){ 0 }, &result, err));
    }
    return DW_OK;
}

/* The key's limit lets one node hold every attempt, and start the next as each ends. */
TEST(one_node_does_not_keep_all_the_work_that_it_is_given)
{
    g_autoptr(dw_sim) sim = dw_sim_new_cluster(0);
    sim->script = last_five_ms;
    for (int i = 0; i < 10; i++) {
        ck_assert_int_eq(
            dw_sim_call(sim, put_many, "{\"http\":\"http://a.test/\",\"keep\":\"1s\"}"), DW_OK);
        dw_sim_advance_ms(sim, 100);
    }
    ck_assert_int_eq(sim->launches, 1000);
    for (int i = 0; i < sim->node_count; i++)
        ck_assert_int_ge(sim->nodes[i].launches, 100);
}
END_TEST

static void put_long_commands(dw_sim *sim, int64_t every_ms)
{
    for (char name[] = "b"; *name < 'k'; ++*name) {
        dw_sim_put_job(sim, name, LONG_COMMAND);
        dw_sim_advance_ms(sim, every_ms);
    }
    ck_assert_int_eq(sim->launches, 10);
}

TEST(long_commands_are_spread_at_once)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    put_long_commands(sim, 0);
    for (int i = 0; i < sim->node_count; i++)
        ck_assert_int_ge(sim->nodes[i].launches, 2);
}
END_TEST

TEST(frozen_nodes_hold_up_their_share_only_for_a_moment)
{
    g_autoptr(dw_sim) sim = new_busy_cluster();
    sim->nodes[0].is_frozen = sim->nodes[1].is_frozen = true;
    put_long_commands(sim, 5);
}
END_TEST

TEST(the_feed_does_not_grow)
{
    g_autoptr(dw_sim) sim = dw_sim_new_cluster(0);
    dw_sim_advance_ms(sim, 2 * DW_MINUTE_MS);
    ck_assert_int_eq(
        dw_sim_ask(sim, "SELECT min(at_ms) > ?1 FROM feed", sim->now_ms - DW_MINUTE_MS), 1);
}
END_TEST
