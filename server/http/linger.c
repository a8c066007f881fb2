#include "server/http/linger.h"

#include "server/http/clients.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINGER_MS (5 * DW_SECOND_MS)

void dw_linger_add(dw_linger *linger, int fd)
{
    int copy = linger->count < DW_LINGER_MAX ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return;
    linger->sockets[linger->count].fd = copy;
    linger->sockets[linger->count++].until_mono_ms = dw_mono_ms() + LINGER_MS;
}

int dw_linger_watch(const dw_linger *linger, struct pollfd fds[DW_LINGER_MAX])
{
    for (int i = 0; i < linger->count; i++)
        fds[i] = (struct pollfd){ .fd = linger->sockets[i].fd, .events = POLLIN };
    return linger->count;
}

/* False once the client has finished. */
static bool discard_input(int fd)
{
    char unwanted[64 * DW_KIB];
    ssize_t size = recv(fd, unwanted, sizeof unwanted, MSG_DONTWAIT);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void drop(dw_linger *linger, int index)
{
    close(linger->sockets[index].fd);
    linger->sockets[index] = linger->sockets[--linger->count];
}

void dw_linger_drain(dw_linger *linger)
{
    for (int i = linger->count - 1; i >= 0; i--) {
        if (!discard_input(linger->sockets[i].fd) ||
            linger->sockets[i].until_mono_ms <= dw_mono_ms())
            drop(linger, i);
    }
}

void dw_linger_clear(dw_linger *linger)
{
    while (linger->count > 0)
        drop(linger, 0);
}
