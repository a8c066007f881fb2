#include "server/stores.h"

#include "db/postgres/open.h"
#include "db/sqlite/open.h"

#include <sys/stat.h>

bool dw_is_postgres_url(const char *text)
{
    return g_str_has_prefix(text, "postgresql://") || g_str_has_prefix(text, "postgres://");
}

bool dw_may_be_url(const char *text)
{
    return g_regex_match_simple("://|:.*@|password\\s*=", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

dw_status dw_open_driver(const char *url, const dw_data_folder *folder, dw_driver **driver,
                         dw_error *err)
{
    if (url)
        return dw_postgres_driver_new(url, driver, err);
    g_autofree char *path = dw_data_folder_file(folder, DW_STORE_FILE);
    /* A folder that the user made may be open to all. Commands still get the user's own mask. */
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    dw_status status = dw_sqlite_driver_new(path, driver, err);
    umask(mask);
    return status;
}
