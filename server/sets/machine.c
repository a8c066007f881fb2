#include "server/sets/machine.h"

#include "scheduler/keeper/account.h"

static bool has_user(const char *name)
{
    g_auto(dw_account) account = { 0 };
    dw_error err;
    return dw_account_find(name, &account, &err) == DW_OK;
}

static bool has_program(const char *name, const char *path)
{
    g_auto(GStrv) folders = g_strsplit(path ?: g_getenv("PATH") ?: "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *file = g_build_filename(*folder, name, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(file, G_FILE_TEST_IS_DIR))
            return true;
    }
    return false;
}

dw_machine dw_this_machine(const GPtrArray *passed_variables)
{
    g_auto(dw_account) own = dw_account_own();
    return (dw_machine){ .user = g_intern_string(own.name),
                         .can_change_user = own.uid == 0,
                         .has_user = has_user,
                         .has_program = has_program,
                         .passed_variables = passed_variables };
}
