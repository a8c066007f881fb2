#include "scheduler/loop/clocks.h"

#include "scheduler/base/mono.h"

#include <glib.h>

static int64_t system_now_ms(dw_clock *clock G_GNUC_UNUSED)
{
    return g_get_real_time() / 1000;
}

static int64_t system_mono_ms(dw_clock *clock G_GNUC_UNUSED)
{
    return dw_mono_ms();
}

dw_clock *dw_system_clock(void)
{
    static dw_clock clock = { system_now_ms, system_mono_ms, false };
    return &clock;
}

static int64_t test_now_ms(dw_clock *clock)
{
    return ((dw_test_clock *)clock)->now_ms;
}

void dw_test_clock_init(dw_test_clock *clock, int64_t now_ms)
{
    clock->clock = (dw_clock){ test_now_ms, system_mono_ms, true };
    clock->now_ms = now_ms;
    clock->is_advancing = false;
}
