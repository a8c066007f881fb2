#include "scheduler/model/story.h"

#include "scheduler/model/policy_words.h"
#include "scheduler/time/duration.h"
#include "scheduler/time/instant.h"

#include <inttypes.h>

/* Every list of runs shows it. The attempt has the whole. */
#define ERROR_LENGTH_MAX 500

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
    [DW_REASON_ITEMS] = "too many of its items failed",
    [DW_REASON_EXPIRED] = "it expired before its next retry",
};

static const char *tell_reason(dw_reason reason)
{
    return reason < G_N_ELEMENTS(failures) && failures[reason] ? failures[reason]
                                                               : "the cause is not known";
}

char *dw_tell_attempt(dw_reason outcome, int code, const char *error)
{
    g_autofree char *own =
        error ? g_utf8_substring(error, 0, MIN(g_utf8_strlen(error, -1), ERROR_LENGTH_MAX)) : NULL;
    if (outcome == DW_REASON_STATUS)
        return g_strdup_printf("the receiver answered %d%s%s", code, own ? "; " : "", own ?: "");
    if (outcome == DW_REASON_EXIT_CODE)
        return g_strdup_printf("the command exited with code %d", code);
    return g_strdup(own ?: tell_reason(outcome));
}

char *dw_tell_failure(const dw_run *run)
{
    bool waited_for_retry = run->reason == DW_REASON_SUPERSEDED || run->reason == DW_REASON_EXPIRED;
    if (run->error && waited_for_retry)
        return g_strdup_printf("%s, and %s", run->error, tell_reason(run->reason));
    return g_strdup(run->error ?: tell_reason(run->reason));
}

char *dw_tell_pause(int64_t resume_at_ms)
{
    if (resume_at_ms == DW_NEVER_MS)
        return g_strdup("the job is paused");
    return g_strconcat("the job is paused until ", dw_instant_format(resume_at_ms).text, NULL);
}

char *dw_tell_exception(const char *calendar)
{
    return calendar ? g_strdup_printf("the time is in the calendar \"%s\"", calendar)
                    : g_strdup("the time is in the job's `except` list");
}

char *dw_tell_skip(const dw_run *record)
{
    const dw_spec *spec = record->spec;
    switch (record->reason) {
    case DW_REASON_OVERLAP:
        return g_strdup_printf("an earlier run had not finished, and overlap is %s",
                               dw_overlap_words[spec->overlap]);
    case DW_REASON_MISSED:
        if (record->is_heartbeat)
            return g_strdup("its window closed while no ping could be taken");
        return g_strdup_printf("the time passed unhandled, and missed is %s",
                               dw_missed_words[spec->missed]);
    case DW_REASON_PAUSED:
        return g_strdup("the job was paused");
    case DW_REASON_EXCEPTED:
        return record->error ? g_strdup(record->error) : dw_tell_exception(NULL);
    default:
        if (record->finished_at_ms <= record->expires_at_ms || spec->expires_ms == DW_NEVER_MS)
            return g_strdup("it expired: its `at` was older than the history that is kept");
        return g_strdup_printf("it expired: it had not started %s after its due time",
                               dw_duration_format(spec->expires_ms).text);
    }
}
