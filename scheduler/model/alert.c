#include "scheduler/model/alert.h"

void dw_alert_free(dw_alert *alert)
{
    g_free(alert->name);
    g_free(alert->text);
    dw_spec_unref(alert->spec);
    g_free(alert);
}

bool dw_alert_watches(const dw_alert *alert, const dw_job *job)
{
    for (size_t i = 0; i < alert->spec->label_count; i++) {
        if (!dw_spec_has_label(job->spec, &alert->spec->labels[i]))
            return false;
    }
    return !job->is_alert;
}

char *dw_alert_job_name(const char *alert_name)
{
    return g_strconcat("alert~", alert_name, NULL);
}
