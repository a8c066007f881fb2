#include "scheduler/keeper/change_user.h"

#include "scheduler/base/system.h"

#include <fcntl.h>
#include <grp.h>

#define SUBCOMMAND "internal-change-user"
/* Before each variable, so that LD_PRELOAD and its like mean nothing while the helper is root. */
#define DISGUISE "DW_"

enum {
    ARG_SUBCOMMAND = 1,
    ARG_USER,
    ARG_CWD, /* Empty: stay. */
    ARG_PROGRAM,
    ARG_ARGV,
};

char **dw_change_user_arguments(const dw_invocation *invocation)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "duewheel", SUBCOMMAND, invocation->other_user.name,
                            invocation->cwd ? invocation->cwd : "", invocation->program, NULL);
    g_strv_builder_addv(arguments, (const char **)invocation->argv);
    return g_strv_builder_end(arguments);
}

char **dw_change_user_environment(const dw_invocation *invocation)
{
    unsigned count = g_strv_length(invocation->environment);
    char **disguised = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        disguised[i] = g_strconcat(DISGUISE, invocation->environment[i], NULL);
    return disguised;
}

static char **undisguise_environment(void)
{
    g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (g_str_has_prefix(*variable, DISGUISE))
            g_strv_builder_add(environment, *variable + strlen(DISGUISE));
    return g_strv_builder_end(environment);
}

/* Returns only if it fails. */
static dw_status become_command(char **argv, dw_error *err)
{
    g_auto(dw_account) user = { 0 };
    DW_TRY(dw_account_find(argv[ARG_USER], &user, err));
    if (initgroups(user.name, user.gid) < 0 || setgid(user.gid) < 0 || setuid(user.uid) < 0)
        return dw_fail_errno(err, errno, "cannot become the user \"%s\"", user.name);
    const char *cwd = *argv[ARG_CWD] ? argv[ARG_CWD] : NULL;
    if (cwd && chdir(cwd) < 0)
        return dw_invocation_explain(argv[ARG_PROGRAM], cwd, errno, err);
    g_auto(GStrv) environment = undisguise_environment();
    execve(argv[ARG_PROGRAM], argv + ARG_ARGV, environment);
    return dw_invocation_explain(argv[ARG_PROGRAM], NULL, errno, err);
}

void dw_change_user_if_asked(int argc, char **argv)
{
    if (argc <= ARG_ARGV || !g_str_equal(argv[ARG_SUBCOMMAND], SUBCOMMAND))
        return;
    fcntl(DW_CHANGE_USER_ERROR_FD, F_SETFD, FD_CLOEXEC);
    dw_error err = { 0 };
    become_command(argv, &err);
    TEMP_FAILURE_RETRY(write(DW_CHANGE_USER_ERROR_FD, &err, sizeof err));
    _exit(EXIT_FAILURE);
}
