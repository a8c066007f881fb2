/* Recognises the file, sets it up and migrates it. */
#include "db/sqlite/schema.h"

#include "db/migrations.h"
#include "db/sql.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define APPLICATION_ID 0x4457484c /* "DWHL" */
/* The byte of a file's header that is 1 if it has no log, and 2 if it has. */
#define JOURNAL_KIND_OFFSET 18

static const char settings[] =
    "PRAGMA journal_mode = WAL;"
    "PRAGMA synchronous = FULL;"
    /* Over the log's usual size, since a sync costs less where the file need not grow. */
    "PRAGMA journal_size_limit = 33554432;"
    "PRAGMA cache_size = -4096;"
    /* Erased rows are zeroed, but only in pages that have to be written anyway. */
    "PRAGMA secure_delete = FAST;"
    "PRAGMA temp_store = MEMORY;";

static dw_status recognise(dw_connection *file, int64_t *version, dw_error *err)
{
    int64_t application_id = 0, objects = 0;
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL("SELECT count(*) FROM sqlite_schema"), &objects, err));
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL("PRAGMA application_id"), &application_id, err));
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL("PRAGMA user_version"), version, err));
    bool is_new = objects == 0 && application_id == 0 && *version == 0;
    if (!is_new && (application_id != APPLICATION_ID || *version < 1))
        return dw_fail(err, DW_FAILED,
                       "it is another program's database; choose another folder with --data");
    return dw_check_version(*version, err);
}

static dw_status migrate(dw_sqlite *writer, int64_t version, dw_error *err)
{
    for (; version < dw_latest_version; version++) {
        g_autofree char *script = g_strdup_printf(
            "BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %" PRId64
            "; COMMIT",
            dw_migrations[version], APPLICATION_ID, version + 1);
        DW_TRY(dw_sqlite_script(writer, script, err));
    }
    return DW_OK;
}

void dw_sqlite_keep_log_on_close(dw_sqlite *connection, bool keep)
{
    sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep, NULL);
}

static bool has_log(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    return g_file_test(log, G_FILE_TEST_EXISTS);
}

/* A backup has no log. SQLite would apply one that lies beside it all the same, and ruin it. This
 * comes before SQLite opens the file, so closing it drops no lock. */
static dw_status refuse_stray_log(const char *path, dw_error *err)
{
    int fd = has_log(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return DW_OK;
    char kind = 0;
    bool is_stray = pread(fd, &kind, 1, JOURNAL_KIND_OFFSET) == 1 && kind == 1;
    close(fd);
    if (is_stray)
        return dw_fail(err, DW_FAILED,
                       "it is a backup, but the log of the store that it replaced lies beside it; "
                       "move %s-wal away",
                       path);
    return DW_OK;
}

dw_status dw_sqlite_open_untouched(const char *path, dw_sqlite **reader, dw_error *err)
{
    DW_TRY(refuse_stray_log(path, err));
    /* Any other way of reading makes a log, or writes the log's index to a file. */
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri =
        g_strconcat("file:", escaped, has_log(path) ? "?vfs=unix-none" : "?immutable=1", NULL);
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_connect(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &file, err));
    dw_sqlite_keep_log_on_close(file, true);
    DW_TRY(
        dw_sqlite_script(file, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY", err));
    int64_t version = 0;
    DW_TRY(recognise(&file->base, &version, err));
    if (version == 0)
        return dw_fail(err, DW_FAILED, "it is empty; if it once held jobs, restore a backup");
    *reader = g_steal_pointer(&file);
    return DW_OK;
}

dw_status dw_sqlite_open_writer(const char *path, dw_sqlite **writer, dw_error *err)
{
    DW_TRY(refuse_stray_log(path, err));
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_connect(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &file, err));

    /* Closing folds the log into the file, which must not happen to one that is refused. */
    dw_sqlite_keep_log_on_close(file, has_log(path));
    int64_t version = 0;
    DW_TRY(recognise(&file->base, &version, err));

    DW_TRY(dw_sqlite_script(file, settings, err));
    DW_TRY(migrate(file, version, err));
    *writer = g_steal_pointer(&file);
    return DW_OK;
}
