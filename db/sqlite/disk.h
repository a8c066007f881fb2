/* How much of its disk a database can still use. */
#pragma once

#include "db/sqlite/connection.h"

typedef struct {
    int64_t free_bytes;  /* On the disk, less what the next checkpoint will add to the file. */
    int64_t log_bytes;   /* The log's file, which is used over and over. */
    int64_t used_bytes;  /* Pages that hold rows. */
    int64_t spare_bytes; /* Pages that have been freed inside the file. */
} dw_disk_usage;

DW_CHECKED dw_status dw_sqlite_measure_disk(dw_sqlite *connection, dw_disk_usage *usage,
                                            dw_error *err);

/* What new rows can take, if the log may grow to log_bytes_max. */
int64_t dw_disk_room_bytes(const dw_disk_usage *usage, int64_t log_bytes_max);
