#pragma once

#include "scheduler/model/grant.h"
#include "scheduler/model/rules/edits.h"

/* Appends what the submission would change in the job, as {"command.env.MODE":{"from","to"},...}.
 * What is absent is null. Credentials are hidden unless the viewer sees them. */
void dw_view_difference(GString *out, const char *name, const dw_job *job,
                        const dw_submission *submission, dw_edit_terms terms,
                        const dw_grant *viewer);

/* The same for the settings of a pool, a calendar or an alert. */
void dw_view_settings_difference(GString *out, json_t *from, json_t *to);
