/* Finds the jobs of a large body without building a tree, so that they are parsed one at a time.
 * Each checks the syntax of the whole, gives an array of dw_json_span that the caller frees, and is
 * DW_TOO_LARGE past DW_BATCH_JOBS_MAX. The array may be empty. */
#pragma once

#include "scheduler/model/json/scan.h"

#define DW_BATCH_JOBS_MAX 100000

/* A JSON array, or values one after another. */
DW_CHECKED dw_status dw_json_split_batch(dw_json_span body, GArray **spans, dw_faults *faults,
                                         dw_error *err);

/* What a set may have beside its jobs, in the order in which they are stored. */
typedef enum {
    DW_SECTION_POOLS,
    DW_SECTION_CALENDARS,
    DW_SECTION_ALERTS,
    DW_SECTIONS,
} dw_section;

extern const char *const dw_section_words[];

/* One pool, calendar or alert of a set. */
typedef struct {
    dw_section section;
    char *name;
    dw_json_span text;
} dw_set_entry;

/* Starts as { 0 }; the caller clears it whatever the status. */
typedef struct {
    GArray *jobs;          /* dw_json_span */
    GArray *entries;       /* dw_set_entry, by section. */
    bool has_jobs;         /* The list is there, though it may be empty. */
    unsigned sections;     /* The same, with a bit for each dw_section. */
    dw_json_span defaults; /* Its text is NULL if there are none. */
} dw_set_parts;

void dw_set_parts_clear(dw_set_parts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_set_parts, dw_set_parts_clear)

/* {"jobs":[...]} and the rest. `name`, `$schema` and what starts with "x-" are ignored; any other
 * member is DW_INVALID. */
DW_CHECKED dw_status dw_json_split_set(dw_json_span body, dw_set_parts *parts, dw_faults *faults,
                                       dw_error *err);
