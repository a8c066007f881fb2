/* The user as whom a command runs. */
#pragma once

#include "scheduler/base/error.h"

#include <sys/types.h>

typedef struct {
    char *name, *home;
    uid_t uid;
    gid_t gid;
} dw_account;

void dw_account_clear(dw_account *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_account, dw_account_clear)

/* The server's own, even if the system has no entry for it. Its home is $HOME where that is set. */
dw_account dw_account_own(void);

DW_CHECKED dw_status dw_account_find(const char *name, dw_account *account, dw_error *err);
