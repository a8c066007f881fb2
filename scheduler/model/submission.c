#include "scheduler/model/submission.h"

void dw_submission_clear(dw_submission *submission)
{
    g_clear_pointer(&submission->name, g_free);
    g_clear_pointer(&submission->spec, dw_spec_unref);
}
