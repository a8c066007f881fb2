/* `duewheel status`: how the server is doing. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "cli/client/times.h"

#include <inttypes.h>

static const dw_flag flags[] = { DW_JSON_FLAG, DW_SERVER_FLAG };

static void say_counts(const char *name, json_t *counts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *state = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, state, count) {
        if (json_integer_value(count) > 0)
            g_string_append_printf(text, "%s%" PRId64 " %s", text->len ? ", " : "",
                                   (int64_t)json_integer_value(count), state);
    }
    dw_say_fact(name, text->len ? text->str : "none");
}

/* NULL if there is none. */
static const char *tell_trouble(const json_t *status)
{
    if (json_is_false(json_object_get(status, "can_write")))
        return "it cannot write to its store";
    if (json_is_true(json_object_get(status, "disk_nearly_full")))
        return "its disk is nearly full";
    return json_is_true(json_object_get(status, "stopping")) ? "it is stopping" : NULL;
}

static void print_nodes(const json_t *nodes)
{
    g_autoptr(dw_screen_table) table =
        dw_screen_table_new(DW_CELLS("NODE", "STATE", "STARTED", "RUNNING", "VERSION"));
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        g_autofree char *running = g_strdup_printf("%" PRId64, dw_number_at(node, "running"));
        dw_screen_table_add(table, DW_CELLS(dw_text_at(node, "name"), dw_text_at(node, "state"),
                                            dw_local_time_at(node, "started_at").text, running,
                                            dw_text_at(node, "version")));
    }
    putchar('\n');
    dw_screen_table_print(table);
}

static dw_status print_agents(dw_client *client, dw_error *err)
{
    json_auto_t *query = json_pack("{ss}", "limit", "1000");
    g_auto(dw_answer) answer = { 0 };
    DW_TRY(dw_ask(client, (dw_question){ .list = "pools", .query = query }, &answer, err));
    g_autoptr(dw_screen_table) table =
        dw_screen_table_new(DW_CELLS("AGENT", "POOL", "STATE", "LAST HEARD", "VERSION"));
    size_t i = 0, k = 0, count = 0;
    const json_t *pool = NULL, *agent = NULL;
    json_array_foreach (json_object_get(answer.json, "items"), i, pool) {
        json_array_foreach (json_object_get(pool, "agents"), k, agent) {
            dw_screen_table_add(table, DW_CELLS(dw_text_at(agent, "name"), dw_text_at(pool, "name"),
                                                dw_text_at(agent, "state"),
                                                dw_local_time_at(agent, "seen_at").text,
                                                dw_text_at(agent, "version")));
            count++;
        }
    }
    if (count > 0) {
        putchar('\n');
        dw_screen_table_print(table);
    }
    return DW_OK;
}

static dw_status ask(dw_client *client, dw_error *err)
{
    g_auto(dw_answer) answer = { 0 };
    DW_TRY(dw_ask(client, (dw_question){ .list = "status" }, &answer, err));
    const json_t *status = answer.json, *lateness = json_object_get(status, "lateness");
    client->exit_status = tell_trouble(status) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (dw_print_if_json(client, &answer))
        return DW_OK;
    g_autofree char *late =
        g_strdup_printf("half within %" PRId64 " ms, 99%% within %" PRId64 " ms",
                        dw_number_at(lateness, "p50_ms"), dw_number_at(lateness, "p99_ms"));
    g_autofree char *url = dw_server_url_to_show(client);
    dw_say_fact("Server", url);
    dw_say_fact("Trouble", tell_trouble(status));
    dw_say_fact("Time", dw_local_time_at(status, "time").text);
    say_counts("Jobs", json_object_get(status, "jobs"));
    say_counts("Runs", json_object_get(status, "runs"));
    dw_say_fact("Starts", dw_number_at(lateness, "samples") ? late : NULL);
    print_nodes(json_object_get(status, "nodes"));
    return print_agents(client, err);
}

const dw_subcommand dw_status_subcommand = {
    .name = "status",
    .help = "show how the server is doing",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
