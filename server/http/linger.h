/* Closing a socket while its client still uploads resets it, and many clients then report a broken
 * pipe in place of the refusal that they were sent. So such a socket stays for a few seconds, and
 * what arrives is thrown away. For the HTTP thread. */
#pragma once

#include <poll.h>
#include <stdint.h>

#define DW_LINGER_MAX 64

typedef struct {
    int count;
    struct {
        int fd;
        int64_t until_mono_ms;
    } sockets[DW_LINGER_MAX];
} dw_linger;

/* Keeps a duplicate of the descriptor, if there is room. */
void dw_linger_add(dw_linger *linger, int fd);

/* Fills in what to poll, and says how many that is. */
int dw_linger_watch(const dw_linger *linger, struct pollfd fds[DW_LINGER_MAX]);

/* Reads what has arrived, and closes the sockets that are finished or out of time. */
void dw_linger_drain(dw_linger *linger);

void dw_linger_clear(dw_linger *linger);
