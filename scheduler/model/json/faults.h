/* What is wrong with a body, place by place.
 *
 * Whatever reads a body takes a dw_faults, appends to it, and sums up in its dw_error:
 *   DW_MALFORMED   it is not JSON; one fault, with a line and a column
 *   DW_TOO_LARGE   it is past a limit of size; one fault
 *   DW_INVALID     a fault for each field that makes no sense */
#pragma once

#include "scheduler/base/error.h"

#include <stdint.h>

#define DW_FAULTS_MAX 100

typedef struct {
    char *pointer; /* RFC 6901; empty for the whole. */
    char *detail;
    int line, column; /* Each counts from 1, and is 0 where it does not apply. */
} dw_fault;

/* Starts as { 0 }, and allocates nothing until there is a fault. */
typedef struct {
    /* The caller may set these before each job of a batch, a set or a crontab. */
    const char *prefix; /* Put before each pointer, as "/jobs/3"; or NULL. */
    int line;

    int64_t count; /* Also of those that were not kept. */
    GArray *kept;  /* dw_fault: the first DW_FAULTS_MAX. NULL while there are none. */
} dw_faults;

void dw_faults_clear(dw_faults *faults);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_faults, dw_faults_clear)

/* A place in a document. Places live on the stack, and become a pointer only for a fault. */
typedef struct dw_place dw_place;
struct dw_place {
    dw_faults *faults;
    const dw_place *parent;
    const char *name; /* NULL for the root, and for an array's item. */
    size_t index;
};

#define DW_ROOT(list) (&(const dw_place){ .faults = (list) })
#define DW_MEMBER(at, member)                                                                      \
    (&(const dw_place){ .faults = (at)->faults, .parent = (at), .name = (member) })
#define DW_ITEM(at, i) (&(const dw_place){ .faults = (at)->faults, .parent = (at), .index = (i) })

void dw_fault_at(const dw_place *at, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lists an error, under its pointer if it has one. `column` may be 0; a `line` of 0 is the list's.
 */
void dw_faults_add_error(dw_faults *faults, const dw_error *err, int line, int column);

/* DW_OK if the count is still `since`; else DW_INVALID, with the first new fault as the message. */
DW_CHECKED dw_status dw_faults_status(const dw_faults *faults, int64_t since, dw_error *err);

/* The same for all the faults of a list of jobs; the message starts with the first one's line.
 * `last` is the status of the job that was checked last, and stands if it has the only fault. */
DW_CHECKED dw_status dw_faults_status_by_line(const dw_faults *faults, dw_status last,
                                              dw_error *err);
