/* Which files --jobs, --crontab and --system-crontab stand for at this moment. */
#pragma once

#include "scheduler/model/set.h"

/* The files and folders that were named. Each array may be NULL. */
typedef struct {
    GPtrArray *job_files, *crontabs, *system_crontabs;
} dw_set_sources;

typedef struct {
    char *path;
    dw_set_format format;
    bool stands_alone; /* It is one of a folder's, so a fault in it holds up no other file. */
    bool is_missing;   /* It may then have been a folder. */
} dw_set_path;

/* Gives dw_set_path, with each folder's files in its place, and logs those that it passes over.
 * The caller frees the array. */
DW_CHECKED dw_status dw_list_set_paths(const dw_set_sources *sources, GArray **paths,
                                       dw_error *err);

/* As cron has it: etc/crontab and the files of a folder cron.d name a user on each line. */
dw_set_format dw_crontab_format_at(const char *path);
/* For a file that may be of any kind. */
dw_set_format dw_guess_set_format(const char *path, dw_json_span body);

/* False if there is something, or if that cannot be told. */
bool dw_path_is_missing(const char *path);
