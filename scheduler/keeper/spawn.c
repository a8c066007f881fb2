#include "scheduler/keeper/spawn.h"

#include "scheduler/keeper/change_user.h"
#include "scheduler/keeper/child.h"

#include <fcntl.h>
#include <sys/mman.h>

#define NO_PIPES                                                                                   \
    {                                                                                              \
        .output = -1, .handover = -1, .error = -1                                                  \
    }

typedef struct {
    dw_fd input;
    dw_pipes ours, theirs;
} plumbing;

static void close_pipes(dw_pipes *pipes)
{
    dw_fd_clear(&pipes->output);
    dw_fd_clear(&pipes->handover);
    dw_fd_clear(&pipes->error);
}

static void plumbing_clear(plumbing *ends)
{
    dw_fd_clear(&ends->input);
    close_pipes(&ends->ours);
    close_pipes(&ends->theirs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plumbing, plumbing_clear)

/* A file in memory and not a pipe, so nobody waits for the command to read it. */
static dw_status open_input(const dw_launch *launch, dw_fd *input, dw_error *err)
{
    gsize length = 0;
    const char *bytes = g_bytes_get_data(launch->input, &length);
    *input = length ? dw_open_memory_file(bytes, length) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    return *input < 0 ? dw_fail_errno(err, errno, "cannot make the command's stdin") : DW_OK;
}

static dw_status open_pipe(const dw_account *other_user, dw_fd *read_end, dw_fd *write_end,
                           dw_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return dw_fail_errno(err, errno, "cannot make a pipe for the command");
    *read_end = ends[0];
    *write_end = ends[1];
    fcntl(*read_end, F_SETFL, O_NONBLOCK);
    /* Only a pipe's owner may open it again, as `echo >/dev/stderr` does. */
    if (other_user->name && fchown(*write_end, other_user->uid, other_user->gid) < 0)
        return dw_fail_errno(err, errno, "cannot give a pipe to \"%s\"", other_user->name);
    return DW_OK;
}

static dw_status open_plumbing(const dw_launch *launch, const dw_account *other_user,
                               plumbing *ends, dw_error *err)
{
    dw_pipes *ours = &ends->ours, *theirs = &ends->theirs;
    DW_TRY(open_input(launch, &ends->input, err));
    DW_TRY(open_pipe(other_user, &ours->output, &theirs->output, err));
    if (launch->wants_handover)
        DW_TRY(open_pipe(other_user, &ours->handover, &theirs->handover, err));
    if (other_user->name)
        DW_TRY(open_pipe(other_user, &ours->error, &theirs->error, err));
    return DW_OK;
}

static dw_status start(const dw_child *child, pid_t *pid, dw_error *err)
{
    const dw_invocation *invocation = child->invocation;
    int error = dw_child_start(child, pid);
    return error ? dw_invocation_explain(invocation->program, invocation->cwd, error, err) : DW_OK;
}

static dw_status start_as_other_user(dw_child child, pid_t *pid, dw_error *err)
{
    const dw_invocation *invocation = child.invocation;
    g_auto(GStrv) arguments = dw_change_user_arguments(invocation);
    g_auto(GStrv) environment = dw_change_user_environment(invocation);
    dw_invocation helper = {
        .program = DW_OWN_PROGRAM,
        .argv = (const char *const *)arguments,
        .environment = environment,
    };
    child.invocation = &helper;
    return start(&child, pid, err);
}

dw_status dw_spawn(const dw_launch *launch, const dw_inherited *inherited, dw_guardian *guardian,
                   pid_t *pid, dw_pipes *pipes, dw_error *err)
{
    g_auto(dw_invocation) invocation = { 0 };
    DW_TRY(dw_invocation_plan(inherited, launch, &invocation, err));
    g_auto(plumbing) ends = { .input = -1, .ours = NO_PIPES, .theirs = NO_PIPES };
    DW_TRY(open_plumbing(launch, &invocation.other_user, &ends, err));
    const dw_pipes *theirs = &ends.theirs;
    dw_child child = {
        .invocation = &invocation,
        .fds = { [STDIN_FILENO] = ends.input,
                 [STDOUT_FILENO] = launch->wants_handover ? theirs->handover : theirs->output,
                 [STDERR_FILENO] = theirs->output,
                 [DW_CHANGE_USER_ERROR_FD] = theirs->error },
        .descriptor_limit = inherited->descriptor_limit,
        .guardian = guardian,
    };
    DW_TRY(invocation.other_user.name ? start_as_other_user(child, pid, err)
                                      : start(&child, pid, err));
    *pipes = ends.ours;
    ends.ours = (dw_pipes)NO_PIPES;
    return DW_OK;
}
