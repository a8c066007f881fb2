/* Examines a database that no process has open, and changes no file. */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>

typedef struct {
    int64_t jobs, runs;
    GPtrArray *faults; /* Sentences. The caller makes the array, which frees them. */
} dw_findings;

/* It fails if the file is not one that this version could serve, or is too damaged to read. */
DW_CHECKED dw_status dw_sqlite_check(const char *path, dw_findings *findings, dw_error *err);
