/* `duewheel add`: submits a job. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "cli/client/times.h"

static const dw_flag flags[] = {
    DW_FIELD("--id", "ID", "its id (default a new one)"),
    DW_FIELD("--in", "DURATION", "run once, after so long (default now)"),
    DW_FIELD("--at", "TIME", "run once, then; 18:30 is the next such time"),
    DW_FIELD("--every", "DURATION", "repeat at this interval"),
    DW_FIELD("--cron", "EXPR", "repeat by a cron expression, in quotes"),
    { "--follows", "JOB...", &dw_list_field_flag, DW_OPTION(fields), .separators = ",",
      .help = "run whenever these jobs have succeeded" },
    DW_FIELD("--timezone", "ZONE", "for --cron (default the server's) and --at"),
    DW_FIELD("--description", "TEXT", "what it is for"),
    DW_LABEL_FIELD("its labels"),
    DW_FIELD("--pool", "NAME", "where it runs"),
    DW_FIELD("--timeout", "DURATION", "for each attempt"),
    DW_FIELD("--http", "URL", "call this, in place of a command"),
    DW_JSON_FLAG,
    DW_SERVER_FLAG,
    { "--", "COMMAND...", &dw_text_list_flag, DW_OPTION(command), .separators = "",
      .help = "a program and its arguments; one word is a line for the shell" },
};

static dw_status add_labels(json_t *job, dw_error *err)
{
    const json_t *pairs = json_object_get(job, "label");
    json_auto_t *labels = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        g_auto(GStrv) parts = g_strsplit(json_string_value(json_array_get(pairs, i)), "=", 2);
        if (g_strv_length(parts) < 2)
            return dw_fail(err, DW_INVALID, "--label needs NAME=VALUE; a command goes after --");
        json_object_set_new(labels, parts[0], json_string(parts[1]));
    }
    if (pairs)
        json_object_set(job, "labels", labels);
    json_object_del(job, "label");
    return DW_OK;
}

static bool is_for_agent(dw_client *client)
{
    const char *name = dw_text_at(client->fields, "pool");
    g_auto(dw_answer) pool = { 0 };
    dw_error err;
    return name && dw_ask(client, (dw_question){ .list = "pools", name }, &pool, &err) == DW_OK &&
           dw_text_is(pool.json, "kind", "remote");
}

/* As with at(1) it starts in this folder, if the server is sure to have that. */
static dw_status add_command(dw_client *client, json_t *job, dw_error *err)
{
    const GPtrArray *words = client->options->command;
    if (!words)
        return json_object_get(job, "http") ? DW_OK
                                            : dw_fail(err, DW_INVALID,
                                                      "give a command after --, as in `duewheel "
                                                      "add --in 10m -- date`, or --http URL");
    json_auto_t *argv = json_array();
    for (guint i = 0; i < words->len; i++) {
        if (json_array_append_new(argv, json_string(words->pdata[i])) != 0)
            return dw_fail(err, DW_INVALID, "the command must be UTF-8");
    }
    g_autofree char *folder =
        client->server.has_same_user && !is_for_agent(client) ? g_get_current_dir() : NULL;
    json_object_set_new(job, "command",
                        json_pack("{sO so*}", "run",
                                  words->len == 1 ? json_array_get(argv, 0) : argv, "cwd",
                                  json_string(folder)));
    return DW_OK;
}

static dw_status ask(dw_client *client, dw_error *err)
{
    DW_TRY(add_labels(client->fields, err));
    DW_TRY(add_command(client, client->fields, err));
    DW_TRY(dw_resolve_time(client, "at", DW_LOOKING_AHEAD, err));
    g_autofree char *body = json_dumps(client->fields, JSON_COMPACT);
    g_auto(dw_answer) job = { 0 };
    DW_TRY(dw_ask(client,
                  (dw_question){ "POST", "jobs", .body = body, .body_length = strlen(body) }, &job,
                  err));
    if (dw_print_if_json(client, &job))
        return DW_OK;
    dw_say(stdout, "%s", dw_text_at(job.json, "id"));
    if (dw_text_at(job.json, "next_run_at"))
        dw_say(stderr, "It is due at %s.", dw_local_time_at(job.json, "next_run_at").text);
    return DW_OK;
}

const dw_subcommand dw_add_subcommand = {
    .name = "add",
    .help = "add a job, and print its id",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
