#include "scheduler/keeper/keeper.h"

#include "scheduler/base/lock.h"
#include "scheduler/base/mask/parts.h"
#include "scheduler/base/mono.h"
#include "scheduler/keeper/child.h"
#include "scheduler/keeper/parcel.h"
#include "scheduler/keeper/vigil.h"
#include "scheduler/model/names.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The time that a dead keeper's guardian gets to kill its commands, before any may be repeated. */
#define GUARDIAN_TIME_MS 300
#define FORGOTTEN_GRACE_MS (5 * DW_SECOND_MS)

struct dw_keeper {
    dw_inherited inherited;
    GPtrArray *hidden; /* Ends in NULL. */
    bool commands_outlive;
    char *folder;

    pthread_mutex_t mutex; /* Guards the rest. */
    pid_t pid;
    dw_fd lifeline;
    int64_t deadline_mono_ms; /* 0 while there is none. */
};

dw_keeper *dw_keeper_new(const dw_keeper_options *options)
{
    /* If whoever started us ignored it, the keeper could not be waited for. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    dw_keeper *keeper = g_new(dw_keeper, 1);
    *keeper = (dw_keeper){
        .inherited = dw_inherited_read(options->passed_variables, options->descriptor_limit),
        .hidden = g_ptr_array_new_with_free_func(g_free),
        .commands_outlive = options->commands_outlive,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .lifeline = -1,
    };
    g_ptr_array_add(keeper->hidden, NULL);
    return keeper;
}

static void let_go(dw_keeper *keeper, bool waits)
{
    dw_fd_clear(&keeper->lifeline);
    if (keeper->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, waits ? 0 : WNOHANG));
    keeper->pid = 0;
}

void dw_keeper_free(dw_keeper *keeper)
{
    let_go(keeper, !keeper->commands_outlive);
    dw_inherited_clear(&keeper->inherited);
    g_ptr_array_unref(keeper->hidden);
    g_free(keeper->folder);
    g_free(keeper);
}

/* A container ends with its first process: this one, or a shell or an init that was told to run it.
 */
bool dw_is_main_program_of_container(void)
{
    g_autofree char *words = NULL;
    gsize length = 0;
    if (getppid() != 1 || !g_file_get_contents("/proc/1/cmdline", &words, &length, NULL))
        return getpid() == 1;
    return memmem(words, length, program_invocation_short_name,
                  strlen(program_invocation_short_name));
}

void dw_keeper_hide(dw_keeper *keeper, const char *credential)
{
    if (strlen(credential) >= DW_TELLING_LENGTH_MIN)
        g_ptr_array_insert(keeper->hidden, 0, g_strdup(credential));
}

static bool is_lease(const char *name)
{
    return dw_lease_name_parse(name, &(dw_run_ref){ 0 }, &(int){ 0 });
}

dw_status dw_keeper_use_folder(dw_keeper *keeper, const char *path, GPtrArray *leases,
                               dw_error *err)
{
    keeper->folder = g_strdup(path);
    g_autoptr(GDir) folder =
        mkdir(path, 0700) == 0 || errno == EEXIST ? g_dir_open(path, 0, NULL) : NULL;
    if (!folder)
        return dw_fail_errno(err, errno, "cannot use the folder %s", path);
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (is_lease(name))
            g_ptr_array_add(leases, g_strdup(name));
    }
    return DW_OK;
}

void dw_keeper_set_deadline(dw_keeper *keeper, int64_t at_mono_ms)
{
    if (keeper->commands_outlive)
        return;
    DW_HOLD(&keeper->mutex);
    keeper->deadline_mono_ms = at_mono_ms;
    if (keeper->lifeline >= 0)
        dw_parcel_send(keeper->lifeline, (dw_parcel){ .number = at_mono_ms });
}

/* Its environment has only what loading it may take, since commands could read that for a moment.
 * Gives 0 or an error number. */
static int start_process(dw_keeper *keeper)
{
    g_autoptr(GBytes) settings = dw_keeper_settings_save(
        &keeper->inherited, (const char *const *)keeper->hidden->pdata, keeper->commands_outlive);
    g_auto(dw_fd) input =
        dw_open_memory_file(g_bytes_get_data(settings, NULL), g_bytes_get_size(settings));
    g_auto(dw_fd) nowhere = input < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    int ends[2];
    if (nowhere < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    g_auto(dw_fd) ours = ends[0], theirs = ends[1];
    g_autofree char *libraries = g_strconcat("LD_LIBRARY_PATH=", g_getenv("LD_LIBRARY_PATH"), NULL);
    dw_invocation invocation = { (char *)DW_OWN_PROGRAM,
                                 (const char *[]){ "dw-keeper", DW_KEEPER_SUBCOMMAND, NULL },
                                 .environment = (char *[]){ libraries, NULL } };
    pid_t pid = 0;
    int error = dw_child_start(
        &(dw_child){ &invocation,
                     .fds = { input, nowhere, nowhere, [DW_KEEPER_LIFELINE_FD] = theirs } },
        &pid);
    if (!error) {
        keeper->pid = pid;
        keeper->lifeline = g_steal_fd(&ours);
    }
    return error;
}

static dw_status hand_over(dw_keeper *keeper, dw_parcel parcel, dw_error *err)
{
    DW_HOLD(&keeper->mutex);
    parcel.number = keeper->deadline_mono_ms;
    if (keeper->lifeline >= 0 && dw_parcel_send(keeper->lifeline, parcel))
        return DW_OK;
    int error = errno;
    if (keeper->lifeline < 0 || error == EPIPE || error == ECONNRESET) {
        let_go(keeper, false);
        error = start_process(keeper);
        if (!error && dw_parcel_send(keeper->lifeline, parcel))
            return DW_OK;
        error = error ?: errno;
    }
    return dw_fail_errno(err, error == ETOOMANYREFS ? EMFILE : error,
                         "cannot reach the keeper of commands");
}

static dw_status send_order(dw_keeper *keeper, const GString *order, int locked, dw_kept *kept,
                            dw_error *err)
{
    g_auto(dw_fd) text = dw_open_memory_file(order->str, order->len);
    int ends[2];
    if (text < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return dw_fail_errno(err, errno, "cannot pass the command to its keeper");
    kept->line = ends[0];
    kept->is_own = true;
    g_auto(dw_fd) theirs = ends[1];
    dw_parcel parcel = {
        .fds = { [DW_ORDER_FD] = text, [DW_SPOOL_FD] = locked, [DW_LINE_FD] = theirs },
        .fd_count = DW_COMMAND_FDS
    };
    return hand_over(keeper, parcel, err);
}

dw_status dw_keeper_start(dw_keeper *keeper, const char *lease, const GString *order, dw_kept *kept,
                          dw_error *err)
{
    g_assert(is_lease(lease));
    g_autofree char *path = g_build_filename(keeper->folder, lease, NULL);
    g_auto(dw_fd) locked = -1;
    DW_TRY(dw_spool_create(path, &locked, err));
    if (dw_keeper_find(keeper, lease, kept, err) == DW_OK &&
        send_order(keeper, order, locked, kept, err) == DW_OK)
        return DW_OK;
    dw_kept_close(kept);
    unlink(path);
    return err->status;
}

dw_status dw_keeper_find(const dw_keeper *keeper, const char *lease, dw_kept *kept, dw_error *err)
{
    g_autofree char *path = g_build_filename(keeper->folder, lease, NULL);
    *kept = (dw_kept){ open(path, O_RDWR | O_CLOEXEC), -1, .deserted_at_mono_ms = DW_UNSET_MS };
    return kept->spool < 0 ? dw_fail_errno(err, errno, "cannot open %s", path) : DW_OK;
}

void dw_keeper_forget(const dw_keeper *keeper, const char *lease)
{
    g_autofree char *path = g_build_filename(keeper->folder, lease, NULL);
    g_auto(dw_fd) spool = open(path, O_RDWR | O_CLOEXEC);
    if (spool >= 0)
        dw_spool_ask_to_stop(spool, dw_mono_ms() + FORGOTTEN_GRACE_MS);
    unlink(path);
}

void dw_kept_interrupt(const dw_kept *kept, int64_t kill_at_mono_ms)
{
    dw_spool_ask_to_stop(kept->spool, kill_at_mono_ms);
    if (kept->line >= 0)
        send(kept->line, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Of a deserted one. An earlier process's proves nothing, since a power cut may undo the mark. */
static bool never_began(const dw_kept *kept)
{
    return kept->is_own && !dw_spool_is_taken(kept->spool);
}

bool dw_kept_is_over(dw_kept *kept)
{
    dw_spool_state state = dw_spool_state_of(kept->spool);
    if (state != DW_SPOOL_DESERTED)
        return state == DW_SPOOL_FINISHED;
    if (never_began(kept))
        return true;
    if (kept->deserted_at_mono_ms == DW_UNSET_MS)
        kept->deserted_at_mono_ms = dw_mono_ms();
    return dw_mono_ms() >= kept->deserted_at_mono_ms + GUARDIAN_TIME_MS;
}

dw_result dw_kept_result(const dw_kept *kept)
{
    if (!never_began(kept) || dw_spool_state_of(kept->spool) == DW_SPOOL_FINISHED)
        return dw_spool_read_result(kept->spool);
    return dw_launch_failure("the keeper of commands could not take it", true);
}

void dw_kept_close(dw_kept *kept)
{
    dw_fd_clear(&kept->spool);
    dw_fd_clear(&kept->line);
}
