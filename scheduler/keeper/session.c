#include "scheduler/keeper/session.h"

#include "scheduler/base/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define STAT_SIZE 128

typedef void process_visitor(pid_t pid, pid_t session, void *context);

/* False if /proc cannot be read. */
static bool visit_processes(process_visitor *visit, void *context)
{
    g_auto(dw_fd) folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    _Alignas(struct dirent64) char entries[8192];
    for (ssize_t size = 0; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            pid_t session = pid > 0 ? getsid(pid) : -1;
            if (session > 0)
                visit(pid, session, context);
        }
    }
    return true;
}

/* It starts "PID (NAME) STATE PARENT". Gives the name's closing bracket, or NULL. */
static const char *read_stat(pid_t pid, char stat[STAT_SIZE])
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
    g_auto(dw_fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, stat, STAT_SIZE - 1);
    stat[MAX(length, 0)] = '\0';
    return strrchr(stat, ')');
}

static bool is_running(pid_t pid)
{
    char stat[STAT_SIZE];
    const char *name_end = read_stat(pid, stat);
    return name_end ? strncmp(name_end, ") Z", 3) != 0 : getsid(pid) >= 0;
}

static pid_t parent_of(pid_t pid)
{
    char stat[STAT_SIZE];
    const char *name_end = read_stat(pid, stat);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool switches_user(pid_t pid)
{
    char stat[STAT_SIZE];
    return read_stat(pid, stat) &&
           (strstr(stat, " (su) ") || strstr(stat, " (runuser) ") || strstr(stat, " (sudo) "));
}

typedef struct {
    dw_session_filter *is_wanted;
    dw_session_adder *add;
    void *context;
    pid_t parent;
    bool has_added;
} inner_search;

static void add_if_child(pid_t pid, pid_t session, void *context)
{
    inner_search *search = context;
    if (pid != session || search->is_wanted(session, search->context) ||
        parent_of(pid) != search->parent)
        return;
    search->has_added |= search->add(session, search->context);
}

static void search_below(pid_t pid, pid_t session, void *context)
{
    inner_search *search = context;
    if (!search->is_wanted(session, search->context) || !switches_user(pid))
        return;
    search->parent = pid;
    visit_processes(add_if_child, search);
}

void dw_sessions_add_inner(dw_session_filter *is_wanted, dw_session_adder *add, void *context)
{
    inner_search search = { is_wanted, add, context, .has_added = true };
    while (search.has_added) {
        search.has_added = false;
        visit_processes(search_below, &search);
    }
}

typedef struct {
    dw_session_filter *is_wanted;
    const void *context;
    int signal;
    bool skips_first_group; /* The caller has signalled the leader's group already. */
    int running;
} signalling;

static void signal_if_member(pid_t pid, pid_t session, void *context)
{
    signalling *work = context;
    if (!work->is_wanted(session, work->context))
        return;
    work->running += is_running(pid);
    if (!work->skips_first_group || getpgid(pid) != session)
        kill(pid, work->signal);
}

int dw_sessions_signal(dw_session_filter *is_wanted, const void *context, int signal)
{
    signalling work = { is_wanted, context, signal, .skips_first_group = false };
    return visit_processes(signal_if_member, &work) ? work.running : -1;
}

static bool is_same(pid_t session, const void *wanted)
{
    return session == *(const pid_t *)wanted;
}

bool dw_session_signal(pid_t session, int signal)
{
    /* Most commands have one group. This reaches all of it at once, and needs no descriptor. */
    killpg(session, signal);
    signalling work = { is_same, &session, signal, .skips_first_group = true };
    return !visit_processes(signal_if_member, &work) || work.running > 0;
}
