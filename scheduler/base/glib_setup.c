#include <glib.h>

/* GLib makes its C locale when it first reads a number. A thread that waits for that may have errno
 * set, and then takes a good number for a bad one. So it is made before there are threads. */
__attribute__((constructor)) void dw_set_up_glib(void)
{
    g_ascii_strtoull("0", NULL, 10);
}
