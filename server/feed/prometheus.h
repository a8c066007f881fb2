/* The server's figures in Prometheus's text format. Labels are pools and fixed words, never ids or
 * keys, so the number of series is bounded. */
#pragma once

#include "scheduler/model/reports.h"
#include "server/feed/meters.h"

#define DW_PROMETHEUS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* `pools` holds dw_pool_report, of which only the figures are read. */
void dw_prometheus_write(GString *out, const dw_status_report *status, const GPtrArray *pools,
                         dw_meters *meters);
