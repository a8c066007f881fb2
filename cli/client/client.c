#include "cli/client/client.h"

#include "cli/client/screen.h"
#include "cli/urls.h"
#include "server/credentials/token.h"

#include <stdio.h>

#define SERVICE_FOLDER "/var/lib/duewheel"
#define OTHERWISE "or set DUEWHEEL_URL and DUEWHEEL_TOKEN"

/* NULL if it is unset or blank. */
static char *read_variable(const char *name)
{
    g_autofree char *value = g_strstrip(g_strdup(g_getenv(name) ?: ""));
    return *value ? g_steal_pointer(&value) : NULL;
}

/* Unless a folder is named, it tries the user's own, and then the systemd service's. */
static dw_status find_local_server(dw_client *client, const char *named, dw_error *err)
{
    client->folder = g_strdup(named) ?: g_build_filename(g_get_user_state_dir(), "duewheel", NULL);
    dw_status status = dw_address_file_read(client->folder, &client->server, err);
    if (status == DW_NOT_FOUND && !named && g_file_test(SERVICE_FOLDER, G_FILE_TEST_IS_DIR)) {
        g_free(client->folder);
        client->folder = g_strdup(SERVICE_FOLDER);
        status = dw_address_file_read(client->folder, &client->server, err);
    }
    if (status == DW_NOT_FOUND)
        return dw_fail(err, status, "%s; start one, name its folder with --data, " OTHERWISE,
                       err->message);
    if (status != DW_OK)
        return dw_fail(err, status, "%s; run this as the server's user and beside it, " OTHERWISE,
                       err->message);
    return DW_OK;
}

/* A token from the disk goes only to its folder's own server, and never to DUEWHEEL_URL. */
static dw_status find_server(dw_client *client, dw_error *err)
{
    const char *named = client->options->data;
    g_autofree char *folder = read_variable("DUEWHEEL_DATA");
    g_autofree char *token = read_variable("DUEWHEEL_TOKEN");
    char *url = client->server.url = named ? NULL : read_variable("DUEWHEEL_URL");
    DW_TRY(url ? dw_tidy_server_url("DUEWHEEL_URL", url, err)
               : find_local_server(client, named ?: folder, err));
    if (token) {
        g_clear_pointer(&client->server.token, g_free);
        return dw_token_tidy(token, strlen(token), "DUEWHEEL_TOKEN", &client->server.token, err);
    }
    return client->server.token
               ? DW_OK
               : dw_fail(err, DW_UNAUTHORIZED, "set DUEWHEEL_TOKEN to a token of the server%s",
                         url ? " at DUEWHEEL_URL" : "; it has none in a file that may be read");
}

dw_status dw_find_server_again(dw_client *client, dw_error *err)
{
    if (!client->folder)
        return DW_OK;
    g_auto(dw_local_server) found = { 0 };
    if (dw_address_file_read(client->folder, &found, err) != DW_OK)
        return err->status = DW_UNAVAILABLE;
    g_free(client->server.url);
    client->server.url = g_steal_pointer(&found.url);
    return DW_OK;
}

char *dw_server_url_to_show(const dw_client *client)
{
    g_autoptr(GUri) parts = g_uri_parse(client->server.url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    return parts ? g_uri_to_string_partial(parts, G_URI_HIDE_USERINFO) : g_strdup("");
}

int dw_run_client(const dw_subcommand *command, const dw_client_options *options)
{
    json_auto_t *fields = json_deep_copy(options->fields) ?: json_object();
    dw_client client = { options, fields, .easy = curl_easy_init() };
    dw_error err = { 0 };
    if (find_server(&client, &err) != DW_OK || command->ask(&client, &err) != DW_OK) {
        dw_say(stderr, "duewheel: %s", err.message);
        client.exit_status = EXIT_FAILURE;
    }
    curl_easy_cleanup(client.easy);
    g_free(client.folder);
    dw_local_server_clear(&client.server);
    return client.exit_status;
}
