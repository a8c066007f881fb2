#include "scheduler/keeper/spool.h"

#include "scheduler/base/capture.h"
#include "scheduler/model/item_counts.h"
#include "scheduler/runner.h"

#include <fcntl.h>
#include <sys/file.h>
#include <zlib.h>

/* The file has a head, the start of the output, a ring with its end, and then what is handed over.
 */
#define OUTPUT_AT ((off_t)(4 * DW_KIB))
#define RING_AT (OUTPUT_AT + (off_t)DW_CAPTURE_END_SIZE)
#define RING_SIZE (2 * DW_CAPTURE_END_SIZE)
#define HANDOVER_AT (RING_AT + (off_t)RING_SIZE)
/* Set aside at the start, so that a command that fills the disk can still say so. */
#define RESERVED_SIZE ((off_t)(16 * DW_KIB))
/* The most that is written before the length says so. */
#define PIECE_SIZE (64 * DW_KIB)
#define READ_TRIES 8

typedef struct {
    int64_t outcome, code, is_postponed, ended_at_ms, elapsed_us, cpu_us;
    int64_t handover_size, handover_crc, handover_was_cut, handover_has_secret;
    char error[2048];
} stored_result;

/* All is 0 at first. */
typedef struct {
    int64_t kill_at_mono_ms, output_length, has_result;
    stored_result result;
    int64_t is_taken;
} head;

G_STATIC_ASSERT(sizeof(head) <= OUTPUT_AT);

static bool write_at(int fd, const void *bytes, size_t size, off_t at)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, at + (off_t)done);
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

/* A power cut may have left the file short. */
static void append_from(int fd, off_t at, size_t size, GString *text)
{
    size_t start = text->len;
    g_string_set_size(text, start + size);
    ssize_t count = pread(fd, text->str + start, size, at);
    g_string_truncate(text, start + MAX(count, 0));
}

#define GET(fd, member) get_number(fd, offsetof(head, member))
#define SET(fd, member, value)                                                                     \
    write_at(fd, &(int64_t){ value }, sizeof(int64_t), offsetof(head, member))

static int64_t get_number(int fd, off_t at)
{
    int64_t number = 0;
    return pread(fd, &number, sizeof number, at) == sizeof number ? number : 0;
}

/* Where that byte of the output lies. It lowers `*count` to those that lie in a row from there. */
static off_t place_of(uint64_t position, size_t *count)
{
    if (position < DW_CAPTURE_END_SIZE) {
        *count = MIN(*count, DW_CAPTURE_END_SIZE - position);
        return OUTPUT_AT + (off_t)position;
    }
    size_t in_ring = (position - DW_CAPTURE_END_SIZE) % RING_SIZE;
    *count = MIN(*count, RING_SIZE - in_ring);
    return RING_AT + (off_t)in_ring;
}

dw_status dw_spool_create(const char *path, dw_fd *locked, dw_error *err)
{
    g_auto(dw_fd) fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* Unlike posix_fallocate(), a write only promises the room, so a brief command's file never
     * reaches the disk. */
    static const char zeros[RESERVED_SIZE];
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && write_at(fd, zeros, sizeof zeros, 0)) {
        *locked = g_steal_fd(&fd);
        return DW_OK;
    }
    int error = errno;
    if (fd >= 0)
        unlink(path);
    return dw_fail_errno(err, error, "cannot make the file %s for the command's output", path);
}

bool dw_spool_take(int fd)
{
    return SET(fd, is_taken, true);
}

/* In doubt it is, or its command might start twice. */
bool dw_spool_is_taken(int fd)
{
    int64_t mark = 0;
    return pread(fd, &mark, sizeof mark, offsetof(head, is_taken)) != sizeof mark || mark;
}

void dw_spool_append(dw_spool_writer *spool, const uint8_t *bytes, size_t length)
{
    for (size_t count = 0; length > 0; bytes += count, length -= count) {
        count = MIN(length, PIECE_SIZE);
        off_t at = place_of(spool->length, &count);
        if (write_at(spool->fd, bytes, count, at)) {
            spool->length += count;
            SET(spool->fd, output_length, (int64_t)spool->length);
        } else {
            spool->lost += count;
            spool->error = errno;
        }
    }
}

static void write_handover(int fd, GBytes *handover, stored_result *stored)
{
    gsize size = 0;
    const uint8_t *bytes = g_bytes_get_data(handover, &size);
    stored->handover_was_cut = !write_at(fd, bytes, size, HANDOVER_AT);
    stored->handover_size = stored->handover_was_cut ? 0 : (int64_t)size;
    stored->handover_crc = (int64_t)crc32_z(0, bytes, size);
}

void dw_spool_finish(dw_spool_writer *spool, const dw_result *result)
{
    stored_result stored = {
        .outcome = result->outcome,
        .code = result->code,
        .is_postponed = result->postponed,
        .ended_at_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND,
        .elapsed_us = result->elapsed_us,
        .cpu_us = result->cpu_us,
        .handover_was_cut = result->handover_was_cut,
        .handover_has_secret = result->handover_has_secret,
    };
    if (result->handover)
        write_handover(spool->fd, result->handover, &stored);
    if (result->error)
        g_strlcpy(stored.error, result->error, sizeof stored.error);
    else if (spool->lost > 0)
        g_snprintf(stored.error, sizeof stored.error,
                   "%" G_GUINT64_FORMAT " bytes of its output could not be kept: %s", spool->lost,
                   strerrordesc_np(spool->error));
    if (write_at(spool->fd, &stored, sizeof stored, offsetof(head, result)))
        SET(spool->fd, has_result, true);
}

int64_t dw_spool_kill_at_mono_ms(int fd)
{
    return GET(fd, kill_at_mono_ms) ?: DW_NEVER_MS;
}

void dw_spool_ask_to_stop(int fd, int64_t kill_at_mono_ms)
{
    if (kill_at_mono_ms < dw_spool_kill_at_mono_ms(fd))
        SET(fd, kill_at_mono_ms, kill_at_mono_ms);
}

uint64_t dw_spool_output_length(int fd)
{
    return (uint64_t)GET(fd, output_length);
}

static void copy_output(const void *fd, uint64_t position, size_t length, GString *text)
{
    for (size_t count = 0; length > 0; position += count, length -= count) {
        count = length;
        off_t at = place_of(position, &count);
        append_from(*(const int *)fd, at, count, text);
    }
}

GBytes *dw_spool_read_output(int fd, uint64_t *offset)
{
    for (int i = 0; i < READ_TRIES; i++) {
        uint64_t length = dw_spool_output_length(fd), next = *offset;
        g_autoptr(GBytes) text = dw_read_ends(length, &next, copy_output, &fd);
        /* Else a flood has gone round the ring meanwhile. */
        if (dw_spool_output_length(fd) - length <= RING_SIZE - DW_CAPTURE_END_SIZE - PIECE_SIZE) {
            *offset = next;
            return g_steal_pointer(&text);
        }
    }
    return g_bytes_new(NULL, 0);
}

/* The lock is asked first, since the keeper gives it up only after it has written the result. */
dw_spool_state dw_spool_state_of(int fd)
{
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) < 0;
    if (GET(fd, has_result))
        return DW_SPOOL_FINISHED;
    return is_locked ? DW_SPOOL_RUNNING : DW_SPOOL_DESERTED;
}

/* The file is never synced, so after a power cut the result may be there without all of this. */
static void read_handover(int fd, const stored_result *stored, dw_result *result)
{
    GString *text = g_string_new(NULL);
    append_from(fd, HANDOVER_AT, MIN((size_t)stored->handover_size, DW_LIST_BYTES_MAX), text);
    result->handover_was_cut =
        (int64_t)crc32_z(0, (const uint8_t *)text->str, text->len) != stored->handover_crc;
    result->handover = g_string_free_to_bytes(text);
    if (result->handover_was_cut)
        g_clear_pointer(&result->handover, g_bytes_unref);
}

static dw_result read_facts(int fd)
{
    head read = { 0 };
    dw_result result = DW_RESULT(DW_REASON_INTERRUPTED);
    if (pread(fd, &read, sizeof read, 0) != sizeof read || !read.has_result) {
        result.error = g_strdup("its machine or container went down, or its keeper was killed");
        return result;
    }
    const stored_result *stored = &read.result;
    int64_t age_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND - stored->ended_at_ms;
    result.outcome = (dw_reason)stored->outcome;
    result.code = (int)stored->code;
    result.error = *stored->error ? g_strndup(stored->error, sizeof stored->error) : NULL;
    result.postponed = stored->is_postponed;
    result.age_ms = age_ms >= DW_SECOND_MS ? age_ms : 0;
    result.elapsed_us = stored->elapsed_us;
    result.cpu_us = stored->cpu_us;
    result.handover_was_cut = stored->handover_was_cut;
    result.handover_has_secret = stored->handover_has_secret;
    if (stored->handover_size > 0)
        read_handover(fd, stored, &result);
    return result;
}

dw_result dw_spool_read_result(int fd)
{
    dw_result result = read_facts(fd);
    if (dw_spool_output_length(fd) > 0)
        result.output = dw_spool_read_output(fd, &(uint64_t){ 0 });
    return result;
}
