#include "server/readiness.h"

#include "scheduler/base/log.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The protocol is one datagram, which is not worth a dependency on libsystemd. */
static void notify(const char *state)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    if (!path || !*path)
        return;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(address.sun_path);
    if (path[0] == '@') /* An abstract name. */
        address.sun_path[0] = '\0';

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address, size) < 0)
        dw_log(DW_LOG_WARNING, "cannot report to NOTIFY_SOCKET %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
}

void dw_notify_ready(void)
{
    notify("READY=1");
}

void dw_notify_stopping(void)
{
    notify("STOPPING=1");
}
