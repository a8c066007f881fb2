#include "scheduler/executor/capture.h"

#include "scheduler/executor/lock.h"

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

static void append_note(GString *text, uint64_t dropped)
{
    g_string_append_printf(text, "\n[duewheel dropped %" PRIu64 " bytes of output here]\n",
                           dropped);
}

GBytes *dw_capture_read(dw_capture *capture, uint64_t *offset)
{
    DW_HOLD(&capture->mutex);
    if (*offset >= capture->length)
        return g_bytes_new(NULL, 0);
    const char *kept = (const char *)capture->kept->data;
    uint64_t head_end = MIN(capture->length, DW_CAPTURE_END_SIZE);
    uint64_t tail_start = capture->length - MIN(capture->length - head_end, DW_CAPTURE_END_SIZE);

    GString *text = g_string_new(NULL);
    if (*offset < head_end)
        g_string_append_len(text, kept + *offset, (gssize)(head_end - *offset));
    uint64_t position = MAX(*offset, head_end);
    if (position < tail_start)
        append_note(text, tail_start - position);
    uint64_t tail_length = capture->length - MAX(position, tail_start);
    g_string_append_len(text, kept + capture->kept->len - tail_length, (gssize)tail_length);
    *offset = capture->length;
    return g_string_free_to_bytes(text);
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
    g_auto(dw_capture) capture = DW_CAPTURE_INIT;
    if (size <= 2 * DW_CAPTURE_END_SIZE) {
        dw_capture_append(&capture, text, size);
    } else {
        dw_capture_append(&capture, text, DW_CAPTURE_END_SIZE);
        dw_capture_append(&capture, text + size - DW_CAPTURE_END_SIZE, DW_CAPTURE_END_SIZE);
        g_autofree char *note =
            g_strndup(text + DW_CAPTURE_END_SIZE, size - 2 * DW_CAPTURE_END_SIZE);
        capture.length += g_ascii_strtoull(note + strcspn(note, "0123456789"), NULL, 10);
    }
    return dw_capture_read(&capture, &offset);
}
