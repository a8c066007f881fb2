/* What a request says outside its body: the path, the query, and the ids in them. */
#include "scheduler/model/names.h"
#include "server/http/target.h"
#include "tests/fuzz/fuzz.h"

static void read_as_id(const char *text)
{
    dw_run_ref ref;
    int attempt = 0;
    if (dw_run_name_parse(text, &ref))
        g_assert(
            g_str_equal(dw_run_name(&(dw_run){ .id = ref.id, .nonce = ref.nonce }).text, text));
    if (dw_lease_name_parse(text, &ref, &attempt))
        g_assert(attempt >= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    dw_target target = { 0 };
    dw_error err;
    if (!accepted(dw_target_parse(text, &target, &err), &err))
        return 0;
    for (int i = 0; i < target.segment_count; i++) {
        g_assert(g_utf8_validate(target.segments[i], -1, NULL));
        read_as_id(target.segments[i]);
    }
    for (int i = 0; i < target.param_count; i++)
        g_assert(g_utf8_validate(target.params[i].name, -1, NULL) &&
                 g_utf8_validate(target.params[i].value, -1, NULL));
    return 0;
}
