#include "scheduler/keeper/guardian.h"

#include "scheduler/base/system.h"
#include "scheduler/base/units.h"
#include "scheduler/keeper/parcel.h"
#include "scheduler/keeper/session.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PID_LIMIT (1 << 22) /* The most that Linux allows. */
#define WORD_BITS 64
#define LIFELINE_FD 3 /* In the guardian. */
#define KILL_ROUNDS_MAX 20
#define INNER_SESSIONS_MAX 4096
#define OVERDUE_NAP_MS 250

/* A bit for each session, in memory that both processes share: starting a command wakes
 * nobody, and only the pages in use take room. */
typedef struct {
    _Atomic uint64_t words[PID_LIMIT / WORD_BITS];
    _Atomic int64_t deadline_mono_ms; /* 0 while there is none. */
} session_set;

struct dw_guardian {
    pid_t pid;
    dw_fd lifeline; /* A socket that carries pipes to drain. It closes when the keeper ends. */
    session_set *sessions;
};

/* The guardian's side. It is a fork, so it keeps to system calls. */

typedef struct {
    int epoll_fd;
    int pipe_count;
    bool keeper_is_alive;
} vigil;

static bool watch(const vigil *state, int fd)
{
    struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
    return epoll_ctl(state->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void unwatch_and_close(const vigil *state, int fd)
{
    epoll_ctl(state->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
    close(fd);
}

static void receive_pipe(vigil *state)
{
    dw_parcel parcel;
    if (!dw_parcel_receive(LIFELINE_FD, &parcel)) {
        unwatch_and_close(state, LIFELINE_FD);
        state->keeper_is_alive = false;
    } else if (parcel.fd_count == 1 && watch(state, parcel.fds[0])) {
        state->pipe_count++;
    } else if (parcel.fd_count == 1) {
        close(parcel.fds[0]);
    }
}

static void drain_pipe(vigil *state, int fd)
{
    char discarded[64 * DW_KIB];
    if (read(fd, discarded, sizeof discarded) == 0) {
        unwatch_and_close(state, fd);
        state->pipe_count--;
    }
}

static void handle_next_event(vigil *state, int timeout_ms)
{
    struct epoll_event event;
    if (epoll_wait(state->epoll_fd, &event, 1, timeout_ms) != 1)
        return;
    if (event.data.fd == LIFELINE_FD)
        receive_pipe(state);
    else
        drain_pipe(state, event.data.fd);
}

/* The inner sessions are kept apart from the shared set, from which nobody would remove them. */
typedef struct {
    const session_set *guarded;
    bool keeper_is_alive;
    pid_t inner[INNER_SESSIONS_MAX];
    int inner_count;
} kill_list;

/* The deadline is read after the session's bit, so one that began under a later deadline is spared.
 */
static bool is_listed(pid_t session, const void *context)
{
    const kill_list *list = context;
    bool is_found = (list->guarded->words[session / WORD_BITS] >> session % WORD_BITS & 1) &&
                    (!list->keeper_is_alive || list->guarded->deadline_mono_ms <= dw_mono_ms());
    for (int i = 0; i < list->inner_count; i++)
        is_found |= list->inner[i] == session;
    return is_found;
}

static bool list_inner(pid_t session, void *context)
{
    kill_list *list = context;
    if (list->inner_count == INNER_SESSIONS_MAX)
        return false;
    list->inner[list->inner_count++] = session;
    return true;
}

static void kill_sessions(const session_set *sessions, bool keeper_is_alive)
{
    kill_list list = { .guarded = sessions, .keeper_is_alive = keeper_is_alive };
    bool has_any = false;
    for (int word = 0; word < PID_LIMIT / WORD_BITS; word++) {
        for (uint64_t bits = sessions->words[word]; bits; bits &= bits - 1) {
            if (!has_any)
                dw_sessions_add_inner(is_listed, list_inner, &list);
            has_any = true;
            pid_t session = word * WORD_BITS + __builtin_ctzll(bits);
            if (is_listed(session, &list))
                killpg(session, SIGKILL);
        }
    }
    /* A process may fork while a round is under way. Some cannot be killed. */
    for (int round = 0; has_any && round < KILL_ROUNDS_MAX; round++)
        has_any = dw_sessions_signal(is_listed, &list, SIGKILL) > 0;
}

/* Says how long it may sleep, or -1. */
static int enforce_deadline(const session_set *sessions)
{
    int64_t deadline_mono_ms = sessions->deadline_mono_ms;
    if (deadline_mono_ms == 0)
        return -1;
    int64_t left_ms = deadline_mono_ms - dw_mono_ms();
    if (left_ms > 0)
        return (int)MIN(left_ms, G_MAXINT);
    kill_sessions(sessions, true);
    return OVERDUE_NAP_MS;
}

/* Keeps nothing of the keeper's: not its terminal, its name, its folder or its descriptors. */
static bool detach(int lifeline)
{
    setsid();
    prctl(PR_SET_NAME, "dw-guardian");
    dup2(lifeline, LIFELINE_FD);
    closefrom(LIFELINE_FD + 1);
    close(STDIN_FILENO);
    return open("/dev/null", O_RDWR) == STDIN_FILENO && dup2(STDIN_FILENO, STDOUT_FILENO) >= 0 &&
           dup2(STDIN_FILENO, STDERR_FILENO) >= 0 && chdir("/") == 0;
}

static G_NORETURN void keep_vigil(int lifeline, const session_set *sessions)
{
    if (!detach(lifeline))
        _exit(EXIT_FAILURE);
    vigil state = { .epoll_fd = epoll_create1(0), .keeper_is_alive = true };
    if (!watch(&state, LIFELINE_FD) || write(LIFELINE_FD, "", 1) != 1)
        _exit(EXIT_FAILURE);
    while (state.keeper_is_alive)
        handle_next_event(&state, enforce_deadline(sessions));
    kill_sessions(sessions, false);
    /* A keeper that is stopping waits for this process, so a successor drains what is left. */
    if (state.pipe_count > 0 && fork() == 0)
        while (state.pipe_count > 0)
            handle_next_event(&state, -1);
    _exit(EXIT_SUCCESS);
}

/* The keeper's side. */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(dw_guardian, dw_guardian_free)

static dw_status fork_guardian(dw_guardian *guardian, dw_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return dw_fail_errno(err, errno, "cannot make a socket for the guardian process");
    guardian->lifeline = ends[0];
    g_auto(dw_fd) guardians_end = ends[1];

    /* The guardian is born with every signal blocked, and stays so. */
    sigset_t all_signals, previous;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous);
    guardian->pid = fork();
    if (guardian->pid == 0)
        keep_vigil(guardians_end, guardian->sessions);
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return guardian->pid < 0 ? dw_fail_errno(err, error, "cannot start the guardian process")
                             : DW_OK;
}

dw_status dw_guardian_start(dw_guardian **guardian, dw_error *err)
{
    session_set *sessions =
        mmap(NULL, sizeof *sessions, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sessions == MAP_FAILED)
        return dw_fail_errno(err, errno, "cannot share memory with the guardian process");
    g_autoptr(dw_guardian) started = g_new(dw_guardian, 1);
    *started = (dw_guardian){ .pid = -1, .lifeline = -1, .sessions = sessions };
    DW_TRY(fork_guardian(started, err));
    char ready = 0;
    if (TEMP_FAILURE_RETRY(read(started->lifeline, &ready, 1)) != 1)
        return dw_fail(err, DW_FAILED, "the guardian process ended at once; it needs /dev/null");
    *guardian = g_steal_pointer(&started);
    return DW_OK;
}

void dw_guardian_free(dw_guardian *guardian)
{
    dw_fd_clear(&guardian->lifeline);
    if (guardian->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
    munmap(guardian->sessions, sizeof *guardian->sessions);
    g_free(guardian);
}

void dw_guardian_guard(dw_guardian *guardian, pid_t session)
{
    g_assert(session > 1 && session < PID_LIMIT);
    guardian->sessions->words[session / WORD_BITS] |= UINT64_C(1) << session % WORD_BITS;
}

void dw_guardian_release(dw_guardian *guardian, pid_t session)
{
    guardian->sessions->words[session / WORD_BITS] &= ~(UINT64_C(1) << session % WORD_BITS);
}

void dw_guardian_set_deadline(dw_guardian *guardian, int64_t at_mono_ms)
{
    /* It wakes by itself at the deadline that it has read. */
    int64_t earlier_ms = atomic_exchange(&guardian->sessions->deadline_mono_ms, at_mono_ms);
    if (earlier_ms == 0 || at_mono_ms < earlier_ms)
        dw_parcel_send(guardian->lifeline, (dw_parcel){ 0 });
}

void dw_guardian_drain(dw_guardian *guardian, int pipe_fd)
{
    dw_parcel_send(guardian->lifeline, (dw_parcel){ .fds = { pipe_fd }, .fd_count = 1 });
}
