/* What the API calls each value of an enum. Each list is in the enum's order, and ends in NULL. */
#pragma once

extern const char *const dw_job_state_words[];
extern const char *const dw_run_state_words[];
extern const char *const dw_trigger_words[];
extern const char *const dw_reason_words[];
extern const char *const dw_action_words[];
extern const char *const dw_pool_kind_words[];
