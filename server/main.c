/* Runs the subcommand that the command line names, and reports its failure. */
#include "scheduler/base/log.h"
#include "scheduler/executor/executor.h"
#include "server/subcommands.h"

#include <sodium.h>
#include <stdio.h>

#define EXIT_USAGE 2

static dw_status run(const dw_subcommand *command, const dw_flags *flags, dw_error *err)
{
    if (sodium_init() < 0)
        return dw_fail(err, DW_FAILED, "libsodium cannot start");
    return command->run(flags, err);
}

int main(int argc, char **argv)
{
    dw_executor_run_helper(argc, argv);

    const dw_subcommand *command = NULL;
    g_auto(dw_flags) flags = { 0 };
    dw_error err = { 0 };
    if (dw_read_command_line(argv + 1, &command, &flags, &err) != DW_OK) {
        (void)fprintf(stderr, "duewheel: %s\nSee `duewheel --help`.\n", err.message);
        return EXIT_USAGE;
    }
    if (run(command, &flags, &err) != DW_OK) {
        if (flags.log_format == DW_LOG_JSON)
            dw_log(DW_LOG_ERROR, "%s", err.message);
        else
            (void)fprintf(stderr, "duewheel: %s\n", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
