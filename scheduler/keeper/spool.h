/* A spool is the file of one command: its output as that comes, its result, and any wish to stop
 * it. The keeper writes it and holds its lock; whoever has started the command reads it, or the one
 * after. That may be a later version of the program, so the layout may only grow. */
#pragma once

#include "scheduler/base/error.h"
#include "scheduler/base/system.h"
#include "scheduler/model/result.h"

/* Gives a descriptor that holds the lock, for the keeper. DW_UNAVAILABLE for a lack that may pass.
 */
DW_CHECKED dw_status dw_spool_create(const char *path, dw_fd *locked, dw_error *err);

/* The keeper's side. */

typedef struct {
    dw_fd fd;
    uint64_t length, lost; /* Of the output. */
    int error;             /* Why some was lost. */
} dw_spool_writer;

/* Notes that the command may start from now on. It must not if this fails. */
bool dw_spool_take(int fd);
void dw_spool_append(dw_spool_writer *spool, const uint8_t *bytes, size_t length);
/* The result's `output` is not read. */
void dw_spool_finish(dw_spool_writer *spool, const dw_result *result);
/* When the command is to get KILL; DW_NEVER_MS unless it has been asked to stop. */
int64_t dw_spool_kill_at_mono_ms(int fd);

/* The reader's side, on a descriptor of its own. */

void dw_spool_ask_to_stop(int fd, int64_t kill_at_mono_ms);
/* As dw_capture_read(). */
GBytes *dw_spool_read_output(int fd, uint64_t *offset);
uint64_t dw_spool_output_length(int fd);

typedef enum {
    DW_SPOOL_RUNNING,
    DW_SPOOL_FINISHED,
    DW_SPOOL_DESERTED, /* Its keeper has ended, and left no result. */
} dw_spool_state;

dw_spool_state dw_spool_state_of(int fd);
bool dw_spool_is_taken(int fd);
/* Of one that is not running. The caller clears it. */
dw_result dw_spool_read_result(int fd);
