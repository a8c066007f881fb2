/* A parcel goes over a local socket: a number, and perhaps descriptors. Only system calls are used,
 * so the guardian may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DW_PARCEL_FDS_MAX 3

typedef struct {
    int64_t number;
    int fds[DW_PARCEL_FDS_MAX];
    int fd_count;
} dw_parcel;

/* Never blocks. False, with errno set, if it was not sent. The caller still closes its descriptors.
 */
bool dw_parcel_send(int socket, dw_parcel parcel);
/* False once the other end is closed. The caller closes the descriptors. */
bool dw_parcel_receive(int socket, dw_parcel *parcel);
