#include "server/http/door.h"

#include "server/http/clients.h"

#include <errno.h>
#include <microhttpd.h>
#include <sys/socket.h>

#define CLIENTS_AT_ONCE 16
#define SHUT_MS 100

int dw_door_fd(const dw_door *door)
{
    return dw_mono_ms() < door->shut_until_mono_ms ? -1 : door->listen_fd;
}

void dw_door_admit(dw_door *door, struct MHD_Daemon *mhd, int room)
{
    for (int i = 0; i < MIN(room, CLIENTS_AT_ONCE); i++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int fd =
            accept4(door->listen_fd, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != EAGAIN && errno != ECONNABORTED)
                door->shut_until_mono_ms = dw_mono_ms() + SHUT_MS;
            return;
        }
        MHD_add_connection(mhd, fd, (struct sockaddr *)&peer, size);
    }
}
