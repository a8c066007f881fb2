/* Small things that the executor and the keeper ask of the system. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/base/mono.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A descriptor, or -1. `g_auto(dw_fd)` closes it. */
typedef int dw_fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(dw_fd, close, -1)

static inline void dw_fd_clear(dw_fd *fd)
{
    if (*fd >= 0)
        close(g_steal_fd(fd));
}

/* Whether the error number tells of a lack that will pass: of processes, descriptors or memory. */
static inline bool dw_is_shortage(int error)
{
    return error == EAGAIN || error == EMFILE || error == ENFILE || error == ENOMEM ||
           error == ENOBUFS;
}

/* Fills the error with "WHAT: CAUSE". It is DW_UNAVAILABLE for a shortage, else DW_FAILED. */
#define dw_fail_errno(err, error, format, ...)                                                     \
    (dw_error_set(err, dw_is_shortage(error) ? DW_UNAVAILABLE : DW_FAILED, NULL, NULL,             \
                  format ": %s", ##__VA_ARGS__, strerrordesc_np(error)),                           \
     (err)->status == DW_UNAVAILABLE ? DW_UNAVAILABLE : DW_FAILED)

/* A file without a name that holds the bytes; or -1, with errno set. */
dw_fd dw_open_memory_file(const void *bytes, size_t length);
