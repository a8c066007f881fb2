#include "scheduler/base/system.h"

#include <sys/mman.h>

dw_fd dw_open_memory_file(const void *bytes, size_t length)
{
    g_auto(dw_fd) fd = memfd_create("duewheel", MFD_CLOEXEC);
    for (size_t done = 0; fd >= 0 && done < length;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, length - done, (off_t)done);
        if (written < 0)
            return -1;
        done += written;
    }
    return g_steal_fd(&fd);
}
