/* A set in a file on this machine. */
#pragma once

#include "scheduler/model/set.h"

/* Starts as { 0 }; the caller clears it whatever the status. */
typedef struct {
    char *path, *text;
    dw_json_span body;
    dw_set *set; /* It has no jobs if the file has only comments, or an empty list. */
    dw_faults faults;
} dw_set_file;

void dw_set_file_clear(dw_set_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_set_file, dw_set_file_clear)

/* Reads the text. A blank file is refused, since it may be half written. */
DW_CHECKED dw_status dw_set_file_read(dw_set_file *file, const char *path, dw_error *err);
/* The set's name is the file's, without its folder and extension. */
DW_CHECKED dw_status dw_set_file_parse(dw_set_file *file, dw_set_format format, const dw_zone *zone,
                                       int64_t now_ms, dw_error *err);

/* As cron has it: etc/crontab and the files of a folder cron.d name a user on each line. */
dw_set_format dw_crontab_format_at(const char *path);
/* Whether cron passes over it, as it does cron.d/php.dpkg-old. */
bool dw_cron_ignores(const char *path);

/* "PATH: line 3: what is wrong". The caller frees it. */
char *dw_set_file_tell_fault(const dw_set_file *file, size_t index);
