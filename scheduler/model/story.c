#include "scheduler/model/story.h"

#include "scheduler/model/policy_words.h"
#include "scheduler/model/result.h"
#include "scheduler/time/duration.h"

#include <inttypes.h>

dw_short_text dw_tell_count(int64_t count, const char *noun)
{
    dw_short_text told;
    g_snprintf(told.text, sizeof told.text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return told;
}

static const char *const failures[] = {
    [DW_REASON_STATUS] = "the receiver answered with an error",
    [DW_REASON_EXIT_CODE] = "the command exited with an error",
    [DW_REASON_SIGNAL] = "a signal killed the command",
    [DW_REASON_TIMEOUT] = "it timed out",
    [DW_REASON_NETWORK] = "the receiver could not be reached",
    [DW_REASON_DENIED] = "its address or secret is not allowed",
    [DW_REASON_LAUNCH] = "it could not be started",
    [DW_REASON_REPORTED] = "its worker reported a failure",
    [DW_REASON_TOO_LARGE] = "a step's output was too large to pass on",
    [DW_REASON_INTERRUPTED] = "a crash or a shutdown cut it off",
    [DW_REASON_SUPERSEDED] = "it was still waiting for a retry when the next run was due",
    [DW_REASON_EXPIRED] = "it expired before its next retry",
};

char *dw_tell_failure(const dw_run *run, const dw_attempt *attempt)
{
    if (attempt && attempt->outcome == run->reason) {
        if (run->reason == DW_REASON_STATUS)
            return g_strdup_printf("the receiver answered %d", attempt->code);
        if (run->reason == DW_REASON_EXIT_CODE)
            return g_strdup_printf("the command exited with code %d", attempt->code);
        if (attempt->error)
            return g_strdup(attempt->error);
    }
    return g_strdup(run->reason < G_N_ELEMENTS(failures) && failures[run->reason]
                        ? failures[run->reason]
                        : "the cause is not known");
}

char *dw_tell_skip(const dw_run *record)
{
    const dw_spec *spec = record->spec;
    switch (record->reason) {
    case DW_REASON_OVERLAP:
        return g_strdup_printf("an earlier run had not finished, and overlap is %s",
                               dw_overlap_words[spec->overlap]);
    case DW_REASON_MISSED:
        return g_strdup_printf("the time passed unhandled, and missed is %s",
                               dw_missed_words[spec->missed]);
    case DW_REASON_PAUSED:
        return g_strdup("the job was paused");
    case DW_REASON_EXCEPTED:
        return g_strdup("the time is in the job's `except` list");
    default:
        if (record->finished_at_ms <= record->expires_at_ms || spec->expires_ms == DW_NEVER_MS)
            return g_strdup("it expired: its `at` was older than the history that is kept");
        return g_strdup_printf("it expired: it had not started %s after its due time",
                               dw_duration_format(spec->expires_ms).text);
    }
}
