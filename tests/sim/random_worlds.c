/* Each seed is one world. DUEWHEEL_SIM_SEED replays one, with the engine's log. DUEWHEEL_SIM_SEEDS
 * sets how many of one node run, from that one or from 0. */
#include "scheduler/base/log.h"
#include "tests/sim/checks.h"
#include "tests/sim/flows.h"
#include "tests/sim/hosts.h"
#include "tests/sim/inputs.h"
#include "tests/sim/users.h"
#include "tests/sim/waiters.h"
#include "tests/sim/workers.h"

/* Most faults need few events, and short worlds are cheap; one in eight lives long. */
#define EVENTS 40
#define EVENTS_IN_A_LONG_LIFE 160
/* 2027-03-28T00:59:00Z, a minute before Berlin's clocks go forward. */
#define SPRING_MS INT64_C(1806195540000)

static int number_from(const char *variable, int otherwise)
{
    const char *text = g_getenv(variable);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : otherwise;
}

static int count_worlds(int share)
{
    int usual = g_getenv("DUEWHEEL_SIM_SEED") ? 1 : dw_test_size(40, 1000);
    int worlds = number_from("DUEWHEEL_SIM_SEEDS", usual);
    return MAX(1, worlds / share);
}

static void send_requests(dw_sim *sim)
{
    if (sim->flows) {
        for (int i = dw_sim_pick(sim, 3); i >= 0; i--)
            dw_sim_send_flow_request(sim);
        return;
    }
    int first = dw_sim_pick(sim, DW_SIM_SUBJECTS);
    for (int i = dw_sim_pick(sim, 4); i >= 0; i--) {
        if (dw_sim_pick(sim, 3) == 0)
            dw_sim_send_worker_request(sim);
        dw_sim_send_random_request(sim, (first + i) % DW_SIM_SUBJECTS);
    }
    if (dw_sim_pick(sim, 6) == 0)
        dw_sim_send_waiter(sim);
}

/* A catch-up lines up to 10,000 runs, and each step checks them all; that has a test of its own. */
static int64_t long_gap_ms(dw_sim *sim)
{
    bool may_pile_up = dw_sim_ask(sim,
                                  "SELECT 1 FROM job JOIN spec ON spec.id = spec_id WHERE "
                                  "state <= ?1 AND spec.text ->> 'missed' = 'all'",
                                  DW_JOB_PAUSED);
    return may_pile_up ? 70 * DW_SECOND_MS : (2 + dw_sim_pick(sim, 60)) * DW_HOUR_MS;
}

static void stop_gracefully(dw_sim *sim)
{
    dw_engine_stop(sim->engine, 2 * DW_SECOND_MS);
    int64_t launches = sim->node->launches;
    send_requests(sim);
    for (int waited_ms = 0; dw_sim_settle(sim), !dw_engine_has_stopped(sim->engine);
         waited_ms += 100) {
        dw_sim_expect(sim, waited_ms < 2 * DW_SECOND_MS, "the engine outlasts its grace");
        dw_sim_expect(sim, launches == sim->node->launches,
                      "an attempt starts during the shutdown");
        sim->now_ms += 100;
        sim->mono_ms += 100;
    }
}

static void go_down(dw_sim *sim)
{
    int choice = dw_sim_pick(sim, 3);
    if (choice == 0)
        stop_gracefully(sim);
    else
        send_requests(sim);
    /* To the store and to all outside, this is a crash between a commit and its launches. */
    if (choice == 1) {
        sim->disk.next_commit = DW_COMMIT_LANDS_BUT_FAILS;
        dw_sim_step(sim);
    }
    dw_sim_crash(sim);
    sim->ledger->down.from_ms = sim->now_ms;
    dw_sim_advance_ms(sim, dw_sim_pick(sim, 4) ? dw_sim_pick(sim, 20000) : long_gap_ms(sim));
    sim->ledger->down.to_ms = sim->now_ms;
    int64_t last_run_id = dw_sim_ask_with(sim, "SELECT next_run_id - 1 FROM head", NULL, 0);
    dw_sim_restart(sim);
    int64_t id = dw_sim_ask(
        sim,
        "SELECT id FROM job WHERE pool <> 'far' AND (kind = ?1 AND state = 0) <> (SELECT count(*) "
        "FROM run WHERE job_id = job.id AND trigger = 3 AND id > ?2) AND NOT EXISTS ("
        "SELECT 1 FROM run WHERE job_id = job.id AND id <= ?2 AND outlives_node)",
        DW_SCHEDULE_ON_START, last_run_id);
    dw_sim_expect(sim, id == 0, "job %d has the wrong number of runs for this start", (int)id);
}

static void disturb_clock(dw_sim *sim)
{
    int choice = dw_sim_pick(sim, 4);
    /* Only some worlds step back, so that the others can be held to the stricter count. */
    if (choice < 2 && sim->seed % 3 == 0)
        dw_sim_step_wall_ms(sim, choice ? -dw_sim_pick(sim, 30000) : -3 * DW_HOUR_MS);
    else
        dw_sim_step_wall_ms(sim, choice % 2 ? dw_sim_pick(sim, 30000) : long_gap_ms(sim));
}

static void spoil_a_step(dw_sim *sim)
{
    int choice = dw_sim_pick(sim, 7);
    if (choice < 4)
        sim->disk.next_commit = choice == 0   ? DW_COMMIT_IS_LOST
                                : choice == 1 ? DW_COMMIT_IS_REFUSED
                                              : DW_COMMIT_LANDS_BUT_FAILS;
    else
        sim->disk.calls_until_fault = 1 + dw_sim_pick(sim, 20);
}

static void disturb_disk(dw_sim *sim)
{
    static const int rooms_mib[] = { 0, 10, 34, 50 };
    if (dw_sim_pick(sim, 8) > 0) {
        spoil_a_step(sim);
        return;
    }
    sim->disk.room_bytes = rooms_mib[dw_sim_pick(sim, G_N_ELEMENTS(rooms_mib))] * (int64_t)DW_MIB;
    dw_sim_settle(sim);
}

static void let_something_happen(dw_sim *sim)
{
    if (sim->disk.room_bytes < DW_SIM_ROOM_BYTES && dw_sim_pick(sim, 6) == 0) {
        sim->disk.room_bytes = DW_SIM_ROOM_BYTES;
        dw_sim_settle(sim);
    }
    int choice = dw_sim_pick(sim, 100);
    if (choice < 50) {
        /* Now and then the engine comes late, and finds due times and requests together. */
        int64_t lag_ms = choice < 15 ? dw_sim_pick(sim, 4000) : 0;
        sim->now_ms += lag_ms;
        sim->mono_ms += lag_ms;
        send_requests(sim);
        dw_sim_settle(sim);
    } else if (choice < 80) {
        dw_sim_advance_ms(sim, dw_sim_pick(sim, choice < 73 ? 3000 : 15000));
    } else if (choice < 86) {
        disturb_disk(sim);
    } else if (choice < 90) {
        go_down(sim);
    } else if (choice < 93) {
        disturb_clock(sim);
    } else if (choice < 95) {
        dw_sim_sweep(sim);
    } else {
        dw_check_explanations(sim);
    }
}

/* Nodes renew their leases each second, so a cluster sleeps through most of a long wait. */
static void pass_idle_time(dw_sim *sim, int64_t duration_ms)
{
    int64_t slept_ms = sim->node_count > 1 ? MAX(0, duration_ms - 10 * DW_SECOND_MS) : 0;
    sim->now_ms += slept_ms;
    sim->mono_ms += slept_ms;
    dw_sim_advance_ms(sim, duration_ms - slept_ms);
}

static void mend_disk(dw_sim *sim)
{
    sim->script = sim->flows ? sim->script : NULL;
    dw_sim_disk_mend(&sim->disk);
    dw_sim_settle(sim);
    for (int waited_s = 0; dw_round_lacks_store(&sim->engine->round); waited_s++) {
        dw_sim_expect(sim, waited_s < 30, "the engine does not find its store again");
        dw_sim_advance_ms(sim, DW_SECOND_MS);
    }
}

static void expect_all_work_to_end(dw_sim *sim)
{
    mend_disk(sim);
    dw_sim_wind_down(sim);
    const char *unfinished =
        "SELECT (SELECT count(*) FROM job WHERE state <= ?1 AND NOT is_alert) + "
        "(SELECT count(*) FROM run WHERE state NOT BETWEEN 3 AND 6)";
    for (int64_t wait_ms = 500; dw_sim_ask(sim, unfinished, DW_JOB_PAUSED) > 0; wait_ms *= 4) {
        dw_sim_expect(sim, wait_ms < 100 * DW_DAY_MS, "some work never ends");
        dw_sim_work_off_tasks(sim);
        pass_idle_time(sim, wait_ms);
    }
}

static dw_sim *make_world(dw_sim *(*make)(int seed), int number)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    if (count_worlds(1) > 1)
        dw_log_configure(DW_LOG_TEXT, DW_LOG_ERROR + 1);
    dw_sim *sim = make(number_from("DUEWHEEL_SIM_SEED", 0) + number);
    sim->script = dw_sim_random_fate;
    return sim;
}

TEST_EACH(the_promises_hold_in_a_random_world, count_worlds(1))
{
    g_autoptr(dw_sim) sim = make_world(dw_sim_new, _i);
    if (sim->seed % 4 == 1) {
        /* Both clocks, so that the engine sees no jump. */
        sim->mono_ms += SPRING_MS - sim->now_ms;
        sim->now_ms = SPRING_MS;
        dw_sim_settle(sim);
    }
    for (int left = dw_sim_pick(sim, 8) ? EVENTS : EVENTS_IN_A_LONG_LIFE; left > 0; left--)
        let_something_happen(sim);
    expect_all_work_to_end(sim);
}
END_TEST

static void revive(dw_sim *sim)
{
    sim->node->is_frozen = sim->node->is_cut_off = false;
    dw_sim_turn_to(sim, sim->node);
    if (sim->engine)
        dw_sim_settle(sim);
    else
        dw_sim_restart(sim);
}

static void lose_node(dw_sim *sim)
{
    int choice = dw_sim_pick(sim, 5);
    if (choice == 0)
        stop_gracefully(sim);
    if (choice < 2)
        dw_sim_crash(sim);
    sim->node->is_frozen = choice == 2;
    sim->node->is_cut_off = choice > 2;
    dw_sim_turn_to(sim, sim->node);
}

static void let_something_happen_to_a_node(dw_sim *sim)
{
    dw_sim_turn_to(sim, &sim->nodes[dw_sim_pick(sim, sim->node_count)]);
    int choice = dw_sim_pick(sim, 100);
    if (choice < 30) {
        dw_sim_advance_ms(sim, dw_sim_pick(sim, choice < 22 ? 2000 : 15000));
    } else if (choice < 32) {
        disturb_clock(sim);
    } else if (!dw_sim_node_is_awake(sim->node) || (sim->node->is_cut_off && choice < 65)) {
        if (choice < 65)
            revive(sim);
    } else if (choice < 80) {
        send_requests(sim);
        dw_sim_settle(sim);
    } else if (choice < 86) {
        spoil_a_step(sim);
    } else if (choice < 97) {
        lose_node(sim);
    } else {
        dw_sim_sweep(sim);
    }
}

TEST_EACH(the_promises_hold_with_three_nodes_on_one_store, count_worlds(5))
{
    g_autoptr(dw_sim) sim = make_world(dw_sim_new_cluster, _i);
    for (int i = 0; i < 2 * EVENTS; i++)
        let_something_happen_to_a_node(sim);
    /* In two worlds of three, some node never comes back. */
    for (int i = sim->seed % 3; i < sim->node_count; i++) {
        dw_sim_turn_to(sim, &sim->nodes[i]);
        revive(sim);
    }
    expect_all_work_to_end(sim);
}
END_TEST

static void let_something_happen_to_hosts(dw_sim *sim, dw_sim_hosts *hosts)
{
    dw_sim_turn_to(sim, &sim->nodes[dw_sim_pick(sim, sim->node_count)]);
    int choice = dw_sim_pick(sim, 100);
    if (choice < 25)
        dw_sim_advance_ms(sim, dw_sim_pick(sim, choice < 22 ? 2000 : 35000));
    else if (!dw_sim_node_is_awake(sim->node) || sim->node->is_cut_off)
        revive(sim);
    else if (choice < 93)
        dw_sim_hosts_act(hosts);
    else if (choice < 96)
        spoil_a_step(sim);
    else if (sim->node_count > 1)
        lose_node(sim);
    else
        go_down(sim);
}

TEST_EACH(an_agents_command_starts_once_and_keeps_its_result, count_worlds(8))
{
    g_autoptr(dw_sim_hosts) hosts = NULL;
    bool has_three_nodes = (number_from("DUEWHEEL_SIM_SEED", 0) + _i) % 4 == 3;
    g_autoptr(dw_sim) sim = make_world(has_three_nodes ? dw_sim_new_cluster : dw_sim_new, _i);
    hosts = dw_sim_hosts_new(sim);
    for (int i = 0; i < 2 * EVENTS; i++)
        let_something_happen_to_hosts(sim, hosts);
    for (int i = 0; i < sim->node_count; i++) {
        dw_sim_turn_to(sim, &sim->nodes[i]);
        revive(sim);
    }
    mend_disk(sim);
    dw_sim_hosts_finish(hosts);
}
END_TEST

static void let_something_happen_to_flows(dw_sim *sim)
{
    dw_sim_turn_to(sim, &sim->nodes[dw_sim_pick(sim, sim->node_count)]);
    int choice = dw_sim_pick(sim, 100);
    if (choice < 35) {
        dw_sim_advance_ms(sim, dw_sim_pick(sim, choice < 28 ? 1500 : 7000));
    } else if (!dw_sim_node_is_awake(sim->node) || sim->node->is_cut_off) {
        revive(sim);
    } else if (choice < 85) {
        send_requests(sim);
        dw_sim_settle(sim);
    } else if (choice < 87) {
        disturb_clock(sim);
    } else if (choice < 93) {
        spoil_a_step(sim);
    } else {
        (sim->node_count > 1 ? lose_node : go_down)(sim);
    }
}

TEST_EACH(a_join_starts_once_and_never_early_and_no_follower_is_forgotten, count_worlds(5))
{
    bool has_three_nodes = (number_from("DUEWHEEL_SIM_SEED", 0) + _i) % 4 == 3;
    g_autoptr(dw_sim) sim = make_world(has_three_nodes ? dw_sim_new_cluster : dw_sim_new, _i);
    dw_sim_begin_flows(sim);
    for (int i = 0; i < 2 * EVENTS; i++)
        let_something_happen_to_flows(sim);
    for (int i = 0; i < sim->node_count; i++) {
        dw_sim_turn_to(sim, &sim->nodes[i]);
        revive(sim);
    }
    mend_disk(sim);
    dw_sim_release_flows(sim);
    const char *unfinished = "SELECT count(*) FROM run WHERE state NOT BETWEEN 3 AND 6";
    for (int waits = 0; dw_sim_ask_with(sim, unfinished, NULL, 0) > 0; waits++) {
        dw_sim_expect(sim, waits < 500, "some work never ends");
        pass_idle_time(sim, 10 * DW_SECOND_MS + waits * DW_MINUTE_MS);
    }
}
END_TEST
