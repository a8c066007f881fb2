#include "scheduler/base/error.h"

#include <stdarg.h>

void dw_error_set(dw_error *err, dw_status status, const char *code, const char *pointer,
                  const char *format, ...)
{
    /* Leaves room for each bad byte to become a three-byte replacement at the cut. */
    char raw[sizeof err->message - 16];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    *err = (dw_error){ .status = status, .code = code, .pointer = pointer };
    g_strlcpy(err->message, valid, sizeof err->message);
    const char *end = NULL;
    g_utf8_validate(err->message, -1, &end);
    err->message[end - err->message] = '\0';
}
