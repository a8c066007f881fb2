/* Accepts connections. The library could, but once it has lacked a descriptor it takes no client
 * until another has left, or spins if there is none. For the HTTP thread. */
#pragma once

#include <stdint.h>

struct MHD_Daemon;

typedef struct {
    int listen_fd;
    int64_t shut_until_mono_ms;
} dw_door;

/* The descriptor to poll, or -1 while the door is shut for lack of descriptors. */
int dw_door_fd(const dw_door *door);

/* Hands the library the clients that wait, and at most `room` of them. */
void dw_door_admit(dw_door *door, struct MHD_Daemon *mhd, int room);
