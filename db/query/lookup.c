#include "db/query/lookup.h"

#include <inttypes.h>

dw_status dw_require_job(dw_connection *reader, const char *name, dw_job **job, dw_error *err)
{
    DW_TRY(dw_fetch_job_named(reader, name, job, err));
    if (!*job)
        return dw_refuse(err, DW_NOT_FOUND, "job_not_found", "there is no job \"%s\"", name);
    return DW_OK;
}

dw_status dw_require_spec(dw_connection *reader, int64_t id, dw_spec **recent, dw_spec **spec,
                          dw_error *err)
{
    if (!*recent || (*recent)->id != id) {
        g_clear_pointer(recent, dw_spec_unref);
        DW_TRY(dw_fetch_spec(reader, id, recent, err));
    }
    if (!*recent)
        return dw_fail(err, DW_UNAVAILABLE,
                       "the store has lost spec %" PRId64 "; restore it from a backup", id);
    *spec = dw_spec_ref(*recent);
    return DW_OK;
}
