/* Stores ROW COUNT times in a new SQLite file, each in a synced commit of its own, and prints the
 * seconds that took: what the disk gives a service that does not group its commits. */
#include "tests/bench/programs/tool.h"

#include <err.h>
#include <sqlite3.h>

static void expect(sqlite3 *db, int result, int expected)
{
    if (result != expected)
        errx(1, "SQLite failed: %s", sqlite3_errmsg(db));
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(1, "usage: bench_commit FILE COUNT ROW");
    int count = bench_number(argv[2], INT_MAX);
    const char *setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                        "CREATE TABLE job(id INTEGER PRIMARY KEY, body TEXT)";
    sqlite3 *db = NULL;
    sqlite3_stmt *insert = NULL;
    int opened = sqlite3_open(argv[1], &db);
    expect(db, opened, SQLITE_OK);
    expect(db, sqlite3_exec(db, setup, NULL, NULL, NULL), SQLITE_OK);
    expect(db, sqlite3_prepare_v2(db, "INSERT INTO job(body) VALUES (?)", -1, &insert, NULL),
           SQLITE_OK);
    expect(db, sqlite3_bind_text(insert, 1, argv[3], -1, SQLITE_STATIC), SQLITE_OK);

    int64_t started_mono_us = g_get_monotonic_time();
    for (int i = 0; i < count; i++) {
        expect(db, sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
    bench_print_seconds_since(started_mono_us);
    sqlite3_finalize(insert);
    sqlite3_close(db);
    return 0;
}
