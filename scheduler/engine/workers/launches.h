/* A launch, with all that it points into. */
#pragma once

#include "scheduler/model/reveal.h"
#include "scheduler/model/run.h"
#include "scheduler/runner.h"
#include "scheduler/store.h"

typedef struct {
    dw_launch launch; /* First, so that it converts. */
    dw_spec *spec;
    dw_revealed *revealed;
    char *pool, *job_name;
    dw_short_text run_name, webhook_id, lease_name, secret_lease;
    GPtrArray *masked; /* NULL unless the secret lease has been added to the secrets. */
} dw_own_launch;

/* For the run's attempt in flight. It takes over `revealed`, which is NULL for an action without
 * secrets. The struct must not move afterwards. */
void dw_own_launch_init(dw_own_launch *own, const dw_run *run, const dw_input *input,
                        dw_revealed *revealed);
void dw_own_launch_clear(dw_own_launch *own);
