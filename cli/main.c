/* Runs the subcommand that the command line names, and reports its failure. */
#include "cli/client/client.h"
#include "cli/command_line.h"
#include "scheduler/base/log.h"
#include "scheduler/keeper/vigil.h"

#include <sodium.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define EXIT_USAGE 2

static dw_status run(const dw_subcommand *command, const dw_options *options, dw_error *err)
{
    if (sodium_init() < 0)
        return dw_fail(err, DW_FAILED, "libsodium cannot start");
    return command->run(options->values, err);
}

static int run_command_line(char **words)
{
    if (dw_asks_for_help(words)) {
        dw_print_help(words[0]);
        return EXIT_SUCCESS;
    }
    const dw_subcommand *command = NULL;
    g_auto(dw_options) options = { 0 };
    dw_error err = { 0 };
    if (dw_read_command_line(words, &command, &options, &err) != DW_OK) {
        (void)fprintf(stderr, "duewheel: %s\nSee `duewheel --help`.\n", err.message);
        return EXIT_USAGE;
    }
    if (command->ask)
        return dw_run_client(command, options.values);
    if (run(command, &options, &err) != DW_OK) {
        if (command->logs_failure && command->logs_failure(options.values))
            dw_log(DW_LOG_ERROR, "%s", err.message);
        else
            (void)fprintf(stderr, "duewheel: %s\n", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    dw_run_if_keeper(argc, argv);
    int status = run_command_line(argv + 1);

    /* No exit handlers: OpenSSL's frees what a thread that nobody waits for, such as one that dials
     * PostgreSQL, may still be using. */
    (void)fflush(NULL);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check();
#endif
    _exit(status);
}
