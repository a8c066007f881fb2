/* Keeps the server's own credentials out of commands' environments and out of all output. */
#pragma once

#include "scheduler/executor/executor.h"
#include "server/options.h"

/* Refuses a --pass-env that names a credential, and warns of a variable that is not set. */
DW_CHECKED dw_status dw_check_passed_variables(const GPtrArray *names, bool has_postgres,
                                               dw_error *err);
/* Those of the variables of --pass-env that seem to be credentials. The caller frees the array. */
GPtrArray *dw_list_passed_credentials(const GPtrArray *names);

/* Has the executor mask them in output, and those in the variables of --pass-env. Both files must
 * exist by now; `token_file` may be NULL. */
void dw_hide_credentials(dw_executor *executor, const dw_server_options *options,
                         const char *token_file, const char *key_file);
