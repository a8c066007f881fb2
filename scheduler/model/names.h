/* The ids that users see. Each is a rising number and a random one, so it sorts by age. */
#pragma once

#include "scheduler/model/run.h"

#define DW_NONCE_BITS 50

dw_short_text dw_generated_job_name(int64_t id, int64_t nonce);

/* A run as a client names it. It is the stored run only if the nonce matches too. */
typedef struct {
    int64_t id, nonce;
} dw_run_ref;

dw_short_text dw_run_name(const dw_run *run);
bool dw_run_name_parse(const char *name, dw_run_ref *ref);

/* The same on each attempt of a step; another for each step and each edition. A step with `always`,
 * or one that finishes later, has new work to do after a retry by hand, and so gets another. */
dw_short_text dw_webhook_id(const dw_run *run);

/* A lease is one attempt of a run. */
dw_short_text dw_lease_name(const dw_run *run);
bool dw_lease_name_parse(const char *name, dw_run_ref *ref, int *attempt);

/* That of a step which finishes later: the run's id and its `lease_key`. It needs no token. */
dw_short_text dw_secret_lease_name(const dw_run *run);
bool dw_secret_lease_parse(const char *name, int64_t *run_id);

dw_short_text dw_parent_name(const dw_run *item);
