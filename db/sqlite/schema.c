/* Recognises the file, sets it up and migrates it. */
#include "db/sqlite/schema.h"

#include "db/migrations.h"
#include "db/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x4457484c /* "DWHL" */
/* The byte of a file's header that is 1 if it has no log, and 2 if it has. */
#define JOURNAL_KIND_OFFSET 18
/* Looking for damage in all of a larger store would hold up the start. */
#define READ_WHOLE_UP_TO (32 * DW_MIB)

static const char settings[] =
    "PRAGMA journal_mode = WAL;"
    "PRAGMA synchronous = FULL;"
    /* Over the log's usual size, since a sync costs less where the file need not grow. */
    "PRAGMA journal_size_limit = 33554432;"
    "PRAGMA cache_size = -8192;"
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

/* SQLite would apply a log to a backup, which has none, and ruin it. One that has lost its file it
 * would erase. This comes before SQLite opens the file, so closing it drops no lock. */
static dw_status refuse_stray_log(const char *path, dw_error *err)
{
    if (!has_log(path))
        return DW_OK;
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size == 0)
        return dw_fail(err, DW_FAILED,
                       "it is missing or empty, but its log is there; put the file back, or move "
                       "%s-wal away",
                       path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char kind = 0;
    bool is_backup = pread(fd, &kind, 1, JOURNAL_KIND_OFFSET) == 1 && kind == 1;
    if (fd >= 0)
        close(fd);
    if (is_backup)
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
        return dw_fail(err, DW_FAILED,
                       "it is empty; restore a backup, or remove it to start with no jobs");
    *reader = g_steal_pointer(&file);
    return DW_OK;
}

static dw_status refuse_if_unfit(const char *path, dw_error *err)
{
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_open_untouched(path, &file, err));
    const char *sql = "SELECT CASE WHEN page_count * page_size <= ?1"
                      " THEN (SELECT quick_check <> 'ok' FROM pragma_quick_check) ELSE 0 END"
                      " FROM pragma_page_count, pragma_page_size";
    int64_t is_damaged = 0;
    DW_TRY(
        dw_sql_integer(&file->base, DW_SQL(sql, dw_integer(READ_WHOLE_UP_TO)), &is_damaged, err));
    return is_damaged ? dw_fail(err, DW_FAILED, DW_DAMAGED_FILE) : DW_OK;
}

/* It gets its name only when it is whole, so an empty store is always one that has lost its rows.
 */
static dw_status create(const char *path, dw_error *err)
{
    DW_TRY(refuse_stray_log(path, err));
    g_autofree char *draft = g_strconcat(path, "-new", NULL);
    unlink(draft);
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_connect(draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &file, err));
    DW_TRY(dw_sqlite_script(file, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", err));
    DW_TRY(migrate(file, 0, err));
    if (rename(draft, path) != 0)
        return dw_fail(err, DW_FAILED, "cannot rename %s: %s", draft, g_strerror(errno));
    return DW_OK;
}

dw_status dw_sqlite_open_writer(const char *path, dw_sqlite **writer, dw_error *err)
{
    DW_TRY(g_file_test(path, G_FILE_TEST_EXISTS) ? refuse_if_unfit(path, err) : create(path, err));
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_connect(path, SQLITE_OPEN_READWRITE, &file, err));

    /* Closing folds the log into the file, which must not happen to one that is refused. */
    dw_sqlite_keep_log_on_close(file, has_log(path));
    DW_TRY(dw_sqlite_script(file, settings, err));
    int64_t version = 0;
    DW_TRY(dw_sql_integer(&file->base, DW_PLAIN_SQL("PRAGMA user_version"), &version, err));
    DW_TRY(migrate(file, version, err));
    *writer = g_steal_pointer(&file);
    return DW_OK;
}
