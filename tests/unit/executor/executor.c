#include "tests/unit/executor/receiver.h"
#include "tests/unit/executor/rig.h"

#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static trial *on_worker(trial *t, const char *pool, int worker)
{
    t->launch.pool = pool;
    t->launch.worker = worker;
    return t;
}

static trial *echo_request(rig *r, const receiver *server)
{
    return rig_request(r, rig_text(r, "%s/echo", server->url));
}

TEST(a_pool_changes_kind_while_attempts_are_in_flight)
{
    g_autoptr(rig) r = rig_new();
    g_autoptr(receiver) server = receiver_new();
    rig_shape(r, (dw_pool_shape){ .name = "p", .core = 3, .max = 3 });
    trial *command = rig_start(r, on_worker(rig_shell(r, "sleep 600"), "p", 3));

    rig_shape(r, (dw_pool_shape){ .name = "p", .shares_loop = true, .max = 100 });
    WAIT_UNTIL(g_str_equal(rig_workers(r, "p"), "1 3"));
    trial *hanging = rig_request(r, rig_text(r, "%s/hang", server->url));
    rig_start(r, on_worker(hanging, "p", 1));
    assert_result(rig_run(r, on_worker(echo_request(r, server), "p", 1)), DW_REASON_SUCCEEDED, 200);

    rig_shape(r, (dw_pool_shape){ .name = "p", .core = 2, .max = 2 });
    assert_result(rig_run(r, on_worker(echo_request(r, server), "p", 2)), DW_REASON_SUCCEEDED, 200);
    r->runner->remove_pool(r->runner, "p");
    WAIT_UNTIL(g_str_equal(rig_workers(r, "p"), "1 3"));
    ck_assert_int_eq(command->report_count + hanging->report_count, 0);
    r->runner->interrupt(r->runner, &command->launch, 0);
    r->runner->interrupt(r->runner, &hanging->launch, 0);
    WAIT_UNTIL(g_str_equal(rig_workers(r, "p"), ""));
}
END_TEST

TEST(one_batch_reaches_several_workers)
{
    g_autoptr(rig) r = rig_new();
    dw_launch *launches[3];
    for (int i = 0; i < 3; i++) {
        trial *t =
            rig_shell(r, "touch $$; until [ $(ls [0-9]* | wc -l) = 3 ]; do sleep 0.01; done");
        t->action.command.cwd = r->folder;
        launches[i] = &on_worker(t, "threads", 2 * i + 1)->launch;
    }
    r->runner->launch(r->runner, launches, 3);
    for (int i = 0; i < 3; i++)
        assert_result(rig_await((trial *)launches[i]), DW_REASON_SUCCEEDED, 0);
    ck_assert_str_eq(rig_workers(r, "threads"), "1 3 5");
}
END_TEST

TEST(a_launch_past_max_workers_is_postponed)
{
    g_autoptr(rig) r = rig_new_with((dw_executor_options){ .max_workers = 2 });
    rig_start(r, rig_shell(r, "sleep 600"));
    const dw_result *result = rig_run(r, on_worker(rig_shell(r, "true"), "threads", 2));
    ck_assert(result->postponed);
    assert_contains(result->error, "--max-workers");
}
END_TEST

/* With each further descriptor the launch gets a step further, and never fails. */
TEST_EACH(a_launch_that_lacks_descriptors_is_postponed, 2)
{
    g_autoptr(rig) r = rig_new();
    char silent_url[32];
    g_auto(dw_fd) silent = bind_loopback(silent_url);
    listen(silent, SOMAXCONN);
    const dw_result *result = NULL;
    int spare_count = 0;
    do {
        trial *t = _i ? rig_shell(r, "sleep 600") : rig_request(r, silent_url);
        t->launch.timeout_ms = 300;
        t->launch.wants_handover = true;
        leave_descriptors(spare_count++);
        result = rig_run(r, on_worker(t, "threads", 1));
        leave_descriptors(-1);
    } while (result->postponed && spare_count < 20);
    ck_assert_int_gt(spare_count, 2);
    assert_result(result, DW_REASON_TIMEOUT, DW_NO_CODE);
}
END_TEST

static sem_t stuck_worker_gate;

static void report_and_get_stuck(dw_launch *launch)
{
    ((trial *)launch)->report_count++;
    sem_wait(&stuck_worker_gate);
}

static void get_loop_stuck(rig *r, const receiver *server)
{
    sem_init(&stuck_worker_gate, 0, 0);
    trial *t = echo_request(r, server);
    t->launch.report = report_and_get_stuck;
    rig_run(r, t);
}

TEST(a_stuck_worker_is_replaced_and_still_reports)
{
    g_autoptr(rig) r = rig_new();
    g_autoptr(receiver) server = receiver_new();
    trial *stranded = rig_start(r, rig_request(r, rig_text(r, "%s/hang", server->url)));
    get_loop_stuck(r, server);
    trial *behind = rig_start(r, echo_request(r, server));

    r->runner->abandon(r->runner, &stranded->launch);
    ck_assert(rig_await(behind)->postponed);
    assert_result(rig_run(r, echo_request(r, server)), DW_REASON_SUCCEEDED, 200);
    ck_assert_int_eq(stranded->report_count, 0);
    sem_post(&stuck_worker_gate);
    assert_result(rig_await(stranded), DW_REASON_INTERRUPTED, DW_NO_CODE);
}
END_TEST

TEST(a_launch_that_is_interrupted_before_it_starts_sends_nothing)
{
    g_autoptr(rig) r = rig_new();
    g_autoptr(receiver) server = receiver_new();
    get_loop_stuck(r, server);
    trial *t = rig_start(r, echo_request(r, server));
    r->runner->interrupt(r->runner, &t->launch, DW_HOUR_MS);
    sem_post(&stuck_worker_gate);
    assert_result(rig_await(t), DW_REASON_INTERRUPTED, DW_NO_CODE);
    ck_assert_int_eq(server->request_count, 1);
}
END_TEST

TEST(an_interrupt_may_race_with_the_end_of_its_attempt)
{
    g_autoptr(rig) r = rig_new();
    g_autoptr(receiver) server = receiver_new();
    for (int i = 0; i < dw_test_size(200, 5000); i++) {
        trial *t = rig_start(r, i % 2 ? rig_shell(r, "true") : echo_request(r, server));
        g_usleep(i % 200 * 10);
        while (t->report_count == 0)
            r->runner->interrupt(r->runner, &t->launch, 0);
        dw_reason outcome = t->launch.result.outcome;
        ck_assert(outcome == DW_REASON_SUCCEEDED || outcome == DW_REASON_INTERRUPTED);
    }
}
END_TEST

TEST(freeing_the_executor_interrupts_what_is_in_flight)
{
    g_autoptr(rig) r = rig_new();
    g_autoptr(receiver) server = receiver_new();
    trial *request = rig_start(r, rig_request(r, rig_text(r, "%s/hang", server->url)));
    trial *command = rig_start(r, rig_shell(r, "trap '' TERM; echo pid $$; exec sleep 600"));
    pid_t pid = (pid_t)strtol(rig_await_output(r, command, "pid "), NULL, 10);
    g_clear_pointer(&r->executor, dw_executor_free);
    assert_result(&request->launch.result, DW_REASON_INTERRUPTED, DW_NO_CODE);
    assert_result(&command->launch.result, DW_REASON_INTERRUPTED, DW_NO_CODE);
    ck_assert(!is_running(pid));
}
END_TEST

#define WORKER_COUNT 8

static const struct {
    const char *line; /* NULL: it cannot start. */
    bool times_out, is_interrupted;
    dw_reason outcome;
} mishaps[] = {
    { "kill -KILL $$", false, false, DW_REASON_SIGNAL },
    { "sleep 600 & sleep 600", true, false, DW_REASON_TIMEOUT },
    { "trap '' TERM; sleep 600 & echo ready; wait", false, true, DW_REASON_INTERRUPTED },
    { "yes", true, false, DW_REASON_TIMEOUT },
    { NULL, false, false, DW_REASON_LAUNCH },
};

static void suffer_mishap_on_every_worker(rig *r, size_t kind)
{
    trial *trials[WORKER_COUNT];
    for (int i = 0; i < WORKER_COUNT; i++) {
        trials[i] = mishaps[kind].line ? rig_shell(r, mishaps[kind].line)
                                       : rig_program(r, (const char *[]){ "/no/such", NULL });
        trials[i]->launch.timeout_ms = mishaps[kind].times_out ? 20 : DW_HOUR_MS;
        trials[i]->launch.wants_handover = i % 2;
        rig_start(r, on_worker(trials[i], "fixed", i + 1));
    }
    for (int i = 0; i < WORKER_COUNT && mishaps[kind].is_interrupted; i++) {
        rig_await_output(r, trials[i], "ready");
        r->runner->interrupt(r->runner, &trials[i]->launch, 10);
    }
    for (int i = 0; i < WORKER_COUNT; i++) {
        ck_assert_int_eq(rig_await(trials[i])->outcome, mishaps[kind].outcome);
        dw_result_clear(&trials[i]->launch.result);
    }
}

static unsigned count_running_children(void)
{
    g_autoptr(GArray) children = list_children();
    unsigned count = 0;
    for (unsigned i = 0; i < children->len; i++)
        count += is_running(g_array_index(children, pid_t, i));
    return count;
}

/* The first round adopts no orphans, so a zombie is one that the executor did not reap. The second
 * adopts them all, so no process that is left running can hide. */
TEST_EACH(mishaps_leave_no_thread_descriptor_or_process, 2)
{
    prctl(PR_SET_CHILD_SUBREAPER, _i);
    int descriptors_at_start = count_descriptors();
    g_autoptr(rig) r = rig_new();
    rig_shape(r, (dw_pool_shape){ .name = "fixed", .core = WORKER_COUNT, .max = WORKER_COUNT });
    suffer_mishap_on_every_worker(r, 0);
    int thread_count = count_threads(), descriptor_count = count_descriptors();
    ck_assert_int_le(descriptor_count - descriptors_at_start, 2 * (WORKER_COUNT + 1) + 1);

    for (size_t round = 0; round * WORKER_COUNT < 500; round++)
        suffer_mishap_on_every_worker(r, round % G_N_ELEMENTS(mishaps));
    ck_assert_str_eq(rig_workers(r, "fixed"), "1 2 3 4 5 6 7 8");
    ck_assert_int_eq(count_threads(), thread_count);
    ck_assert_int_eq(count_descriptors(), descriptor_count);

    g_clear_pointer(&r->executor, dw_executor_free);
    WAIT_UNTIL(count_threads() == thread_count - WORKER_COUNT - 1);
    ck_assert_int_eq(count_descriptors(), descriptors_at_start);
    WAIT_UNTIL(count_running_children() == 0);
    if (_i == 0)
        ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}
END_TEST
