#include "scheduler/keeper/account.h"

#include "scheduler/base/system.h"
#include "scheduler/base/units.h"

#include <pwd.h>

#define ENTRY_SIZE (16 * DW_KIB)

void dw_account_clear(dw_account *account)
{
    g_clear_pointer(&account->name, g_free);
    g_clear_pointer(&account->home, g_free);
}

dw_account dw_account_own(void)
{
    dw_account own = { .uid = geteuid(), .gid = getegid() };
    char strings[ENTRY_SIZE];
    struct passwd entry, *found = NULL;
    getpwuid_r(own.uid, &entry, strings, sizeof strings, &found);
    own.name = found ? g_strdup(found->pw_name) : g_strdup_printf("%u", own.uid);
    const char *home = g_getenv("HOME");
    if (!home || !*home)
        home = found ? found->pw_dir : "/";
    own.home = g_strdup(home);
    return own;
}

dw_status dw_account_find(const char *name, dw_account *account, dw_error *err)
{
    char strings[ENTRY_SIZE];
    struct passwd entry, *found = NULL;
    int error = getpwnam_r(name, &entry, strings, sizeof strings, &found);
    if (error)
        return dw_fail_errno(err, error, "cannot look up the user \"%s\"", name);
    if (!found)
        return dw_fail(err, DW_FAILED, "there is no user \"%s\" on this machine", name);
    *account = (dw_account){
        .name = g_strdup(found->pw_name),
        .home = g_strdup(found->pw_dir),
        .uid = found->pw_uid,
        .gid = found->pw_gid,
    };
    return DW_OK;
}
