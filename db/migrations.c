#include "db/migrations.h"

#include <inttypes.h>

/* Append; never edit one that is released. */
#define MIGRATION(...) #__VA_ARGS__
const char *const dw_migrations[] = {
#include "db/migrations/001_jobs_and_runs.sql"
};
const int dw_latest_version = G_N_ELEMENTS(dw_migrations);

dw_status dw_check_version(int64_t version, dw_error *err)
{
    if (version > dw_latest_version)
        return dw_fail(err, DW_FAILED,
                       "a newer duewheel wrote it (schema %" PRId64 ", and this one knows up to "
                       "%d); upgrade duewheel, or restore an older backup",
                       version, dw_latest_version);
    return DW_OK;
}
