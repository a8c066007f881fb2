/* `duewheel why`: says why a job did or did not run. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "cli/client/times.h"

static const dw_flag flags[] = {
    DW_OPERAND("JOB", "a job's id"),
    DW_FIELD("--at", "TIME", "02:30 is the last such time (default its latest due time)"),
    DW_JSON_FLAG,
    DW_SERVER_FLAG,
};

static dw_status explain(dw_client *client, dw_answer *answer, dw_error *err)
{
    DW_TRY(dw_resolve_time(client, "at", DW_LOOKING_BACK, err));
    return dw_ask(
        client,
        (dw_question){ .list = "jobs", client->options->operand, "explain", client->fields },
        answer, err);
}

/* Its newest record may stand for many due times. A job without one is asked about its first. */
static dw_status choose_time(dw_client *client, dw_error *err)
{
    g_auto(dw_answer) job = { 0 };
    DW_TRY(dw_ask(client, (dw_question){ .list = "jobs", client->options->operand }, &job, err));
    const json_t *run = json_object_get(job.json, "last_run");
    const char *time = dw_text_at(run, "through") ?: dw_text_at(run, "due_at") ?: dw_text_at(job.json, "next_run_at") ?: dw_text_at(job.json, "at");
    /* A follower has no due time, so what matters is what it waits for now. */
    bool waits = json_object_get(job.json, "follows") && !(run && !dw_text_at(run, "finished_at"));
    json_object_set_new(client->fields, "at", json_string(time && !waits ? time : "0s"));
    return DW_OK;
}

static dw_status ask(dw_client *client, dw_error *err)
{
    if (!json_object_get(client->fields, "at"))
        DW_TRY(choose_time(client, err));
    g_auto(dw_answer) answer = { 0 };
    DW_TRY(explain(client, &answer, err));
    if (dw_print_if_json(client, &answer))
        return DW_OK;
    dw_say_fact("Time", dw_local_time_at(client->fields, "at").text);
    dw_say_fact("Verdict", dw_text_at(answer.json, "verdict"));
    dw_say_fact("Run", dw_text_at(json_object_get(answer.json, "run"), "id"));
    g_autofree char *detail = dw_with_local_times(dw_text_at(answer.json, "detail"));
    dw_say(stdout, "%s", detail);
    return DW_OK;
}

const dw_subcommand dw_why_subcommand = {
    .name = "why",
    .help = "say why a job did or did not run",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
