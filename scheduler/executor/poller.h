/* One thread's wait for descriptors and deadlines. The caller owns each watch and alarm; a
 * callback may stop and free any of them, its own included. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/epoll.h>

typedef struct dw_poller dw_poller;

typedef struct dw_watch dw_watch;
struct dw_watch {
    int fd;
    void (*on_ready)(dw_watch *watch, uint32_t events);
    void *owner;
    uint32_t events; /* The poller's own. */
};

typedef struct {
    void (*on_time)(void *owner);
    void *owner;

    /* The rest is the poller's own. */
    int64_t at_mono_ms;
    GSequenceIter *place;
} dw_alarm;

/* NULL, with errno set, if there is no descriptor for it. */
dw_poller *dw_poller_new(void);
void dw_poller_free(dw_poller *poller);

/* Sets the epoll events to wait for. None stops the watch: do so before closing its descriptor. */
void dw_poller_watch(dw_poller *poller, dw_watch *watch, uint32_t events);

/* Sets or moves the alarm, which rings once. DW_NEVER_MS stops it. */
void dw_poller_set_alarm(dw_poller *poller, dw_alarm *alarm, int64_t at_mono_ms);

/* Waits until something is ready or due, and calls back. Busy descriptors delay no alarm. */
void dw_poller_turn(dw_poller *poller);
