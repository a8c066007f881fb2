/* The action that runs a program. See type.h for what each piece means. */
#include "scheduler/model/actions/command.h"

#include "scheduler/base/mask/parts.h"
#include "scheduler/model/actions/command_credentials.h"
#include "scheduler/model/actions/command_stdin.h"
#include "scheduler/model/actions/define.h"
#include "scheduler/model/echoes.h"
#include "scheduler/model/parse/parts.h"

#include <string.h>

#define DEFAULT_SHELL "/bin/sh"

static const char *const main_member = "run";
static const char *const exclusive_members[] = { NULL };
static const int64_t default_timeout_ms = DW_DAY_MS;
static const int default_attempts = 1;
static const bool default_retry_on_interrupt = false;
static const char default_pool[] = "commands";
static const char fitting_pools[] = "a remote pool or one with threads";
static const bool runs_commands = true;
static const unsigned serves = DW_FOR_JOBS | DW_FOR_STEPS | DW_FOR_ALERTS;
static const bool takes_large_input = true;
static const bool code_is_http_status = false;
static const char *(*const path_of)(const dw_action *action) = NULL;

static const char *const no_program[] = { "", NULL };
static const dw_action inert = { .kind = DW_ACTION_COMMAND, .command.argv = no_program };

const dw_verbatim dw_command_verbatim[] = { { 0 } };

typedef struct {
    json_t *run, *env, *ok;
    const char *shell, *cwd, *stdin_text, *user;
} command_draft;

#define INTO(member) DW_INTO(command_draft, member)
static const dw_field command_fields[] = {
    { "run", dw_read_any, INTO(run), .required = true },
    { "shell", dw_read_text, INTO(shell), .min = 1 },
    { "env", dw_read_any, INTO(env) },
    { "cwd", dw_read_text, INTO(cwd) },
    { "stdin", dw_read_text, INTO(stdin_text) },
    { "ok", dw_read_any, INTO(ok) },
    { "user", dw_read_text, INTO(user), .min = 1, .max = 255 },
    { 0 },
};

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0';
}

static const char *const *read_shell_line(const dw_place *at, const json_t *run, const char *shell,
                                          dw_spec *spec)
{
    const char *line = dw_expect_text(at, run);
    if (line && is_blank(line))
        dw_fault_at(at, "must not be empty");
    const char *argv[] = { shell ? shell : DEFAULT_SHELL, "-c", line, NULL };
    return dw_spec_own(spec, g_memdup2(argv, sizeof argv));
}

static const char *const *read_arguments(const dw_place *at, const json_t *run, dw_spec *spec)
{
    size_t count = json_array_size(run);
    const char **argv = dw_spec_own(spec, g_new0(const char *, count + 1));
    for (size_t i = 0; i < count; i++)
        argv[i] = dw_expect_text(DW_ITEM(at, i), json_array_get(run, i));
    if (count == 0 || (argv[0] && is_blank(argv[0])))
        dw_fault_at(at, "must start with the program to run");
    return argv;
}

static const char *const *read_run(const dw_place *at, const json_t *run, const char *shell,
                                   dw_spec *spec)
{
    if (json_is_string(run))
        return read_shell_line(at, run, shell, spec);
    if (json_is_array(run))
        return read_arguments(at, run, spec);
    dw_fault_at(at, "must be a line for the shell, or a list of a program and its arguments");
    return NULL;
}

static void check_variable(const dw_place *at, const char *name, const char *value G_GNUC_UNUSED)
{
    if (!*name || strpbrk(name, "= \t\r\n"))
        dw_fault_at(at, "a variable's name must not be empty, or hold \"=\" or white space");
}

static void read_ok_codes(const dw_place *at, json_t *list, uint64_t *bits)
{
    static const dw_field exit_code = { .max = 255 };
    if (!dw_expect_type(at, list, JSON_ARRAY))
        return;
    if (json_array_size(list) == 0)
        dw_fault_at(at, "must list at least one exit code, or nothing could succeed");
    bits[0] = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int code = 0;
        dw_read_int(DW_ITEM(at, i), json_array_get(list, i), &exit_code, &code);
        bits[code / 64] |= UINT64_C(1) << (code % 64);
    }
}

static dw_action parse(const dw_place *at, json_t *value, dw_spec *spec,
                       const char **key G_GNUC_UNUSED)
{
    dw_action action = { .kind = DW_ACTION_COMMAND, .command.ok_codes = { 1 } };
    dw_command_action *command = &action.command;
    if (!json_is_object(value)) {
        command->argv = read_run(at, value, NULL, spec);
        return action;
    }
    command_draft draft = { 0 };
    dw_read_fields(at, value, command_fields, &draft);
    if (draft.run)
        command->argv = read_run(DW_MEMBER(at, "run"), draft.run, draft.shell, spec);
    if (draft.shell && json_is_array(draft.run))
        dw_fault_at(DW_MEMBER(at, "shell"), "is not used for a list; make \"run\" a line of text");
    if (draft.cwd && !g_path_is_absolute(draft.cwd) && strcmp(draft.cwd, "~") != 0 &&
        !g_str_has_prefix(draft.cwd, "~/"))
        dw_fault_at(
            DW_MEMBER(at, "cwd"),
            "must be an absolute path, or start at the home folder, as \"~\" and \"~/app\" do");
    if (draft.ok)
        read_ok_codes(DW_MEMBER(at, "ok"), draft.ok, command->ok_codes);
    command->env = dw_read_pairs(DW_MEMBER(at, "env"), draft.env, check_variable, spec, &action,
                                 &command->env_count);
    command->cwd = draft.cwd;
    command->stdin_text = draft.stdin_text;
    command->user = draft.user;
    return action;
}

static bool fits_pool(const dw_pool *pool)
{
    return dw_pool_has_threads(pool) || pool->kind == DW_POOL_REMOTE;
}

static const char *system_user(const dw_action *action)
{
    return action->command.user;
}

static const char *lease_payload(const dw_action *action G_GNUC_UNUSED)
{
    return NULL;
}

static bool takes_input(const dw_action *action)
{
    return !action->command.stdin_text;
}

/* Starting it to find out is not safe: `gzip > file` empties the file before it reads. */
static bool can_do_without_input(const dw_action *action)
{
    return dw_command_ignores_stdin(action->command.argv);
}

static dw_status reveal(dw_revealing *work, dw_error *err G_GNUC_UNUSED)
{
    const dw_secret_uses *named = &work->revealed->action.secrets;
    dw_command_action *command = &work->revealed->action.command;
    dw_pair *env =
        dw_revealing_own(work, g_memdup2(command->env, command->env_count * sizeof(dw_pair)));
    command->env = env;
    for (size_t i = 0; i < named->count; i++) {
        const dw_secret *secret = g_tree_lookup(work->secrets, named->uses[i].name);
        dw_revealing_take(work, secret->value);
        /* A variable gets the exact value, line ends included. */
        env[named->uses[i].index].value = dw_revealing_own(work, g_strdup(secret->value));
    }
    return DW_OK;
}

/* Only an admin writes a command, and it could name the secret itself. */
static dw_status check_secret_in_input(const dw_action *action G_GNUC_UNUSED,
                                       const char *pool G_GNUC_UNUSED,
                                       const dw_secret *secret G_GNUC_UNUSED,
                                       dw_error *err G_GNUC_UNUSED)
{
    return DW_OK;
}

static bool sends_secret_unverified(const dw_action *action G_GNUC_UNUSED)
{
    return false;
}

static const char *login_url(const dw_action *action G_GNUC_UNUSED)
{
    return NULL;
}

static const dw_credential_places *const credential_places = &(const dw_credential_places){
    .pairs = "env",
    .routing_members = { "shell", "user" },
    .routing_pair = NULL,
    .strip = dw_command_line_strip,
};

static void list_output_echoes(const dw_action *action, GPtrArray *echoes)
{
    g_autofree char *line = dw_command_line_of(action->command.argv);
    dw_list_url_logins(line, echoes);
    g_autoptr(GPtrArray) credentials = g_ptr_array_new_with_free_func(g_free);
    dw_command_line_list_credentials(line, credentials);
    for (guint i = 0; i < credentials->len; i++)
        dw_echoes_add_pieces(echoes, credentials->pdata[i]);
    dw_echoes_add_values(echoes, action->command.env, action->command.env_count);
}

static void list_error_echoes(const dw_action *action G_GNUC_UNUSED,
                              GPtrArray *echoes G_GNUC_UNUSED)
{
}

const dw_command_action *dw_action_as_command(const dw_action *action)
{
    g_assert(action->kind == DW_ACTION_COMMAND);
    return &action->command;
}

DW_DEFINE_ACTION_TYPE(command);
