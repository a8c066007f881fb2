#include "scheduler/keeper/parcel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    struct msghdr header;
    struct iovec payload;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(DW_PARCEL_FDS_MAX * sizeof(int))];
} wrapping;

static void wrap(wrapping *it, dw_parcel *parcel, size_t fd_count)
{
    *it = (wrapping){
        .header = { .msg_iov = &it->payload,
                    .msg_iovlen = 1,
                    .msg_control = it->control,
                    .msg_controllen = fd_count ? CMSG_SPACE(fd_count * sizeof(int)) : 0 },
        .payload = { &parcel->number, sizeof parcel->number },
    };
}

bool dw_parcel_send(int socket, dw_parcel parcel)
{
    wrapping it;
    wrap(&it, &parcel, parcel.fd_count);
    struct cmsghdr *control = (struct cmsghdr *)it.control;
    control->cmsg_len = CMSG_LEN(parcel.fd_count * sizeof(int));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), parcel.fds, parcel.fd_count * sizeof(int));
    return sendmsg(socket, &it.header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

bool dw_parcel_receive(int socket, dw_parcel *parcel)
{
    wrapping it;
    wrap(&it, parcel, DW_PARCEL_FDS_MAX);
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &it.header, MSG_CMSG_CLOEXEC)) <= 0)
        return false;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&it.header);
    parcel->fd_count = control ? (int)((control->cmsg_len - CMSG_LEN(0)) / sizeof(int)) : 0;
    if (control)
        memcpy(parcel->fds, CMSG_DATA(control), parcel->fd_count * sizeof(int));
    return true;
}
