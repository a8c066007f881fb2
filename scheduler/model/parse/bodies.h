/* The small bodies. A blank one is {}. Statuses and faults are as json/faults.h says. */
#pragma once

#include "scheduler/model/json/scan.h"
#include "scheduler/model/pool.h"
#include "scheduler/time/zone.h"

#define DW_WAIT_MAX_MS (5 * DW_MINUTE_MS)

/* {input}: text, or other JSON as its own text. NULL if absent; else the caller's. */
DW_CHECKED dw_status dw_parse_run_now(dw_json_span body, GBytes **input, dw_faults *faults,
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

/* What is said of a lease. */
typedef struct {
    GBytes *output; /* As an input; NULL unless stated. */
    char *error;    /* NULL unless stated. */
    bool retry;     /* True unless stated. */
    int64_t ttl_ms; /* DW_UNSET_MS unless stated. */
    int64_t in_ms;
} dw_lease_report;

typedef enum {
    DW_LEASE_COMPLETE,
    DW_LEASE_FAIL,
    DW_LEASE_RELEASE,
    DW_LEASE_EXTEND,
} dw_lease_verb;

/* The caller clears the report, whatever the status. */
DW_CHECKED dw_status dw_parse_lease_report(dw_json_span body, dw_lease_verb verb,
                                           dw_lease_report *report, dw_faults *faults,
                                           dw_error *err);
void dw_lease_report_clear(dw_lease_report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_lease_report, dw_lease_report_clear)

/* {mode}, as the state that the pool enters; `drain` unless stated. */
DW_CHECKED dw_status dw_parse_shutdown(dw_json_span body, dw_pool_state *state, dw_faults *faults,
                                       dw_error *err);

/* {from, to}. Times without an offset are read in the job's zone, which may be NULL. */
DW_CHECKED dw_status dw_parse_backfill(dw_json_span body, const dw_zone *zone, int64_t *from_ms,
                                       int64_t *to_ms, dw_faults *faults, dw_error *err);

/* {advance} or {to}, as the time to go to. A time before now_ms is a fault. */
DW_CHECKED dw_status dw_parse_clock(dw_json_span body, int64_t now_ms, int64_t *to_ms,
                                    dw_faults *faults, dw_error *err);
