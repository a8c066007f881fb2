#include "scheduler/base/capture.h"

#include "scheduler/base/lock.h"

#include <inttypes.h>

void dw_capture_clear(dw_capture *capture)
{
    g_clear_pointer(&capture->kept, g_byte_array_unref);
    pthread_mutex_destroy(&capture->mutex);
}

void dw_capture_append(dw_capture *capture, const void *bytes, size_t length)
{
    DW_HOLD(&capture->mutex);
    if (!capture->kept)
        capture->kept = g_byte_array_new();
    GByteArray *kept = g_byte_array_append(capture->kept, bytes, length);
    capture->length += length;
    /* The tail grows to twice its size before it is cut back, so that no byte is moved twice. */
    if (kept->len > 3 * DW_CAPTURE_END_SIZE)
        g_byte_array_remove_range(kept, DW_CAPTURE_END_SIZE, kept->len - 2 * DW_CAPTURE_END_SIZE);
}

static uint64_t start_of_tail(uint64_t length)
{
    return MAX(length, 2 * DW_CAPTURE_END_SIZE) - DW_CAPTURE_END_SIZE;
}

GBytes *dw_read_ends(uint64_t length, uint64_t *offset, dw_end_copier *copy, const void *source)
{
    GString *text = g_string_new(NULL);
    uint64_t head_end = MIN(length, DW_CAPTURE_END_SIZE), tail_start = start_of_tail(length);
    if (*offset < head_end)
        copy(source, *offset, head_end - *offset, text);
    uint64_t position = MAX(*offset, head_end);
    if (position < tail_start && length > head_end)
        g_string_append_printf(text, "\n[duewheel dropped %" PRIu64 " bytes of output here]\n",
                               tail_start - position);
    position = MAX(position, tail_start);
    if (position < length)
        copy(source, position, length - position, text);
    *offset = MAX(*offset, length);
    return g_string_free_to_bytes(text);
}

static void copy_kept(const void *source, uint64_t position, size_t count, GString *text)
{
    const dw_capture *capture = source;
    size_t at = position < DW_CAPTURE_END_SIZE ? position
                                               : capture->kept->len - (capture->length - position);
    g_string_append_len(text, (const char *)capture->kept->data + at, (gssize)count);
}

GBytes *dw_capture_read(dw_capture *capture, uint64_t *offset)
{
    DW_HOLD(&capture->mutex);
    return dw_read_ends(capture->length, offset, copy_kept, capture);
}

bool dw_capture_extend(dw_capture *capture, GBytes *text, uint64_t length)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    uint64_t gap_start = MAX(capture->length, DW_CAPTURE_END_SIZE);
    if (start_of_tail(length) <= gap_start) {
        bool agrees = capture->length + size == length;
        if (agrees)
            dw_capture_append(capture, bytes, size);
        return agrees;
    }
    size_t head_size = gap_start - capture->length;
    if (size < head_size + DW_CAPTURE_END_SIZE)
        return false;
    dw_capture_append(capture, bytes, head_size);
    dw_capture_append(capture, bytes + size - DW_CAPTURE_END_SIZE, DW_CAPTURE_END_SIZE);
    capture->length = length;
    return true;
}

static gboolean is_empty(dw_capture *capture)
{
    DW_HOLD(&capture->mutex);
    return capture->length == 0;
}

GBytes *dw_capture_read_all(dw_capture *capture)
{
    uint64_t offset = 0;
    return is_empty(capture) ? NULL : dw_capture_read(capture, &offset);
}

GBytes *dw_capture_read_rest(GBytes *all, uint64_t offset)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(all, &size);
    uint64_t length = size;
    if (size > 2 * DW_CAPTURE_END_SIZE) {
        g_autofree char *note =
            g_strndup(text + DW_CAPTURE_END_SIZE, size - 2 * DW_CAPTURE_END_SIZE);
        length = 2 * DW_CAPTURE_END_SIZE +
                 g_ascii_strtoull(note + strcspn(note, "0123456789"), NULL, 10);
    }
    g_auto(dw_capture) capture = DW_CAPTURE_INIT;
    dw_capture_extend(&capture, all, length);
    return dw_capture_read(&capture, &offset);
}
