#include "scheduler/keeper/invocation.h"

#include "scheduler/base/system.h"
#include "scheduler/time/instant.h"
#include "scheduler/time/machine_zone.h"

static char *copy_variable(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);
    return g_strdup(value && *value ? value : otherwise);
}

static char **copy_variables(const GPtrArray *names)
{
    char **copies = NULL;
    for (guint i = 0; names && i < names->len; i++) {
        const char *value = g_getenv(names->pdata[i]);
        if (value)
            copies = g_environ_setenv(copies, names->pdata[i], value, true);
    }
    return copies;
}

dw_inherited dw_inherited_read(const GPtrArray *passed_variables, rlim_t descriptor_limit)
{
    return (dw_inherited){
        .account = dw_account_own(),
        .path = copy_variable("PATH", "/usr/local/bin:/usr/bin:/bin"),
        .lang = copy_variable("LANG", "C.UTF-8"),
        .zone = g_strdup(dw_machine_zone_setting()),
        .passed = copy_variables(passed_variables),
        .descriptor_limit = descriptor_limit,
    };
}

void dw_inherited_clear(dw_inherited *inherited)
{
    dw_account_clear(&inherited->account);
    g_free(inherited->path);
    g_free(inherited->lang);
    g_free(inherited->zone);
    g_strfreev(inherited->passed);
}

void dw_invocation_clear(dw_invocation *invocation)
{
    g_free(invocation->program);
    g_strfreev(invocation->environment);
    g_free(invocation->cwd);
    dw_account_clear(&invocation->other_user);
}

static char **set_variables(char **environment, const dw_pair *variables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (variables[i].value)
            environment =
                g_environ_setenv(environment, variables[i].name, variables[i].value, true);
    return environment;
}

static char **build_environment(const dw_inherited *inherited, const dw_account *account,
                                const dw_launch *launch)
{
    const dw_pair defaults[] = {
        { "PATH", inherited->path },
        { "HOME", account->home },
        { "LOGNAME", account->name },
        { "LANG", inherited->lang },
        { "TZ", launch->zone_name ?: inherited->zone },
    };
    dw_short_text due = dw_instant_format(launch->due_at_ms);
    g_autofree char *attempt = g_strdup_printf("%d", launch->attempt);
    const dw_pair facts[] = {
        { "DUEWHEEL_JOB", launch->job_name },
        { "DUEWHEEL_RUN", launch->run_name },
        { "DUEWHEEL_DUE", due.text },
        { "DUEWHEEL_ATTEMPT", attempt },
    };
    const dw_command_action *command = &launch->action->command;
    char **environment = set_variables(NULL, defaults, G_N_ELEMENTS(defaults));
    for (char **passed = inherited->passed; passed && *passed; passed++) {
        g_auto(GStrv) parts = g_strsplit(*passed, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], true);
    }
    environment = set_variables(environment, command->env, command->env_count);
    return set_variables(environment, facts, G_N_ELEMENTS(facts));
}

static char *expand_home(const char *cwd, const char *home)
{
    bool starts_at_home = cwd && (g_str_equal(cwd, "~") || g_str_has_prefix(cwd, "~/"));
    return starts_at_home ? g_strconcat(home, cwd + 1, NULL) : g_strdup(cwd);
}

/* The command enters its folder before it runs, so a relative path starts there. */
static char *seen_from(const char *cwd, const char *path)
{
    return cwd && !g_path_is_absolute(path) ? g_build_filename(cwd, path, NULL) : g_strdup(path);
}

static bool is_program(const char *cwd, const char *path)
{
    g_autofree char *file = seen_from(cwd, path);
    return access(file, X_OK) == 0 && g_file_test(file, G_FILE_TEST_IS_REGULAR);
}

/* execvpe() would search the server's PATH, and not the command's. */
static dw_status find_program(dw_invocation *invocation, dw_error *err)
{
    const char *name = invocation->argv[0];
    if (strchr(name, '/')) {
        invocation->program = g_strdup(name);
        return DW_OK;
    }
    const char *path = g_environ_getenv(invocation->environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *candidate = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (is_program(invocation->cwd, candidate)) {
            invocation->program = g_steal_pointer(&candidate);
            return DW_OK;
        }
    }
    return dw_fail(err, DW_FAILED,
                   "no program \"%s\" was found: give its full path, or set PATH in env (it is %s)",
                   name, path);
}

static dw_status choose_user(const dw_account *own, const char *name, dw_account *other_user,
                             dw_error *err)
{
    if (!name || g_str_equal(name, own->name))
        return DW_OK;
    if (own->uid != 0)
        return dw_fail(err, DW_FAILED,
                       "cannot run as \"%s\": duewheel runs as \"%s\", and only root can change "
                       "user",
                       name, own->name);
    return dw_account_find(name, other_user, err);
}

dw_status dw_invocation_plan(const dw_inherited *inherited, const dw_launch *launch,
                             dw_invocation *invocation, dw_error *err)
{
    const dw_command_action *command = &launch->action->command;
    DW_TRY(choose_user(&inherited->account, command->user, &invocation->other_user, err));
    const dw_account *account =
        invocation->other_user.name ? &invocation->other_user : &inherited->account;
    invocation->argv = command->argv;
    invocation->environment = build_environment(inherited, account, launch);
    invocation->cwd = expand_home(command->cwd, account->home);
    return find_program(invocation, err);
}

static const char *hint_for(const char *file, int error)
{
    if (error == ENOEXEC)
        return " (a script needs a first line such as #!/bin/sh)";
    if (error == ENOENT && g_file_test(file, G_FILE_TEST_EXISTS))
        return " (its interpreter is missing, or its #! line ends in CRLF)";
    return "";
}

dw_status dw_invocation_explain(const char *program, const char *cwd, int error, dw_error *err)
{
    g_autofree char *inside = cwd ? g_strconcat(cwd, "/.", NULL) : NULL;
    if (inside && access(inside, X_OK) < 0)
        return dw_fail_errno(err, errno, "cannot enter the folder \"%s\"", cwd);
    g_autofree char *file = seen_from(cwd, program);
    const char *hint = hint_for(file, error);
    return dw_fail_errno(err, error, "cannot run \"%s\"%s", program, hint);
}
