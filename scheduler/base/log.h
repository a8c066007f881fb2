/* One line on stderr for each event. Any thread may call. */
#pragma once

#include <glib.h>

typedef enum {
    DW_LOG_INFO,
    DW_LOG_WARNING,
    DW_LOG_ERROR,
} dw_log_level;

/* Control characters in the message are escaped, so users' text cannot forge a line. */
void dw_log(dw_log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);
