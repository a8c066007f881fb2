#include "scheduler/executor/command.h"

#include "scheduler/base/mono.h"
#include "scheduler/keeper/order.h"

#include <sys/epoll.h>

typedef struct {
    dw_keeper *keeper;
    dw_poller *poller;
    dw_flight *flight;
    dw_kept kept;
    dw_watch line_watch;
    dw_alarm alarm;
} watcher;

static void finish(watcher *it, dw_result result)
{
    /* The next try has the same lease. */
    if (result.postponed)
        dw_keeper_forget(it->keeper, it->flight->launch->lease_name);
    dw_poller_watch(it->poller, &it->line_watch, 0);
    dw_poller_set_alarm(it->poller, &it->alarm, DW_NEVER_MS);
    dw_flight_set_spool(it->flight, DW_SPOOL_IS_CLOSED);
    dw_kept_close(&it->kept);
    dw_flight_finish(it->flight, result);
    g_free(it);
}

static void look(void *owner)
{
    watcher *it = owner;
    if (dw_kept_is_over(&it->kept))
        finish(it, dw_kept_result(&it->kept));
    else
        dw_poller_set_alarm(it->poller, &it->alarm, dw_mono_ms() + DW_KEPT_LOOK_MS);
}

static void on_line_ready(dw_watch *watch, G_GNUC_UNUSED uint32_t events)
{
    watcher *it = watch->owner;
    dw_poller_watch(it->poller, watch, 0);
    look(it);
}

static void on_interrupt(void *owner)
{
    watcher *it = owner;
    if (it->flight->is_left)
        finish(it, DW_RESULT(DW_REASON_INTERRUPTED));
    else
        dw_kept_interrupt(&it->kept, it->flight->kill_at_mono_ms);
}

static dw_status reach(dw_keeper *keeper, const dw_launch *launch, dw_kept *kept, dw_error *err)
{
    if (launch->is_adopted)
        return dw_keeper_find(keeper, launch->lease_name, kept, err);
    g_autoptr(GString) order = g_string_new(NULL);
    dw_write_order(order, launch);
    return dw_keeper_start(keeper, launch->lease_name, order, kept, err);
}

void dw_command_start(dw_keeper *keeper, dw_poller *poller, dw_flight *flight)
{
    dw_kept kept;
    dw_error err;
    dw_status status = reach(keeper, flight->launch, &kept, &err);
    if (status == DW_UNAVAILABLE) {
        dw_flight_postpone(flight, err.message);
        return;
    }
    if (status != DW_OK) {
        dw_flight_finish(flight, dw_launch_failure(err.message, false));
        return;
    }
    watcher *it = g_new(watcher, 1);
    *it = (watcher){ keeper,
                     poller,
                     flight,
                     kept,
                     .line_watch = { .fd = kept.line, .on_ready = on_line_ready, .owner = it },
                     .alarm = { .on_time = look, .owner = it } };
    flight->on_interrupt = on_interrupt;
    flight->action_state = it;
    dw_flight_set_spool(flight, kept.spool);
    if (kept.line >= 0)
        dw_poller_watch(poller, &it->line_watch, EPOLLIN);
    else
        dw_poller_set_alarm(poller, &it->alarm, dw_mono_ms());
    /* An adopted one may have been interrupted before its flight began. */
    if (flight->kill_at_mono_ms != DW_NEVER_MS)
        on_interrupt(it);
}
