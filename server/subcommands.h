/* What the program can be asked to do, and its help. */
#pragma once

#include "server/flags.h"

typedef struct {
    const char *name;
    dw_status (*run)(const dw_flags *flags, dw_error *err);
    dw_flag_group flags;
    const char *help;
} dw_subcommand;

/* `arguments` are those after the program's name. The caller clears `flags` whatever the status. */
DW_CHECKED dw_status dw_read_command_line(char **arguments, const dw_subcommand **command,
                                          dw_flags *flags, dw_error *err);
