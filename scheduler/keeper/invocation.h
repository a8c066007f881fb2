/* A command made definite: which file runs, as whom, where and with what environment. */
#pragma once

#include "scheduler/keeper/account.h"
#include "scheduler/runner.h"

#include <sys/resource.h>

/* What commands take over from the server or the agent. */
typedef struct {
    dw_account account;
    char *path, *lang;
    char *zone;    /* For TZ; may be NULL. */
    char **passed; /* As NAME=VALUE. May be NULL. */
    rlim_t descriptor_limit;
} dw_inherited;

/* The arguments are as in dw_keeper_options. */
dw_inherited dw_inherited_read(const GPtrArray *passed_variables, rlim_t descriptor_limit);
void dw_inherited_clear(dw_inherited *inherited);

typedef struct {
    char *program;
    const char *const *argv; /* The launch's. */
    char **environment;
    char *cwd;             /* NULL: the server's. */
    dw_account other_user; /* Its name is NULL if the command has the server's rights. */
} dw_invocation;

void dw_invocation_clear(dw_invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_invocation, dw_invocation_clear)

/* Fills a zeroed invocation, which the caller clears whatever the status. */
DW_CHECKED dw_status dw_invocation_plan(const dw_inherited *inherited, const dw_launch *launch,
                                        dw_invocation *invocation, dw_error *err);

/* Fills the error with the cause behind the error number of a failed chdir or exec, and returns
 * its status. `cwd` may be NULL. */
dw_status dw_invocation_explain(const char *program, const char *cwd, int error, dw_error *err);
