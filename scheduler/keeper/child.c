/* Works like posix_spawn(), which can neither set a limit nor tell the guardian. */
#include "scheduler/keeper/child.h"

#include "scheduler/base/system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

/* In the child: where it writes the error number if the program does not start. */
#define REPORT_FD DW_CHILD_FDS

/* The child's side. It shares the keeper's memory, so it keeps to system calls. */

/* Leaves `*report` open whether or not it fails. */
static bool arrange_descriptors(const dw_child *child, int *report)
{
    int sources[DW_CHILD_FDS + 1] = { [REPORT_FD] = *report };
    memcpy(sources, child->fds, sizeof child->fds);
    /* Moves them all to higher numbers first, or placing one could close another. */
    for (int fd = 0; fd <= REPORT_FD; fd++) {
        bool is_in_the_way = sources[fd] >= 0 && sources[fd] <= REPORT_FD;
        if (is_in_the_way && (sources[fd] = fcntl(sources[fd], F_DUPFD, REPORT_FD + 1)) < 0)
            return false;
    }
    *report = sources[REPORT_FD];
    for (int fd = 0; fd < REPORT_FD; fd++) {
        if (sources[fd] < 0)
            close(fd);
        else if (dup2(sources[fd], fd) < 0)
            return false;
    }
    if (dup3(*report, REPORT_FD, O_CLOEXEC) < 0)
        return false;
    *report = REPORT_FD;
    /* Not every descriptor that libcurl opens is close-on-exec. */
    closefrom(REPORT_FD + 1);
    return true;
}

static void limit_descriptors(rlim_t wanted)
{
    struct rlimit limit;
    if (wanted == 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = MIN(wanted, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* It would inherit the keeper's blocked signals and ignored ones. */
static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static G_NORETURN G_GNUC_NO_INLINE void become_program(const dw_child *child, int report)
{
    const dw_invocation *invocation = child->invocation;
    /* Until it closes its descriptors it holds the guardian's lifeline too. So even if the keeper
     * is killed right now, the guardian acts only once it knows of this session. */
    pid_t session = setsid();
    if (child->guardian)
        dw_guardian_guard(child->guardian, session);
    if (arrange_descriptors(child, &report) && (!invocation->cwd || chdir(invocation->cwd) == 0)) {
        limit_descriptors(child->descriptor_limit);
        reset_signals();
        execve(invocation->program, (char *const *)invocation->argv, invocation->environment);
    }
    int error = errno;
    TEMP_FAILURE_RETRY(write(report, &error, sizeof error));
    _exit(EXIT_FAILURE);
}

/* The keeper's side. */

static G_GNUC_NO_INLINE pid_t start_child(const dw_child *child, int report)
{
    /* fork() would copy the page tables of the whole keeper for each command. */
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0)
        become_program(child, report); // NOLINT(clang-analyzer-unix.Vfork)
    return pid;
}

int dw_child_start(const dw_child *child, pid_t *pid)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    g_auto(dw_fd) report = ends[0];
    *pid = start_child(child, ends[1]);
    int error = *pid < 0 ? errno : 0;
    close(ends[1]);
    if (!error && TEMP_FAILURE_RETRY(read(report, &error, sizeof error)) > 0) {
        if (child->guardian)
            dw_guardian_release(child->guardian, *pid);
        TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
    }
    return error;
}
