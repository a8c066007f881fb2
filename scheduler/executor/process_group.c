#include "scheduler/executor/process_group.h"

#include "scheduler/executor/system.h"

static bool is_running(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *stat = NULL;
    if (!g_file_get_contents(path, &stat, NULL, NULL))
        return getpgid(pid) >= 0;
    /* The state follows the name, which is in brackets and may hold some. */
    const char *name_end = strrchr(stat, ')');
    return name_end && !g_str_has_prefix(name_end, ") Z");
}

bool dw_process_group_is_alive(pid_t group)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    if (!processes)
        return true;
    for (const char *name = NULL; (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && getpgid(pid) == group && is_running(pid))
            return true;
    }
    return false;
}
