/* `duewheel show`: prints a job or a run. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "cli/client/times.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/parse/job.h"

#include <inttypes.h>

static const dw_flag flags[] = {
    DW_OPERAND("ID", "the id of a job or of a run"),
    DW_JSON_FLAG,
    DW_SERVER_FLAG,
};

static void say_time(const char *name, const json_t *object, const char *member)
{
    dw_short_text time = dw_local_time_at(object, member);
    dw_say_fact(name, *time.text ? time.text : NULL);
}

/* Text stands as it is, and anything else as JSON. */
static void say_value(const char *name, json_t *job, const char *member)
{
    json_t *value = json_object_get(job, member);
    if (!value)
        return;
    const dw_verbatim *verbatim = dw_verbatim_find(dw_job_verbatim, member, strlen(member));
    g_autoptr(GString) text = g_string_new(NULL);
    dw_json_tree(text, NULL, value, verbatim ? verbatim->inside : NULL);
    dw_say_fact(name, json_string_value(value) ?: text->str);
}

static void say_last_run(const json_t *run)
{
    if (!json_is_object(run))
        return;
    const char *result = dw_text_at(run, "error") ?: dw_text_at(run, "reason");
    g_autofree char *text =
        g_strdup_printf("%s, due %s%s%s", dw_text_at(run, "state"),
                        dw_local_time_at(run, "due_at").text, result ? ": " : "", result ?: "");
    dw_say_fact("Last run", text);
}

static void print_job(const dw_client *client, const GString *text)
{
    json_auto_t *job = dw_json_load(text->str, text->len, dw_job_verbatim);
    const json_t *effective = json_object_get(job, "effective");
    dw_say_fact("Job", dw_text_at(job, "id"));
    dw_say_fact("Description", dw_text_at(job, "description"));
    dw_say_fact("State", dw_text_at(job, "state"));
    dw_say_fact("Cancelled by", dw_text_at(job, "cancelled_by"));
    dw_say_fact("Fault", dw_text_at(effective, "fault"));
    say_time("Resumes", job, "paused_until");
    dw_say_fact("Schedule", dw_text_at(job, "summary"));
    say_time("Next run", job, "next_run_at");
    say_last_run(json_object_get(job, "last_run"));
    say_value("Webhook", job, "http");
    say_value("Command", job, "command");
    say_value("Task", job, "task");
    say_value("Steps", job, "steps");
    say_value("Heartbeat", job, "heartbeat");
    g_autofree char *url = dw_server_url_to_show(client);
    g_autofree char *ping = g_strconcat(url, "/", dw_text_at(job, "ping"), NULL);
    dw_say_fact("Ping URL", dw_text_at(job, "ping") ? ping : NULL);
    dw_say_fact("Pool", dw_text_at(effective, "pool"));
    dw_say_fact("Timeout", dw_text_at(effective, "timeout"));
    dw_say_fact("Set", dw_text_at(job, "set"));
    say_value("Labels", job, "labels");
    say_time("Changed", job, "updated_at");
}

/* NULL if there is nothing to say. */
static char *tell_result(const json_t *attempt)
{
    static const char *const codes[][2] = { { "status", "HTTP" },
                                            { "exit_code", "exit code" },
                                            { "signal", "signal" } };
    const char *error = dw_text_at(attempt, "error");
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (json_is_integer(json_object_get(attempt, codes[i][0])))
            return g_strdup_printf("%s %" PRId64 "%s%s", codes[i][1],
                                   dw_number_at(attempt, codes[i][0]), error ? ": " : "",
                                   error ?: "");
    }
    return g_strdup(error);
}

static void print_attempts(const json_t *attempts)
{
    g_autoptr(dw_screen_table) table =
        dw_screen_table_new(DW_CELLS("ATTEMPT", "STEP", "STARTED", "TOOK", "OUTCOME", "RESULT"));
    for (size_t i = 0; i < json_array_size(attempts); i++) {
        const json_t *attempt = json_array_get(attempts, i);
        g_autofree char *number = g_strdup_printf("%" PRId64, dw_number_at(attempt, "number"));
        g_autofree char *step = g_strdup_printf("%" PRId64, dw_number_at(attempt, "step"));
        g_autofree char *result = tell_result(attempt);
        dw_screen_table_add(table,
                            DW_CELLS(number, step, dw_local_time_at(attempt, "started_at").text,
                                     dw_time_taken(attempt).text,
                                     dw_text_at(attempt, "outcome") ?: "running", result));
    }
    putchar('\n');
    dw_screen_table_print(table);
}

static void say_items(const json_t *run)
{
    size_t i = 0;
    const json_t *counts = NULL;
    json_array_foreach (json_object_get(run, "items"), i, counts) {
        g_autofree char *text = g_strdup_printf(
            "of %" PRId64 " in step %" PRId64 ", %" PRId64 " succeeded and %" PRId64 " failed",
            dw_number_at(counts, "count"), dw_number_at(counts, "step"),
            dw_number_at(counts, "succeeded"), dw_number_at(counts, "failed"));
        dw_say_fact("Items", text);
    }
}

static void say_neighbours(const char *name, const json_t *list)
{
    size_t i = 0;
    const json_t *job = NULL;
    json_array_foreach (list, i, job) {
        const char *last = dw_text_at(job, "last_run_state");
        g_autofree char *text = g_strdup_printf(
            "%s (%s%s%s%s)", dw_text_at(job, "id"), dw_text_at(job, "state") ?: "gone",
            last ? ", last run " : "", last ?: "",
            json_is_false(json_object_get(job, "met")) ? "; it is waited for" : "");
        dw_say_fact(name, text);
    }
}

static void print_run(const json_t *run)
{
    dw_say_fact("Run", dw_text_at(run, "id"));
    dw_say_fact("Job", dw_text_at(run, "job"));
    dw_say_fact("State", dw_text_at(run, "state"));
    dw_say_fact("Result", dw_text_at(run, "error") ?: dw_text_at(run, "reason"));
    dw_say_fact("Trigger", dw_text_at(run, "trigger"));
    dw_say_fact("Pool", dw_text_at(run, "pool"));
    say_time("Due", run, "due_at");
    say_time("Waits until", run, "waiting_until");
    dw_say_fact("Item of", dw_text_at(run, "parent"));
    say_items(run);
    say_time("Silent since", run, "silent_since");
    say_time("Next attempt", run, "next_attempt_at");
    if (json_array_size(json_object_get(run, "attempts")) > 0)
        print_attempts(json_object_get(run, "attempts"));
}

static dw_status ask(dw_client *client, dw_error *err)
{
    const char *id = client->options->operand;
    g_auto(dw_answer) answer = { 0 };
    DW_TRY(dw_ask(client, (dw_question){ .list = dw_list_of_id(id), id }, &answer, err));
    if (dw_print_if_json(client, &answer))
        return DW_OK;
    if (dw_is_run_id(id)) {
        print_run(answer.json);
        return DW_OK;
    }
    print_job(client, answer.text);
    DW_TRY(dw_ask(client, (dw_question){ .list = "jobs", id, .rest = "neighbours" }, &answer, err));
    say_neighbours("Follows", json_object_get(answer.json, "follows"));
    say_neighbours("Followed by", json_object_get(answer.json, "followers"));
    return DW_OK;
}

const dw_subcommand dw_show_subcommand = {
    .name = "show",
    .help = "show a job, or a run with its attempts",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
