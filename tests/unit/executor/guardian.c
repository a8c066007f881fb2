#include "scheduler/keeper/guardian.h"
#include "tests/unit/executor/rig.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

typedef struct {
    pid_t keeper, command, commands_child, background;
} cast;

static pid_t only_child(void)
{
    g_autoptr(GArray) children = list_children();
    ck_assert_uint_eq(children->len, 1);
    return g_array_index(children, pid_t, 0);
}

/* Runs one command to its end and leaves another running, tells of them, and waits to die. */
static G_NORETURN void play_server(int report_fd)
{
    setpgid(0, 0);
    ck_assert(signal(SIGINT, SIG_DFL) != SIG_ERR);
    rig *r = rig_new();
    cast pids = { 0 };
    const dw_result *ended = rig_run(r, rig_shell(r, "sleep 100 & echo $!"));
    pids.background = (pid_t)strtol(rig_string(r, ended->output), NULL, 10);
    pids.keeper = only_child();
    trial *running =
        rig_start(r, rig_shell(r, "trap '' TERM INT; sleep 100 & echo is $$ $!; wait"));
    char *rest = NULL;
    pids.command = (pid_t)strtol(rig_await_output(r, running, "is "), &rest, 10);
    pids.commands_child = (pid_t)strtol(rest, NULL, 10);
    rig_remove_folder(r);
    ck_assert_int_eq(write(report_fd, &pids, sizeof pids), sizeof pids);
    for (;;)
        pause();
}

TEST_EACH(commands_that_may_not_outlive_the_server_die_with_it, 2)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    pid_t server = fork();
    if (server == 0)
        play_server(ends[1]);
    close(ends[1]);
    cast pids;
    ck_assert_int_eq(read(ends[0], &pids, sizeof pids), sizeof pids);
    ck_assert(is_running(pids.command) && is_running(pids.commands_child));

    killpg(server, _i ? SIGINT : SIGKILL);
    waitpid(server, NULL, 0);
    WAIT_UNTIL(!is_running(pids.command) && !is_running(pids.commands_child));
    WAIT_UNTIL(!is_running(pids.keeper));
    ck_assert(is_running(pids.background));
    kill(pids.background, SIGKILL);
}
END_TEST

TEST(the_guardian_holds_none_of_the_servers_descriptors)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    int own_stdout = dup(STDOUT_FILENO), own_stderr = dup(STDERR_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    dw_guardian *guardian = NULL;
    dw_error err;
    dw_status status = dw_guardian_start(&guardian, &err);
    dup2(own_stdout, STDOUT_FILENO);
    dup2(own_stderr, STDERR_FILENO);
    close(ends[1]);
    ck_assert_int_eq(status, DW_OK);

    char byte = 0;
    ck_assert_int_eq(read(ends[0], &byte, 1), 0);
    ck_assert(is_running(only_child()));
    dw_guardian_free(guardian);
}
END_TEST

static void begin_session(void *context G_GNUC_UNUSED)
{
    setsid();
}

/* It returns once the script has put out a line. */
static pid_t start_guarded(dw_guardian *guardian, const char *script)
{
    pid_t pid = 0;
    g_auto(dw_fd) output = -1;
    ck_assert(g_spawn_async_with_pipes(NULL, (char *[]){ "/bin/sh", "-c", (char *)script, NULL },
                                       NULL, G_SPAWN_DO_NOT_REAP_CHILD, begin_session, NULL, &pid,
                                       NULL, &output, NULL, NULL));
    dw_guardian_guard(guardian, pid);
    ck_assert_int_eq(read(output, &(char){ 0 }, 1), 1);
    return pid;
}

/* The guardian takes a while to look through all processes, and the deadline may move meanwhile. */
TEST_EACH(a_command_that_starts_under_a_new_deadline_is_spared, 5)
{
    dw_guardian *guardian = NULL;
    dw_error err;
    ck_assert_int_eq(dw_guardian_start(&guardian, &err), DW_OK);
    pid_t old = start_guarded(guardian, "for i in $(seq 200); do sleep 100 & done; echo; wait");
    dw_guardian_set_deadline(guardian, dw_mono_ms());
    WAIT_UNTIL(!is_running(old));
    dw_guardian_set_deadline(guardian, dw_mono_ms() + DW_HOUR_MS);
    int status = -1;
    waitpid(start_guarded(guardian, "echo; sleep 0.1"), &status, 0);
    ck_assert_int_eq(status, 0);
    dw_guardian_free(guardian);
}
END_TEST
