#include "server/feed/activity_file.h"

#include "scheduler/base/log.h"

#include <string.h>

/* Raise it when a field changes its meaning. */
#define VERSION 1

typedef struct {
    int64_t version, bucket_size, bucket_count;
    int64_t saved_at_ms, is_final;
    dw_coverage coverage;
} header;

void dw_activity_file_write(const char *path, const dw_saved_activity *saved)
{
    header head = {
        VERSION,         sizeof(dw_saved_bucket), saved->buckets->len, saved->saved_at_ms,
        saved->is_final, saved->coverage
    };
    g_autoptr(GString) bytes = g_string_new_len((const char *)&head, sizeof head);
    g_string_append_len(bytes, saved->buckets->data, head.bucket_count * head.bucket_size);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, bytes->str, (gssize)bytes->len, G_FILE_SET_CONTENTS_NONE,
                                  0600, &error))
        dw_log(DW_LOG_DEBUG, "cannot save the counts of activity: %s", error->message);
}

dw_saved_activity dw_activity_file_read(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    header head;
    if (!g_file_get_contents(path, &bytes, &size, NULL) || size < sizeof head)
        return (dw_saved_activity){ 0 };
    memcpy(&head, bytes, sizeof head);
    guint count = (size - sizeof head) / sizeof(dw_saved_bucket);
    if (head.version != VERSION || head.bucket_size != sizeof(dw_saved_bucket) ||
        head.bucket_count != count || head.coverage.gap_count > DW_GAPS_MAX)
        return (dw_saved_activity){ 0 };
    GArray *buckets = g_array_new(false, false, sizeof(dw_saved_bucket));
    return (dw_saved_activity){ head.saved_at_ms, head.is_final != 0, head.coverage,
                                g_array_append_vals(buckets, bytes + sizeof head, count) };
}
