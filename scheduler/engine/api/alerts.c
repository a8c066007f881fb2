#include "scheduler/engine/api/alerts.h"

#include "scheduler/engine/calls/calls.h"
#include "scheduler/engine/txn/prefetch.h"
#include "scheduler/engine/work/alert_messages.h"
#include "scheduler/engine/work/alerting.h"
#include "scheduler/engine/work/sweeps.h"
#include "scheduler/engine/work/why_waiting.h"
#include "scheduler/model/parse/job.h"
#include "scheduler/model/reveal.h"

/* Every finished run is compared with each. */
#define ALERTS_MAX 200
/* So many waiting messages follow an edit at once, and the others after their next attempt. */
#define MESSAGES_MOVED_MAX 256

const GPtrArray *dw_list_alerts(dw_api *api)
{
    return dw_settings_alerts(api->round->settings);
}

dw_status dw_find_alert(dw_api *api, const char *name, const dw_alert **alert, dw_error *err)
{
    *alert = dw_settings_alert(api->round->settings, name);
    return *alert
               ? DW_OK
               : dw_refuse(err, DW_NOT_FOUND, "alert_not_found", "there is no alert \"%s\"", name);
}

const dw_alert_state *dw_state_of_alert(dw_api *api, const dw_alert *alert)
{
    return dw_settings_alert_state(api->round->settings, alert->name);
}

static void move_messages(dw_round *round, const dw_job *carrier)
{
    g_autoptr(GArray) ids =
        dw_index_first_runs(round->index, carrier->id, MESSAGES_MOVED_MAX, NULL, NULL);
    dw_prefetch_runs(round->txn, ids);
    for (unsigned i = 0; i < ids->len; i++) {
        dw_run *message = dw_txn_run(round->txn, dw_ids_at(ids, i));
        if (message)
            dw_follow_alert(round, message);
    }
}

dw_status dw_check_alert_put(dw_api *api, const dw_alert *alert, dw_error *err)
{
    /* Its spec has a few fields more than were sent. */
    if (dw_spec_is_larger(alert->spec, DW_JOB_BYTES_MAX + DW_KIB))
        return dw_fail(err, DW_TOO_LARGE, "an alert is at most 1 MiB");
    DW_TRY(dw_catalog_check(dw_index_catalog(api->round->index), alert->spec, err));
    if (json_object_get(alert->spec->document, "mail") && !api->round->options->sends_mail)
        return dw_fail_at(err, "/mail", "this server sends no mail; start it with --smtp");
    g_autofree char *job_name = dw_alert_job_name(alert->name);
    dw_job *job = dw_txn_job_named(api->round->txn, job_name);
    if (job)
        DW_TRY(dw_check_not_swept(api->round, job, false, err));
    if (!job && dw_settings_alerts(api->round->settings)->len >= ALERTS_MAX)
        return dw_fail(err, DW_INVALID, "there may be %d alerts", ALERTS_MAX);
    return DW_OK;
}

dw_status dw_put_alert(dw_api *api, const dw_alert *alert, bool *created, dw_error *err)
{
    DW_TRY(dw_check_alert_put(api, alert, err));
    *created = !dw_settings_alert(api->round->settings, alert->name);
    move_messages(api->round, dw_put_carrier(api->round, alert->name, alert->spec));
    dw_save_alert(api->round->settings, alert->name, alert->text);
    return DW_OK;
}

dw_status dw_delete_alert(dw_api *api, const char *name, int64_t *job_id, dw_error *err)
{
    const dw_alert *alert = NULL;
    DW_TRY(dw_find_alert(api, name, &alert, err));
    g_autofree char *job_name = dw_alert_job_name(name);
    dw_job *job = dw_txn_job_named(api->round->txn, job_name);
    *job_id = job ? job->id : 0;
    if (job)
        dw_purge(api->round, job);
    dw_save_maker(api->round->settings, DW_SECTION_ALERTS, name, NULL);
    dw_save_alert(api->round->settings, name, NULL);
    dw_save_alert_state(api->round->settings, name, NULL);
    return DW_OK;
}

dw_status dw_test_alert(dw_api *api, const char *name, const dw_run **run, dw_error *err)
{
    const dw_alert *alert = NULL;
    DW_TRY(dw_find_alert(api, name, &alert, err));
    DW_TRY(dw_catalog_check(dw_index_catalog(api->round->index), alert->spec, err));
    if (dw_index_find_pool(api->round->index, "alerts")->settings->state == DW_POOL_PAUSED)
        return dw_refuse(err, DW_CONFLICT, "pool_paused",
                         "the pool \"alerts\" is paused, so no message is sent; resume it");
    dw_error lack;
    if (dw_check_secrets_exist(&alert->spec->steps[0].action,
                               dw_settings_secrets(api->round->settings), &lack) != DW_OK)
        return dw_refuse(err, DW_CONFLICT, "secret_missing", "no message can be sent, as %s",
                         lack.message);
    *run = dw_send_test(api->round, alert);
    return *run ? DW_OK : dw_fail(err, DW_UNAVAILABLE, "the alert's job cannot be read");
}

char *dw_why_test_waits(dw_api *api, int64_t run_id)
{
    const dw_run *run = dw_txn_run(api->round->txn, run_id);
    if (!run || !dw_run_is_open(run))
        return NULL;
    return run->state == DW_RUN_RUNNING ? g_strdup("the receiver has not answered yet")
                                        : dw_why_run_waits(api->round, run);
}
