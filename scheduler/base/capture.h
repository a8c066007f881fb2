/* An attempt's output: the start and the end of a stream of any length. Any thread may call. */
#pragma once

#include "scheduler/base/units.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* So much is kept of each end. */
#define DW_CAPTURE_END_SIZE (512 * DW_KIB)

typedef struct {
    pthread_mutex_t mutex;
    GByteArray *kept; /* The head, then the latest bytes. NULL while empty. */
    uint64_t length;  /* Of the whole stream. */
} dw_capture;

#define DW_CAPTURE_INIT                                                                            \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

void dw_capture_clear(dw_capture *capture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dw_capture, dw_capture_clear)

void dw_capture_append(dw_capture *capture, const void *bytes, size_t length);

/* The stream from `*offset` on, which it advances, with a line in place of what was dropped. */
GBytes *dw_capture_read(dw_capture *capture, uint64_t *offset);

/* All that dw_capture_read() has to give, or NULL if that is nothing. */
GBytes *dw_capture_read_all(dw_capture *capture);

/* The reverse of dw_capture_read(), for a copy of a capture: takes what that gave from this one's
 * length on, and the offset that it advanced to. False, with no change, if they do not agree. */
bool dw_capture_extend(dw_capture *capture, GBytes *text, uint64_t length);

/* What dw_capture_read() would have given from `offset` on, taken from the result of
 * dw_capture_read_all(), for a reader that comes back after the capture has gone. */
GBytes *dw_capture_read_rest(GBytes *all, uint64_t offset);

/* As dw_capture_read(), for a stream of that length whose ends are kept elsewhere. `copy` appends a
 * part of one end to the text. */
typedef void dw_end_copier(const void *source, uint64_t position, size_t count, GString *text);
GBytes *dw_read_ends(uint64_t length, uint64_t *offset, dw_end_copier *copy, const void *source);
