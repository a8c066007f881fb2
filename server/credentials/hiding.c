#include "server/credentials/hiding.h"

#include "scheduler/base/log.h"
#include "scheduler/base/mask/parts.h"

#define STORE_PASSWORD "PGPASSWORD"

static bool holds_credential(const char *name, bool has_postgres)
{
    static const char *const own[] = { "DUEWHEEL_TOKEN", "DUEWHEEL_STORE", "DUEWHEEL_PROXY",
                                       "DUEWHEEL_SMTP", NULL };
    /* With SQLite as the store, that password is for the jobs. */
    return g_strv_contains(own, name) || (has_postgres && g_str_equal(name, STORE_PASSWORD));
}

dw_status dw_check_passed_variables(const GPtrArray *names, bool has_postgres, dw_error *err)
{
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (holds_credential(name, has_postgres))
            return dw_fail(err, DW_INVALID,
                           "--pass-env %s would give every command a credential of duewheel; "
                           "give the jobs that need one a secret in their \"env\" instead",
                           name);
        if (!g_getenv(name))
            dw_log(DW_LOG_WARNING, "--pass-env %s: this process has no such variable", name);
    }
    return DW_OK;
}

/* The one word in a text, without the BOM and the white space that an editor may have added. */
static void list_word(const char *text, GPtrArray *credentials)
{
    if (!text)
        return;
    while (*text && !g_ascii_isgraph(*text))
        text++;
    g_ptr_array_add(credentials, g_strchomp(g_strdup(text)));
}

/* A pipe is skipped: it has been drained, so no command can read it either. */
static void list_file(const char *path, GPtrArray *credentials)
{
    g_autofree char *text = NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        g_file_get_contents(path, &text, NULL, NULL))
        list_word(text, credentials);
}

/* A value that is a path, as of SSH_KEY, only says where the credential is. */
static void list_passed_variable(const char *name, GPtrArray *credentials)
{
    const char *value = g_getenv(name);
    if (!value)
        return;
    dw_list_url_logins(value, credentials);
    if (!g_path_is_absolute(value) &&
        g_regex_match_simple("(PASS(WORD|WD|PHRASE)?|_PWD|TOKEN|SECRET|KEY)$", name,
                             G_REGEX_CASELESS, 0))
        list_word(value, credentials);
}

GPtrArray *dw_list_passed_credentials(const GPtrArray *names)
{
    GPtrArray *credentials = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; names && i < names->len; i++)
        list_passed_variable(names->pdata[i], credentials);
    return credentials;
}

void dw_hide_credentials(dw_executor *executor, const dw_server_options *options,
                         const char *token_file, const char *key_file)
{
    g_autoptr(GPtrArray) credentials = dw_list_passed_credentials(options->pass_env);
    list_word(options->token, credentials);
    list_file(token_file, credentials);
    list_file(key_file, credentials);
    dw_list_url_login(options->proxy, credentials);
    dw_list_url_login(options->smtp, credentials);
    dw_list_url_login(options->store, credentials);
    list_word(options->store ? g_getenv(STORE_PASSWORD) : NULL, credentials);

    for (guint i = 0; i < credentials->len; i++)
        dw_executor_hide(executor, credentials->pdata[i]);
}
