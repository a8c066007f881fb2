/* A child that shares the keeper's memory cannot change user. So such a command starts as a hidden
 * subcommand of our own program, which gives up its rights and then becomes the command. */
#pragma once

#include "scheduler/keeper/invocation.h"

/* If the helper cannot become the command, it writes a dw_error to this descriptor. */
#define DW_CHANGE_USER_ERROR_FD 3

/* What to start the helper with. The caller frees each. */
char **dw_change_user_arguments(const dw_invocation *invocation);
char **dw_change_user_environment(const dw_invocation *invocation);

/* If this process is that helper, it does not return. */
void dw_change_user_if_asked(int argc, char **argv);
