#pragma once

#include "server/http/request.h"

/* The run that the path names; DW_NOT_FOUND if that is no run's id. */
DW_CHECKED dw_status dw_read_run_ref(const dw_request *request, dw_run_ref *ref, dw_error *err);

/* For a reader: as dw_query_run() and dw_query_last_run(), among what the request's token sees. */
DW_CHECKED dw_status dw_visit_run(const dw_request *request, dw_run_ref ref, dw_run_visitor visit,
                                  void *context, dw_error *err);
DW_CHECKED dw_status dw_read_last_run_ref(const dw_request *request, bool started_only,
                                          dw_run_ref *ref, dw_error *err);
