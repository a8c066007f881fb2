/* `duewheel apply`: makes a set equal to a file, and shows the differences. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "server/sets/set_file.h"
#include "server/sets/set_paths.h"
#include "server/values.h"

static const dw_flag flags[] = {
    DW_OPERAND("FILE", "a file of jobs, or a crontab; - is stdin"),
    DW_FIELD("--set", "NAME", "the set (default the file's name)"),
    DW_SWITCH_FIELD("--dry-run", "only show what would change"),
    DW_SWITCH_FIELD("--paused", "pause its jobs; --paused=false resumes them"),
    DW_FIELD("--format", "NAME", "yaml, json, crontab or system-crontab (default by the file)"),
    DW_FIELD("--pool", "NAME", "for jobs that name none, such as a host's remote pool"),
    DW_FIELD("--timezone", "ZONE", "for jobs that name none (default the server's)"),
    DW_JSON_FLAG,
    DW_SERVER_FLAG,
};

static void print_created(const json_t *result)
{
    json_auto_t *lines_by_id = json_object();
    const json_t *lines = json_object_get(result, "lines"),
                 *ids = json_object_get(result, "created");
    for (size_t i = 0; i < json_array_size(lines); i++)
        json_object_set(lines_by_id, dw_text_at(json_array_get(lines, i), "id"),
                        json_array_get(lines, i));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i)) ?: "";
        const char *summary = dw_text_at(json_object_get(lines_by_id, id), "summary");
        dw_say(stdout, "+ %s%s%s", id, summary ? "  " : "", summary ?: "");
    }
}

static char *tell_value(const json_t *value)
{
    return json_is_null(value) ? g_strdup("(none)")
                               : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
}

static void print_change(const json_t *change)
{
    dw_say(stdout, "~ %s", dw_text_at(change, "id"));
    const char *name = NULL;
    json_t *field = NULL;
    json_object_foreach (json_object_get(change, "fields"), name, field) {
        g_autofree char *from = tell_value(json_object_get(field, "from"));
        g_autofree char *to = tell_value(json_object_get(field, "to"));
        dw_say(stdout, "    %s: %s -> %s", name, from, to);
    }
}

static size_t count(const json_t *result, const char *name)
{
    return json_array_size(json_object_get(result, name));
}

static void print_result(const json_t *result, const char *set, bool is_dry_run)
{
    print_created(result);
    for (size_t i = 0; i < count(result, "changed"); i++)
        print_change(json_array_get(json_object_get(result, "changed"), i));
    for (size_t i = 0; i < count(result, "removed"); i++)
        dw_say(stdout, "- %s",
               json_string_value(json_array_get(json_object_get(result, "removed"), i)));
    for (size_t i = 0; i < count(result, "warnings"); i++)
        dw_say(stderr, "warning: %s",
               json_string_value(json_array_get(json_object_get(result, "warnings"), i)));
    dw_say(stdout, "Set %s: %zu created, %zu changed, %zu removed, %zu unchanged%s", set,
           count(result, "created"), count(result, "changed"), count(result, "removed"),
           count(result, "unchanged"), is_dry_run ? " (a dry run: nothing was changed)" : "");
}

static dw_status ask(dw_client *client, dw_error *err)
{
    const char *path = client->options->operand;
    bool is_stdin = g_str_equal(path, "-");
    if (is_stdin && !dw_text_at(client->fields, "set"))
        return dw_fail(err, DW_INVALID, "stdin has no name; give --set NAME");
    g_auto(dw_set_file) file = { 0 };
    DW_TRY(dw_value_named(path, dw_set_file_read(&file, is_stdin ? "/dev/stdin" : path, err), err));
    g_autofree char *set = g_strdup(dw_text_at(client->fields, "set")) ?: dw_set_name_of_file(path);
    json_object_del(client->fields, "set");
    json_auto_t *guess =
        json_pack("{ss}", "format", dw_set_format_words[dw_guess_set_format(file.path, file.body)]);
    json_object_update_missing(client->fields, guess);

    g_auto(dw_answer) result = { 0 };
    DW_TRY(
        dw_ask(client,
               (dw_question){ "PUT", "sets", set, .query = client->fields, .body = file.body.text,
                              .body_length = file.body.length, .shows_progress = true },
               &result, err));
    if (!dw_print_if_json(client, &result))
        print_result(result.json, set, json_is_true(json_object_get(client->fields, "dry_run")));
    return DW_OK;
}

const dw_subcommand dw_apply_subcommand = {
    .name = "apply",
    .help = "make a set of jobs equal to a file",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
