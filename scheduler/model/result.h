/* What happened in an attempt. Whoever carried it out states the facts; the model judges them. */
#pragma once

#include "scheduler/base/units.h"
#include "scheduler/model/reason.h"

#include <glib.h>
#include <stdbool.h>

#define DW_NO_CODE (-1)

typedef struct {
    dw_reason outcome;
    int code;       /* The signal under DW_REASON_SIGNAL, else the HTTP status or the exit code. */
    char *error;    /* Valid UTF-8, or NULL. */
    GBytes *output; /* NULL if empty. */

    /* The reply or stdout, unmasked, if the launch asked for it. NULL if empty or cut. */
    GBytes *handover;
    bool handover_was_cut;    /* It was too large, or it broke off. */
    bool handover_has_secret; /* The output shows a mask in its place. */

    /* Nothing was sent or started, for lack of threads, descriptors or memory. */
    bool postponed;
    /* A retry would not help, or an outside worker asks for none. */
    bool is_final;
    /* What a Retry-After header asked for, or DW_UNSET_MS. */
    int64_t retry_after_ms;

    /* Time on the worker, and the CPU time that the thread and its command used of it. */
    int64_t elapsed_us, cpu_us;
    int64_t age_ms; /* For how long it had to be kept for a server, if that is a second or more. */
} dw_result;

#define DW_RESULT(reason)                                                                          \
    ((dw_result){ .outcome = (reason), .code = DW_NO_CODE, .retry_after_ms = DW_UNSET_MS })

static inline dw_result dw_failure(dw_reason outcome, const char *cause)
{
    dw_result result = DW_RESULT(outcome);
    result.error = g_strdup(cause);
    return result;
}

/* Nothing was started. If the cause may pass, it is tried again, and counts as no attempt. */
static inline dw_result dw_launch_failure(const char *cause, bool may_pass)
{
    dw_result result = dw_failure(DW_REASON_LAUNCH, cause);
    result.postponed = may_pass;
    return result;
}

static inline void dw_result_clear(dw_result *result)
{
    g_clear_pointer(&result->error, g_free);
    g_clear_pointer(&result->output, g_bytes_unref);
    g_clear_pointer(&result->handover, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_result, dw_result_clear)
