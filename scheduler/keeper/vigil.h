/* The keeper's own process: a hidden subcommand of our program, which runs each command that it is
 * sent on a thread, and ends when no more can come and the last has ended. */
#pragma once

#include "scheduler/keeper/invocation.h"

#define DW_KEEPER_SUBCOMMAND "internal-keeper"
/* Its stdin has the settings. On this descriptor it gets parcels: a deadline, or 0, for the
 * guardian, and perhaps the descriptors of a command. */
#define DW_KEEPER_LIFELINE_FD 3
enum {
    DW_ORDER_FD,
    DW_SPOOL_FD,
    DW_LINE_FD,
    DW_COMMAND_FDS
};

/* `hidden` are the credentials to mask, ending in NULL. */
GBytes *dw_keeper_settings_save(const dw_inherited *inherited, const char *const *hidden,
                                bool commands_outlive);

/* Call first thing in main(). If this process is a keeper or its helper, it does not return. */
void dw_run_if_keeper(int argc, char **argv);
