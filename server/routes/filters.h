/* The filters that lists and bulk operations share. They borrow from the request. */
#pragma once

#include "server/http/request.h"

#define DW_JOB_FILTERS "state", "pool", "key", "label", "prefix", "set", "kind"
/* And "job", where the path names none. */
#define DW_RUN_FILTERS "state", "pool", "key", "label", "since", "until", "latest"

/* What a filter's `labels` point to. */
typedef struct {
    const char *pairs[DW_PARAMS_MAX + 1];
} dw_label_room;

DW_CHECKED dw_status dw_read_job_filter(dw_request *request, dw_label_room *room,
                                        dw_job_filter *filter, dw_error *err);
DW_CHECKED dw_status dw_read_run_filter(dw_request *request, dw_label_room *room,
                                        dw_run_filter *filter, dw_error *err);
