/* `duewheel add-agent`: makes a remote pool and a token for it, and prints the line to run. */
#include "cli/client/requests.h"
#include "cli/client/screen.h"

static const dw_flag flags[] = {
    DW_OPERAND("POOL", "a remote pool, such as the host's name; it is made if need be"),
    DW_SERVER_FLAG,
};

static dw_status ask_with(dw_client *client, dw_question question, const json_t *body,
                          dw_answer *answer, dw_error *err)
{
    g_autofree char *text = json_dumps(body, JSON_COMPACT);
    question.body = text;
    question.body_length = text ? strlen(text) : 0;
    return dw_ask(client, question, answer, err);
}

static dw_status require_pool(dw_client *client, const char *name, dw_error *err)
{
    g_auto(dw_answer) found = { 0 }, made = { 0 };
    dw_status status = dw_ask(client, (dw_question){ .list = "pools", name }, &found, err);
    json_auto_t *settings = json_pack("{ss}", "kind", "remote");
    if (status == DW_NOT_FOUND)
        return ask_with(client, (dw_question){ "PUT", "pools", .id = name }, settings, &made, err);
    if (status == DW_OK && !dw_text_is(found.json, "kind", "remote"))
        return dw_fail(err, DW_CONFLICT, "the pool \"%s\" is not remote; choose another name",
                       name);
    return status;
}

static dw_status ask(dw_client *client, dw_error *err)
{
    const char *pool = client->options->operand;
    DW_TRY(require_pool(client, pool, err));
    g_autofree char *name = g_strdup_printf("agent-%.40s-%06x", pool, g_random_int() >> 8);
    json_auto_t *grant = json_pack("{ss ss s[s]}", "name", name, "role", "agent", "pools", pool);
    g_auto(dw_answer) token = { 0 };
    DW_TRY(ask_with(client, (dw_question){ "POST", .list = "tokens" }, grant, &token, err));
    g_autofree char *url = dw_server_url_to_show(client);
    dw_say(stderr, "Run this on the host, with a URL by which it reaches this server:");
    dw_say(stdout, "DUEWHEEL_TOKEN=%s duewheel agent --url %s --pool %s",
           dw_text_at(token.json, "token"), url, pool);
    return DW_OK;
}

const dw_subcommand dw_add_agent_subcommand = {
    .name = "add-agent",
    .help = "print the line that starts an agent for a pool",
    .flags = DW_CLIENT_FLAGS(flags),
    .ask = ask,
};
