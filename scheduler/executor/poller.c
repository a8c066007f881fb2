#include "scheduler/executor/poller.h"

#include "scheduler/base/log.h"
#include "scheduler/base/system.h"
#include "scheduler/base/units.h"

#define EVENTS_PER_TURN 64

struct dw_poller {
    int epoll_fd;
    GSequence *alarms; /* By time. */
    struct epoll_event ready[EVENTS_PER_TURN];
    int ready_count, next_ready;
};

dw_poller *dw_poller_new(void)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0)
        return NULL;
    dw_poller *poller = g_new0(dw_poller, 1);
    poller->epoll_fd = epoll_fd;
    poller->alarms = g_sequence_new(NULL);
    return poller;
}

void dw_poller_free(dw_poller *poller)
{
    close(poller->epoll_fd);
    g_sequence_free(poller->alarms);
    g_free(poller);
}

static void stop_watching(dw_poller *poller, const dw_watch *watch)
{
    epoll_ctl(poller->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
    for (int i = poller->next_ready; i < poller->ready_count; i++)
        if (poller->ready[i].data.ptr == watch)
            poller->ready[i].data.ptr = NULL;
}

void dw_poller_watch(dw_poller *poller, dw_watch *watch, uint32_t events)
{
    if (events == watch->events)
        return;
    int operation = watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = { .events = events, .data.ptr = watch };
    watch->events = events;
    if (!events)
        stop_watching(poller, watch);
    else if (epoll_ctl(poller->epoll_fd, operation, watch->fd, &event) < 0)
        dw_log(DW_LOG_ERROR, "an attempt may time out, since epoll fails: %s",
               strerrordesc_np(errno));
}

static int compare_alarms(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const dw_alarm *one = a, *other = b;
    return (one->at_mono_ms > other->at_mono_ms) - (one->at_mono_ms < other->at_mono_ms);
}

void dw_poller_set_alarm(dw_poller *poller, dw_alarm *alarm, int64_t at_mono_ms)
{
    g_clear_pointer(&alarm->place, g_sequence_remove);
    alarm->at_mono_ms = at_mono_ms;
    if (at_mono_ms != DW_NEVER_MS)
        alarm->place = g_sequence_insert_sorted(poller->alarms, alarm, compare_alarms, NULL);
}

static dw_alarm *first_alarm(const dw_poller *poller)
{
    GSequenceIter *first = g_sequence_get_begin_iter(poller->alarms);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static int time_to_wait_ms(const dw_poller *poller)
{
    const dw_alarm *alarm = first_alarm(poller);
    if (!alarm)
        return -1;
    int64_t remaining_ms = alarm->at_mono_ms - dw_mono_ms();
    return (int)CLAMP(remaining_ms, 0, INT_MAX);
}

void dw_poller_turn(dw_poller *poller)
{
    poller->ready_count =
        epoll_wait(poller->epoll_fd, poller->ready, EVENTS_PER_TURN, time_to_wait_ms(poller));
    for (poller->next_ready = 0; poller->next_ready < poller->ready_count;) {
        struct epoll_event event = poller->ready[poller->next_ready++];
        dw_watch *watch = event.data.ptr;
        if (watch)
            watch->on_ready(watch, event.events);
    }
    dw_alarm *alarm = first_alarm(poller);
    if (alarm && alarm->at_mono_ms <= dw_mono_ms()) {
        dw_poller_set_alarm(poller, alarm, DW_NEVER_MS);
        alarm->on_time(alarm->owner);
    }
}
