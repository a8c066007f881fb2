#include "scheduler/keeper/process.h"

#include "scheduler/keeper/masking.h"
#include "scheduler/keeper/session.h"
#include "scheduler/keeper/spawn.h"

#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define TERM_GRACE_MS (5 * DW_SECOND_MS)
/* After KILL, the wait for processes that we have no right or no way to end. */
#define KILL_GRACE_MS 500
/* How often to poll for changes that no descriptor reports. */
#define POLL_INTERVAL_MS 10
#define SPOOL_LOOK_MS 100
#define MAX_HANDOVER_SIZE DW_MIB
#define READ_SIZE (64 * DW_KIB)
#define MAX_PIPE_SIZE DW_MIB

/* What is waited for. Each fd is -1 once it has no more to say. */
enum {
    ON_EXIT,
    ON_OUTPUT,
    ON_HANDOVER,
    ON_LINE,
    ON_STOP,
    WATCH_COUNT
};

typedef struct {
    const dw_process_host *host;
    const dw_launch *launch;
    dw_spool_writer *spool;
    pid_t pid;              /* Also its session's id, and ours until we reap it. */
    GArray *inner_sessions; /* Their ids, or NULL. They are looked for only to stop it. */

    struct pollfd watches[WATCH_COUNT];
    dw_masker *maskers[WATCH_COUNT]; /* Each is NULL until its pipe gives something. */
    dw_fd error_pipe;
    GByteArray *handover;
    bool handover_was_cut;

    int64_t deadline_mono_ms;
    int64_t kill_at_mono_ms;   /* DW_NEVER_MS until it is interrupted. */
    dw_reason stop_reason;     /* DW_REASON_NONE until TERM is sent. */
    int64_t grace_end_mono_ms; /* When KILL is due, unless an interrupt says sooner. */
    int64_t killed_at_mono_ms; /* DW_UNSET_MS until KILL is sent. */
} process_state;

static void keep_for_handover(process_state *process, const uint8_t *bytes, size_t length)
{
    if (process->handover_was_cut)
        return;
    process->handover = g_byte_array_append(process->handover ?: g_byte_array_new(), bytes, length);
    if (process->handover->len > (process->launch->large_handover_max ?: MAX_HANDOVER_SIZE)) {
        g_clear_pointer(&process->handover, g_byte_array_unref);
        process->handover_was_cut = true;
    }
}

static void keep(const process_state *process, dw_masked piece)
{
    dw_spool_append(process->spool, piece.bytes, piece.length);
}

/* Reads only once, so that a flood of output cannot hold off the timeout. Returns the length. */
static size_t read_pipe(process_state *process, int pipe)
{
    uint8_t bytes[READ_SIZE];
    ssize_t length = read(process->watches[pipe].fd, bytes, sizeof bytes);
    if (length == 0)
        dw_fd_clear(&process->watches[pipe].fd);
    if (length <= 0)
        return 0;
    if (pipe == ON_HANDOVER)
        keep_for_handover(process, bytes, length);
    if (!process->maskers[pipe])
        process->maskers[pipe] = dw_masker_for(process->launch, process->host->own_needles, NULL);
    keep(process, dw_masker_pass(process->maskers[pipe], bytes, length));
    return length;
}

/* Reads what the command wrote. Whatever keeps the pipe open beyond that is in the background. */
static void finish_pipe(process_state *process, int pipe)
{
    int *fd = &process->watches[pipe].fd;
    for (size_t total = 0; *fd >= 0 && total <= MAX_PIPE_SIZE;) {
        size_t length = read_pipe(process, pipe);
        if (length == 0)
            break;
        total += length;
    }
    if (*fd >= 0)
        dw_guardian_drain(process->host->guardian, *fd);
    dw_fd_clear(fd);
    if (process->maskers[pipe])
        keep(process,
             dw_masker_end(process->maskers[pipe], process->stop_reason != DW_REASON_NONE));
}

static guint count_inner_sessions(const process_state *process)
{
    return process->inner_sessions ? process->inner_sessions->len : 0;
}

static pid_t inner_session(const process_state *process, guint index)
{
    return g_array_index(process->inner_sessions, pid_t, index);
}

static bool is_own_session(pid_t session, const void *owner)
{
    const process_state *process = owner;
    bool is_own = session == process->pid;
    for (guint i = 0; i < count_inner_sessions(process); i++)
        is_own |= session == inner_session(process, i);
    return is_own;
}

static bool add_inner_session(pid_t session, void *owner)
{
    process_state *process = owner;
    if (!process->inner_sessions)
        process->inner_sessions = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(process->inner_sessions, session);
    dw_guardian_guard(process->host->guardian, session);
    return true;
}

/* Says whether a process was running. */
static bool signal_all(process_state *process, int signal)
{
    if (signal == SIGTERM || signal == SIGKILL)
        dw_sessions_add_inner(is_own_session, add_inner_session, process);
    bool is_any_left = dw_session_signal(process->pid, signal);
    for (guint i = count_inner_sessions(process); i-- > 0;) {
        if (dw_session_signal(inner_session(process, i), signal)) {
            is_any_left = true;
        } else { /* Its id may go to a stranger now. */
            dw_guardian_release(process->host->guardian, inner_session(process, i));
            g_array_remove_index_fast(process->inner_sessions, i);
        }
    }
    return is_any_left;
}

static dw_result exit_result(const dw_command_action *command, int status)
{
    dw_result result = DW_RESULT(DW_REASON_SIGNAL);
    if (WIFSIGNALED(status)) {
        result.code = WTERMSIG(status);
        const char *name = sigabbrev_np(result.code);
        result.error = name ? g_strconcat("ended by SIG", name, NULL) : NULL;
        return result;
    }
    result.code = WEXITSTATUS(status);
    bool is_ok = command->ok_codes[result.code / 64] >> result.code % 64 & 1;
    result.outcome = is_ok ? DW_REASON_SUCCEEDED : DW_REASON_EXIT_CODE;
    return result;
}

static dw_result judge(const process_state *process, int status)
{
    dw_error err;
    if (process->error_pipe >= 0 && read(process->error_pipe, &err, sizeof err) == sizeof err)
        return dw_launch_failure(err.message, err.status == DW_UNAVAILABLE);
    if (process->stop_reason != DW_REASON_NONE && process->stop_reason != DW_REASON_SIGNAL)
        return DW_RESULT(process->stop_reason);
    return exit_result(&process->launch->action->command, status);
}

static dw_result reap(const process_state *process)
{
    dw_guardian_release(process->host->guardian, process->pid);
    for (guint i = 0; i < count_inner_sessions(process); i++)
        dw_guardian_release(process->host->guardian, inner_session(process, i));
    int status = 0;
    struct rusage usage;
    pid_t reaped = wait4(process->pid, &status, 0, &usage);
    g_assert(reaped == process->pid);
    dw_result result = judge(process, status);
    result.cpu_us = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                    usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    return result;
}

static dw_result finish(process_state *process)
{
    finish_pipe(process, ON_HANDOVER);
    finish_pipe(process, ON_OUTPUT);
    dw_result result = reap(process);
    result.handover = process->handover ? g_byte_array_free_to_bytes(process->handover) : NULL;
    result.handover_was_cut = process->handover_was_cut;
    result.handover_has_secret =
        result.handover && dw_masker_has_masked(process->maskers[ON_HANDOVER]);

    g_clear_pointer(&process->maskers[ON_HANDOVER], dw_masker_free);
    g_clear_pointer(&process->maskers[ON_OUTPUT], dw_masker_free);
    dw_fd_clear(&process->watches[ON_EXIT].fd);
    dw_fd_clear(&process->error_pipe);
    g_clear_pointer(&process->inner_sessions, g_array_unref);
    return result;
}

/* CLD_EXITED or its like for the first process, or 0 while that runs. */
static int peek_ending(const process_state *process)
{
    siginfo_t info = { 0 };
    waitid(P_PID, process->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid ? info.si_code : 0;
}

/* A command that exits may mean to leave something running. One that a signal ends does not. */
static dw_reason find_stop_reason(const process_state *process, int ending, int64_t now_mono_ms)
{
    if (ending)
        return ending == CLD_EXITED ? DW_REASON_NONE : DW_REASON_SIGNAL;
    if (now_mono_ms >= process->deadline_mono_ms)
        return DW_REASON_TIMEOUT;
    return process->kill_at_mono_ms == DW_NEVER_MS ? DW_REASON_NONE : DW_REASON_INTERRUPTED;
}

static void begin_stop(process_state *process, dw_reason reason, int64_t now_mono_ms)
{
    if (reason == DW_REASON_NONE)
        return;
    process->stop_reason = reason;
    int64_t deadline_mono_ms = process->deadline_mono_ms;
    process->grace_end_mono_ms =
        (reason == DW_REASON_INTERRUPTED ? deadline_mono_ms : now_mono_ms) + TERM_GRACE_MS;
    signal_all(process, SIGTERM);
    signal_all(process, SIGCONT); /* A suspended process would not see it. */
}

/* A command that is being stopped has ended only when all of its sessions have. */
static bool continue_stop(process_state *process, bool first_has_ended, int64_t now_mono_ms)
{
    if (now_mono_ms < MIN(process->grace_end_mono_ms, process->kill_at_mono_ms)) {
        bool is_worth_counting = first_has_ended || count_inner_sessions(process) > 0;
        return is_worth_counting && !signal_all(process, 0) && first_has_ended;
    }
    if (process->killed_at_mono_ms == DW_UNSET_MS)
        process->killed_at_mono_ms = now_mono_ms;
    bool is_any_left = signal_all(process, SIGKILL);
    return first_has_ended &&
           (!is_any_left || now_mono_ms >= process->killed_at_mono_ms + KILL_GRACE_MS);
}

/* Does whatever is due, be it after an exit, an interrupt or the timeout. */
static bool has_ended(process_state *process)
{
    int64_t now_mono_ms = dw_mono_ms();
    int ending = peek_ending(process);
    if (process->stop_reason == DW_REASON_NONE)
        begin_stop(process, find_stop_reason(process, ending, now_mono_ms), now_mono_ms);
    if (process->stop_reason == DW_REASON_NONE)
        return ending;
    if (!continue_stop(process, ending != 0, now_mono_ms))
        return false;
    /* A process that was forked while the session was being counted does not get away. */
    signal_all(process, SIGKILL);
    return true;
}

static int64_t next_look_mono_ms(const process_state *process)
{
    if (process->stop_reason != DW_REASON_NONE || process->watches[ON_EXIT].fd < 0)
        return dw_mono_ms() + POLL_INTERVAL_MS;
    int64_t rest_ms = process->watches[ON_LINE].fd < 0 ? SPOOL_LOOK_MS : DW_HOUR_MS;
    return MIN(process->deadline_mono_ms, dw_mono_ms() + rest_ms);
}

/* Says whether there was more than output. */
static bool take_news(process_state *process)
{
    struct pollfd *watches = process->watches;
    for (int pipe = ON_OUTPUT; pipe <= ON_HANDOVER; pipe++) {
        if (watches[pipe].revents)
            read_pipe(process, pipe);
    }
    if (watches[ON_EXIT].revents)
        dw_fd_clear(&watches[ON_EXIT].fd);
    if (watches[ON_LINE].revents && read(watches[ON_LINE].fd, &(char){ 0 }, 1) <= 0)
        watches[ON_LINE].fd = -1;
    if (watches[ON_STOP].revents) {
        watches[ON_STOP].fd = -1;
        process->kill_at_mono_ms = MIN(process->kill_at_mono_ms, dw_mono_ms() + TERM_GRACE_MS);
    }
    return watches[ON_EXIT].revents || watches[ON_LINE].revents || watches[ON_STOP].revents;
}

static void read_until_next_look(process_state *process)
{
    int64_t until_mono_ms = next_look_mono_ms(process);
    do
        poll(process->watches, WATCH_COUNT, (int)MAX(until_mono_ms - dw_mono_ms(), 0));
    while (!take_news(process) && dw_mono_ms() < until_mono_ms);
    int64_t asked_mono_ms = dw_spool_kill_at_mono_ms(process->spool->fd);
    process->kill_at_mono_ms = MIN(process->kill_at_mono_ms, asked_mono_ms);
}

dw_result dw_process_run(const dw_process_host *host, const dw_launch *launch,
                         dw_spool_writer *spool, int line)
{
    if (dw_spool_kill_at_mono_ms(spool->fd) != DW_NEVER_MS)
        return DW_RESULT(DW_REASON_INTERRUPTED);
    /* The clock rounds down, and a timeout must not come early. */
    process_state process = { host,
                              launch,
                              spool,
                              .deadline_mono_ms = dw_mono_ms() + 1 + launch->timeout_ms,
                              .kill_at_mono_ms = DW_NEVER_MS,
                              .killed_at_mono_ms = DW_UNSET_MS };
    dw_pipes pipes;
    dw_error err;
    if (dw_spawn(launch, &host->inherited, host->guardian, &process.pid, &pipes, &err) != DW_OK)
        return dw_launch_failure(err.message, err.status == DW_UNAVAILABLE);
    process.error_pipe = pipes.error;
    int fds[] = { [ON_EXIT] = pidfd_open(process.pid, 0),
                  [ON_OUTPUT] = pipes.output,
                  [ON_HANDOVER] = pipes.handover,
                  [ON_LINE] = line,
                  [ON_STOP] = host->stop_fd };
    for (int i = 0; i < WATCH_COUNT; i++)
        process.watches[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
    do
        read_until_next_look(&process);
    while (!has_ended(&process));
    return finish(&process);
}
