/* What the API calls a job's policies. Each list is in its enum's order, and ends in NULL. */
#pragma once

extern const char *const dw_missed_words[];
extern const char *const dw_overlap_words[];
/* By dw_step's retry_on_interrupt. */
extern const char *const dw_interrupt_words[];
/* By whether the schedule is a fixed delay. */
extern const char *const dw_mode_words[];
