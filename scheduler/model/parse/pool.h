/* Pools' settings. Statuses and faults are as json/faults.h says. The caller unrefs the pool. */
#pragma once

#include "scheduler/model/json/scan.h"
#include "scheduler/model/pool.h"

/* It is open. A bad name is a fault too. */
DW_CHECKED dw_status dw_parse_pool(const char *name, dw_json_span body, int cpus, dw_pool **pool,
                                   dw_faults *faults, dw_error *err);

/* The same from a tree, which it tidies and copies. */
DW_CHECKED dw_status dw_pool_from_tree(const char *name, json_t *settings, int cpus, dw_pool **pool,
                                       dw_faults *faults, dw_error *err);

/* The pool with a JSON merge patch applied, in the same state. A new kind drops the old sizes. */
DW_CHECKED dw_status dw_parse_pool_patch(const dw_pool *old, dw_json_span patch, int cpus,
                                         dw_pool **pool, dw_faults *faults, dw_error *err);

/* {concurrency, rate, paused} */
DW_CHECKED dw_status dw_parse_key_limits(dw_json_span body, dw_key_limits *limits,
                                         dw_faults *faults, dw_error *err);
