/* `duewheel pause`, `resume` and `cancel`: for one job, or for all that match. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"
#include "cli/client/times.h"
#include "scheduler/model/story.h"

#define SELECTION                                                                                  \
    DW_JOB_FILTER_FIELDS, DW_SWITCH_FIELD("--all", "every job"),                                   \
        DW_SWITCH_FIELD("--dry-run", "only count the jobs that match"), DW_JSON_FLAG,              \
        DW_SERVER_FLAG

static const dw_flag pause_flags[] = {
    DW_OPTIONAL_OPERAND("JOB", "a job's id; or choose jobs with the flags"),
    DW_FIELD("--until", "TIME", "when it ends by itself; 2h is in two hours"),
    SELECTION,
};

static const dw_flag resume_flags[] = {
    DW_OPTIONAL_OPERAND("JOB", "a job's id; or choose jobs with the flags"),
    SELECTION,
};

static const dw_flag cancel_flags[] = {
    DW_OPTIONAL_OPERAND("ID", "the id of a job or of a run; or choose jobs with the flags"),
    DW_SWITCH_FIELD("--interrupt", "also end one job's running attempt"),
    SELECTION,
};

static dw_status act_on_many(dw_client *client, const char *verb, const char *past, dw_error *err)
{
    if (json_object_get(client->fields, "interrupt"))
        return dw_fail(err, DW_INVALID, "--interrupt is for one job; give its id");
    g_auto(dw_answer) answer = { 0 };
    /* A mistyped name would only match nothing. */
    json_auto_t *one = json_pack("{ss* si}", "set", dw_text_at(client->fields, "set"), "limit", 1);
    if (json_object_get(one, "set")) {
        DW_TRY(dw_ask(client, (dw_question){ .list = "jobs", .query = one }, &answer, err));
        if (json_array_size(json_object_get(answer.json, "items")) == 0)
            return dw_fail(err, DW_NOT_FOUND, "there is no set \"%s\"", dw_text_at(one, "set"));
    }
    DW_TRY(dw_ask(
        client,
        (dw_question){ "POST", "bulk", verb, .query = client->fields, .shows_progress = true },
        &answer, err));
    dw_short_text jobs = dw_tell_count(dw_number_at(answer.json, "matched"), "job");
    if (dw_print_if_json(client, &answer))
        return DW_OK;
    if (json_object_get(answer.json, "denial"))
        dw_say(stdout, "That matches %s, and would be refused: %s", jobs.text,
               dw_text_at(answer.json, "denial"));
    else if (json_is_true(json_object_get(client->fields, "dry_run")))
        dw_say(stdout, "That would %s %s", verb, jobs.text);
    else
        dw_say(stdout, "%s %s", past, jobs.text);
    return DW_OK;
}

static bool has_selection(const json_t *fields)
{
    return json_object_size(fields) >
           (size_t) !!(json_object_get(fields, "until") ?: json_object_get(fields, "interrupt"));
}

static dw_status act(dw_client *client, const char *verb, const char *past, dw_error *err)
{
    const char *id = client->options->operand;
    if (id && json_object_get(client->fields, "dry_run"))
        return dw_fail(err, DW_INVALID,
                       "--dry-run counts the jobs that flags choose, and takes no id");
    if (!id == !has_selection(client->fields))
        return dw_fail(err, DW_INVALID,
                       "give either an id, or flags that choose jobs, such as --set NAME or --all");
    if (!id)
        return act_on_many(client, verb, past, err);
    dw_question question = { "POST", "jobs", id, verb, .query = client->fields };
    if (g_str_equal(verb, "cancel"))
        question = dw_is_run_id(id)
                       ? (dw_question){ "POST", "runs", id, .rest = verb }
                       : (dw_question){ "DELETE", "jobs", id, .query = client->fields };
    g_auto(dw_answer) answer = { 0 };
    DW_TRY(dw_ask(client, question, &answer, err));
    dw_short_text until = dw_local_time_at(answer.json, "paused_until");
    if (!dw_print_if_json(client, &answer))
        dw_say(stdout, "%s %s%s%s", past, id, *until.text ? " until " : "", until.text);
    if (g_str_equal(verb, "cancel") && !json_object_get(client->fields, "interrupt") &&
        dw_text_is(json_object_get(answer.json, "last_run"), "state", "running"))
        dw_say(stderr, "Its running attempt goes on; --interrupt ends that too.");
    return DW_OK;
}

static dw_status ask_to_pause(dw_client *client, dw_error *err)
{
    DW_TRY(dw_resolve_time(client, "until", DW_LOOKING_AHEAD, err));
    return act(client, "pause", "Paused", err);
}

static dw_status ask_to_resume(dw_client *client, dw_error *err)
{
    return act(client, "resume", "Resumed", err);
}

static dw_status ask_to_cancel(dw_client *client, dw_error *err)
{
    return act(client, "cancel", "Cancelled", err);
}

const dw_subcommand dw_pause_subcommand = {
    .name = "pause",
    .help = "pause jobs",
    .flags = DW_CLIENT_FLAGS(pause_flags),
    .ask = ask_to_pause,
};

const dw_subcommand dw_resume_subcommand = {
    .name = "resume",
    .help = "end a pause",
    .flags = DW_CLIENT_FLAGS(resume_flags),
    .ask = ask_to_resume,
};

const dw_subcommand dw_cancel_subcommand = {
    .name = "cancel",
    .help = "cancel jobs, or a run",
    .flags = DW_CLIENT_FLAGS(cancel_flags),
    .ask = ask_to_cancel,
};
