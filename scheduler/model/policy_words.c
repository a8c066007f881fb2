#include "scheduler/model/policy_words.h"

#include <stddef.h>

const char *const dw_missed_words[] = { "latest", "all", "skip", NULL };

const char *const dw_overlap_words[] = {
    "skip", "queue_one", "queue_all", "replace", "allow", NULL,
};

const char *const dw_interrupt_words[] = { "fail", "retry", NULL };

const char *const dw_mode_words[] = { "fixed_rate", "fixed_delay", NULL };
