/* Operations on alerts. Each alert has a job that carries its runs. */
#pragma once

#include "scheduler/engine/call.h"
#include "scheduler/model/alert.h"

/* dw_alert, by name; borrowed. A DW_CALL_LOOK may call these three. */
const GPtrArray *dw_list_alerts(dw_api *api);
const dw_alert_state *dw_state_of_alert(dw_api *api, const dw_alert *alert);
DW_CHECKED dw_status dw_find_alert(dw_api *api, const char *name, const dw_alert **alert,
                                   dw_error *err);

/* This gives the alert's spec its id, so use an alert only once. */
DW_CHECKED dw_status dw_put_alert(dw_api *api, const dw_alert *alert, bool *created, dw_error *err);
/* Only says whether that would be refused. */
DW_CHECKED dw_status dw_check_alert_put(dw_api *api, const dw_alert *alert, dw_error *err);
/* With its runs, which may take a sweep of the job that it gives. */
DW_CHECKED dw_status dw_delete_alert(dw_api *api, const char *name, int64_t *job_id, dw_error *err);

/* Sends one message, which is not retried, and gives its run. */
DW_CHECKED dw_status dw_test_alert(dw_api *api, const char *name, const dw_run **run,
                                   dw_error *err);
/* Why a test has not ended yet; NULL if it has. The caller frees the text. */
char *dw_why_test_waits(dw_api *api, int64_t run_id);
