#include "scheduler/model/words.h"

#include "scheduler/model/action.h"

#include <stddef.h>

const char *const dw_job_state_words[] = {
    "active", "paused", "cancelled", "succeeded", "failed", NULL,
};

const char *const dw_run_state_words[] = {
    "queued", "running", "retrying", "succeeded", "failed", "cancelled", "skipped", "waiting", NULL,
};

const char *const dw_trigger_words[] = { "schedule", "manual",  "backfill", "start",
                                         "alert",    "follows", NULL };

const char *const dw_reason_words[] = {
    "",        "succeeded", "cancelled", "status",   "exit_code", "signal",      "timeout",
    "network", "denied",    "launch",    "reported", "too_large", "interrupted", "superseded",
    "expired", "overlap",   "missed",    "paused",   "excepted",  "items",       NULL,
};

const char *const dw_action_words[] = { DW_ACTION_WORDS NULL };

const char *const dw_pool_kind_words[] = {
    "fixed",     "parallel", "cached", "single", "work_stealing",
    "immediate", "external", "remote", NULL,
};
