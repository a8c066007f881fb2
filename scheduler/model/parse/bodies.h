/* The small bodies. A blank one is {}. Statuses and faults are as json/faults.h says. */
#pragma once

#include "scheduler/model/json/scan.h"
#include "scheduler/model/pool.h"
#include "scheduler/time/zone.h"

#define DW_WAIT_MAX_MS (5 * DW_MINUTE_MS)

/* {input} and {output}: text, or other JSON as its own text. NULL if absent; else the caller's. */
DW_CHECKED dw_status dw_parse_run_now(dw_json_span body, GBytes **input, dw_faults *faults,
                                      dw_error *err);
DW_CHECKED dw_status dw_parse_complete(dw_json_span body, GBytes **output, dw_faults *faults,
                                       dw_error *err);

typedef struct {
    char *worker;    /* "anonymous" unless stated. */
    int max;         /* 1 unless stated. */
    int64_t wait_ms; /* 0 unless stated. */
    int64_t ttl_ms;  /* Or DW_UNSET_MS. */
} dw_lease_body;

void dw_lease_body_clear(dw_lease_body *lease);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_lease_body, dw_lease_body_clear)

DW_CHECKED dw_status dw_parse_lease(dw_json_span body, dw_lease_body *lease, dw_faults *faults,
                                    dw_error *err);

/* {error, retry}: NULL and true unless stated. The caller frees the text. */
DW_CHECKED dw_status dw_parse_fail(dw_json_span body, char **error, bool *retry, dw_faults *faults,
                                   dw_error *err);
/* {in}: 0 unless stated. */
DW_CHECKED dw_status dw_parse_release(dw_json_span body, int64_t *in_ms, dw_faults *faults,
                                      dw_error *err);
/* {ttl}: DW_UNSET_MS unless stated. */
DW_CHECKED dw_status dw_parse_extend(dw_json_span body, int64_t *ttl_ms, dw_faults *faults,
                                     dw_error *err);

/* {mode}, as the state that the pool enters; `drain` unless stated. */
DW_CHECKED dw_status dw_parse_shutdown(dw_json_span body, dw_pool_state *state, dw_faults *faults,
                                       dw_error *err);

/* {from, to}. Times without an offset are read in the job's zone, which may be NULL. */
DW_CHECKED dw_status dw_parse_backfill(dw_json_span body, const dw_zone *zone, int64_t *from_ms,
                                       int64_t *to_ms, dw_faults *faults, dw_error *err);

/* {advance} or {to}, as the time to go to. A time before now_ms is a fault. */
DW_CHECKED dw_status dw_parse_clock(dw_json_span body, int64_t now_ms, int64_t *to_ms,
                                    dw_faults *faults, dw_error *err);
