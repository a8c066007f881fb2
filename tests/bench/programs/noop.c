/* Answers every request with an empty 200, until stdin ends: what libmicrohttpd alone can do. It
 * prints its port. */
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <microhttpd.h>
#include <stdio.h>

static enum MHD_Result answer(void *reply, struct MHD_Connection *connection,
                              const char *path G_GNUC_UNUSED, const char *method G_GNUC_UNUSED,
                              const char *version G_GNUC_UNUSED, const char *part G_GNUC_UNUSED,
                              size_t *part_size, void **has_begun)
{
    if (*has_begun && *part_size == 0)
        return MHD_queue_response(connection, MHD_HTTP_OK, reply);
    *has_begun = reply;
    *part_size = 0;
    return MHD_YES;
}

int main(void)
{
    struct MHD_Response *reply = MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, reply,
                         MHD_OPTION_LISTEN_SOCKET, bench_listen(), MHD_OPTION_END);
    if (!daemon)
        errx(1, "cannot start libmicrohttpd");
    while (getchar() != EOF)
        continue;
    MHD_stop_daemon(daemon);
    MHD_destroy_response(reply);
    return 0;
}
