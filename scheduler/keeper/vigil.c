#include "scheduler/keeper/vigil.h"

#include "scheduler/base/mask/needles.h"
#include "scheduler/keeper/change_user.h"
#include "scheduler/keeper/masking.h"
#include "scheduler/keeper/order.h"
#include "scheduler/keeper/parcel.h"
#include "scheduler/keeper/process.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

/* Variables and paths need not be UTF-8, so this is a GVariant and not JSON. */
#define SETTINGS_FORMAT "(^ay^ayuu^ay^ay^ay^aay^aaytb)"
#define SETTINGS_TYPE "(ayayuuayayayaayaaytb)"

GBytes *dw_keeper_settings_save(const dw_inherited *inherited, const char *const *hidden,
                                bool commands_outlive)
{
    static const char *const none[] = { NULL };
    const dw_account *account = &inherited->account;
    g_autoptr(GVariant) settings = g_variant_ref_sink(g_variant_new(
        SETTINGS_FORMAT, account->name, account->home, account->uid, account->gid, inherited->path,
        inherited->lang, inherited->zone ?: "", (const char *const *)inherited->passed ?: none,
        hidden, (guint64)inherited->descriptor_limit, (gboolean)commands_outlive));
    return g_variant_get_data_as_bytes(settings);
}

static GBytes *read_all(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    return file ? g_mapped_file_get_bytes(file) : g_bytes_new("", 0);
}

typedef struct {
    dw_process_host host;
    bool commands_outlive;
    int ended_fd; /* It counts the commands that have ended. */
    uint64_t running;
} keeper;

static void load_settings(keeper *it)
{
    g_autoptr(GBytes) bytes = read_all(STDIN_FILENO);
    g_autoptr(GVariant) settings =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(SETTINGS_TYPE), bytes, true));
    dw_inherited *inherited = &it->host.inherited;
    dw_account *account = &inherited->account;
    g_auto(GStrv) hidden = NULL;
    guint64 limit = 0;
    gboolean outlive = false;
    g_variant_get(settings, SETTINGS_FORMAT, &account->name, &account->home, &account->uid,
                  &account->gid, &inherited->path, &inherited->lang, &inherited->zone,
                  &inherited->passed, &hidden, &limit, &outlive);
    if (!*inherited->zone)
        g_clear_pointer(&inherited->zone, g_free);
    inherited->descriptor_limit = limit;
    it->commands_outlive = outlive;
    it->host.own_needles = dw_needles_new();
    for (char **credential = hidden; *credential; credential++)
        dw_needles_add(it->host.own_needles, *credential, true);
}

typedef struct {
    const keeper *keeper;
    dw_parcel parcel;
} command;

static dw_result carry_out(const command *it, dw_spool_writer *spool)
{
    const dw_process_host *host = &it->keeper->host;
    g_autoptr(GBytes) text = read_all(it->parcel.fds[DW_ORDER_FD]);
    g_auto(dw_order) order = { 0 };
    if (!dw_read_order(g_bytes_get_data(text, NULL), g_bytes_get_size(text), &order))
        return dw_launch_failure("its order cannot be read", false);
    if (!dw_spool_take(spool->fd))
        return dw_launch_failure("its file cannot be written", true);
    int64_t started_mono_us = g_get_monotonic_time();
    dw_result result = dw_process_run(host, &order.launch, spool, it->parcel.fds[DW_LINE_FD]);
    result.elapsed_us = g_get_monotonic_time() - started_mono_us;
    if (result.error) {
        g_autoptr(dw_masker) masker = dw_masker_for(&order.launch, host->own_needles, NULL);
        dw_make_error_safe(&result, masker);
    }
    return result;
}

static void close_all(const dw_parcel *parcel)
{
    for (int i = 0; i < parcel->fd_count; i++)
        close(parcel->fds[i]);
}

/* It takes over both. */
static void conclude(command *it, dw_spool_writer *spool, dw_result result)
{
    dw_spool_finish(spool, &result);
    dw_result_clear(&result);
    /* Another command's child may hold a copy for a moment, so closing would not be enough. */
    shutdown(it->parcel.fds[DW_LINE_FD], SHUT_RDWR);
    close_all(&it->parcel);
    eventfd_write(it->keeper->ended_fd, 1);
    g_free(it);
}

static void *keep_command(void *context)
{
    command *it = context;
    dw_spool_writer spool = { .fd = it->parcel.fds[DW_SPOOL_FD] };
    conclude(it, &spool, carry_out(it, &spool));
    return NULL;
}

/* False once no more can come. */
static bool take_parcel(keeper *it)
{
    dw_parcel parcel;
    if (!dw_parcel_receive(DW_KEEPER_LIFELINE_FD, &parcel))
        return false;
    if (parcel.number)
        dw_guardian_set_deadline(it->host.guardian, parcel.number);
    /* Short of descriptors, it gets only a part. The starter sees that none took the spool. */
    if (parcel.fd_count != DW_COMMAND_FDS) {
        close_all(&parcel);
        return true;
    }
    command *taken = g_memdup2(&(command){ it, parcel }, sizeof *taken);
    it->running++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_command, taken) == 0)
        pthread_detach(thread);
    else
        conclude(taken, &(dw_spool_writer){ .fd = parcel.fds[DW_SPOOL_FD] },
                 dw_launch_failure("the keeper can have no more threads", true));
    return true;
}

/* TERM comes when the machine goes down, or from a service manager that stops every process. */
static int watch_for_term(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void keep_vigil(keeper *it, int term_fd)
{
    struct pollfd fds[] = { { DW_KEEPER_LIFELINE_FD, POLLIN, 0 },
                            { term_fd, POLLIN, 0 },
                            { it->ended_fd, POLLIN, 0 } };
    bool awaits_commands = it->commands_outlive;
    while (fds[0].fd >= 0 || (awaits_commands && it->running > 0)) {
        poll(fds, G_N_ELEMENTS(fds), -1);
        if (fds[0].revents && !take_parcel(it))
            fds[0].fd = -1;
        if (fds[1].revents) {
            /* Later commands go to a new keeper. */
            shutdown(DW_KEEPER_LIFELINE_FD, SHUT_RD);
            eventfd_write(it->host.stop_fd, 1);
            fds[1].fd = -1;
            awaits_commands = true;
        }
        eventfd_t ended = 0;
        if (fds[2].revents && eventfd_read(it->ended_fd, &ended) == 0)
            it->running -= ended;
    }
}

void dw_run_if_keeper(int argc, char **argv)
{
    dw_change_user_if_asked(argc, argv);
    if (argc != 2 || !g_str_equal(argv[1], DW_KEEPER_SUBCOMMAND))
        return;
    /* Otherwise a command could read the credentials that are to be masked. */
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NAME, "dw-keeper");
    int term_fd = watch_for_term();
    static keeper it;
    dw_error err;
    if (dw_guardian_start(&it.host.guardian, &err) != DW_OK)
        _exit(EXIT_FAILURE);
    load_settings(&it);
    it.host.stop_fd = eventfd(0, EFD_CLOEXEC);
    it.ended_fd = eventfd(0, EFD_CLOEXEC);
    keep_vigil(&it, term_fd);
    /* With commands left, the guardian kills them once this process has gone. */
    if (it.running == 0)
        dw_guardian_free(it.host.guardian);
    _exit(EXIT_SUCCESS);
}
