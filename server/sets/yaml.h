/* A set in YAML. It is turned into JSON in which each value starts on the line that it had, so that
 * the one parser of sets reads it. */
#pragma once

#include "scheduler/model/set.h"

/* As dw_parse_set(), for a body of any format. */
DW_CHECKED dw_status dw_read_set(const char *name, dw_json_span body, dw_set_terms terms,
                                 dw_set **set, dw_faults *faults, dw_error *err);

/* Whether a line starts as a section of a set does, and as none of a crontab can. */
bool dw_set_looks_like_yaml(dw_json_span body);
