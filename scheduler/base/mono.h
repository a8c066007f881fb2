#pragma once

#include <glib.h>
#include <stdint.h>

/* The system's monotonic time, rounded down. The engine asks its own clock instead. */
static inline int64_t dw_mono_ms(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}
