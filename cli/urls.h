/* URLs among the arguments. */
#pragma once

#include "scheduler/base/error.h"

bool dw_is_postgres_url(const char *text);
/* A message must not repeat such text, since it may hold a password. */
bool dw_may_be_url(const char *text);
/* Drops a slash at its end. `setting` is the name that a refusal gives it. */
DW_CHECKED dw_status dw_tidy_server_url(const char *setting, char *url, dw_error *err);
