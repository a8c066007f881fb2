#include "cli/command_line.h"

#include "cli/urls.h"
#include "scheduler/model/json/nearest.h"

#include <stdio.h>
#include <unistd.h>

static dw_status print_version(const void *values G_GNUC_UNUSED, dw_error *err G_GNUC_UNUSED)
{
    puts("duewheel " DW_VERSION);
    return DW_OK;
}

static const dw_subcommand version = { "--version", "print the version", .run = print_version };
/* Only listed: dw_asks_for_help() finds --help anywhere among the arguments. */
static const dw_subcommand help = { .name = "--help", .help = "print this" };

/* In the order of the help. */
static const dw_subcommand *const subcommands[] = {
    &dw_serve_subcommand,
    &dw_agent_subcommand,
    &dw_status_subcommand,
    &dw_ls_subcommand,
    &dw_show_subcommand,
    &dw_add_subcommand,
    &dw_run_subcommand,
    &dw_logs_subcommand,
    &dw_runs_subcommand,
    &dw_why_subcommand,
    &dw_pause_subcommand,
    &dw_resume_subcommand,
    &dw_cancel_subcommand,
    &dw_retry_subcommand,
    &dw_apply_subcommand,
    &dw_add_agent_subcommand,
    &dw_next_subcommand,
    &dw_validate_subcommand,
    &dw_check_subcommand,
    &dw_restore_subcommand,
    &dw_migrate_subcommand,
    &dw_rekey_subcommand,
    &dw_health_subcommand,
    &version,
    &help,
};

static dw_status find_subcommand(const char *name, const dw_subcommand **found, dw_error *err)
{
    if (!name)
        return dw_fail(err, DW_INVALID, "name a command, as in `duewheel serve`");
    const char *names[G_N_ELEMENTS(subcommands) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        *found = subcommands[i];
        names[i] = subcommands[i]->name;
        if (g_str_equal(name, names[i]))
            return DW_OK;
    }
    if (dw_may_be_url(name))
        return dw_fail(err, DW_INVALID, "name a command first, as in `duewheel serve --store URL`");
    g_autofree char *message = dw_unknown_name_message("command", name, names);
    return dw_fail(err, DW_INVALID, "%s", message);
}

static void describe(const dw_subcommand *command, GString *out)
{
    g_string_append_printf(out, "duewheel %s: %s\n", command->name, command->help);
    dw_flags_describe(&command->flags, out);
    g_string_append_c(out, '\n');
}

static void describe_all(GString *out)
{
    g_string_append(out, "duewheel runs webhooks, commands and tasks on time.\n\n"
                         "Usage: duewheel COMMAND [FLAGS]\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        g_string_append_printf(out, "  %-12s %s\n", subcommands[i]->name, subcommands[i]->help);
    g_string_append_c(out, '\n');
    for (size_t i = 0; subcommands[i]->flags.count > 0; i++)
        describe(subcommands[i], out);
}

/* What follows "--" is another program's. */
bool dw_asks_for_help(char **arguments)
{
    for (char **argument = arguments; *argument && !g_str_equal(*argument, "--"); argument++) {
        if (g_str_equal(*argument, "--help") || g_str_equal(*argument, "-h"))
            return true;
    }
    return false;
}

/* The man page and the shell's completion are made from this text. */
void dw_print_help(const char *topic)
{
    g_autoptr(GString) out = g_string_new("");
    const dw_subcommand *command = NULL;
    dw_error ignored;
    bool is_all = find_subcommand(topic, &command, &ignored) != DW_OK || command->flags.count == 0;
    if (is_all)
        describe_all(out);
    else
        describe(command, out);
    if (is_all || command->ask)
        g_string_append(out, "The client finds this machine's server, or takes DUEWHEEL_URL and "
                             "DUEWHEEL_TOKEN.\n");
    if (is_all || !command->ask)
        g_string_append(out, "Each flag but the client's is also a variable, as "
                             "DUEWHEEL_ALLOW_COMMANDS=true; the flag wins.\n");
    (void)fputs(out->str, stdout);
}

dw_status dw_read_command_line(char **arguments, const dw_subcommand **command, dw_options *options,
                               dw_error *err)
{
    DW_TRY(find_subcommand(arguments[0], command, err));
    return dw_flags_parse(&(*command)->flags, arguments + 1, environ, options, err);
}
