/* A new database behind any driver, and short ways to fill it. */
#pragma once

#include "db/database.h"
#include "scheduler/model/result.h"
#include "tests/unit/db/spy.h"
#include "tests/unit/suite.h"

/* A new driver is a value here and a row in fixture.c; every CONFORMS test then runs on it. */
enum {
    ON_SQLITE,
    ON_POSTGRES,
    DRIVER_COUNT,
};
/* `scripts/test postgres` starts a server, and sets this. */
#define POSTGRES_URL g_getenv("DUEWHEEL_TEST_POSTGRES")
#define CONFORMS(name) TEST_EACH(name, POSTGRES_URL ? DRIVER_COUNT : ON_POSTGRES)

#define T0 INT64_C(1800000000000)

typedef struct {
    int driver;
    char *folder;
    char *url; /* On PostgreSQL. */
    dw_database *database;
    dw_store *store;
    dw_query *query;
    spy *spy;
    dw_error err;

    dw_changes changes;     /* What the next commit writes. */
    GPtrArray *jobs, *runs; /* Every row that was made. Change one, then list it in `changes`. */
} fixture;

fixture *fixture_new(int driver);
void fixture_free(fixture *f);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fixture, fixture_free)

void fixture_close(fixture *f);
void fixture_reopen(fixture *f);
/* The caller frees it. */
char *fixture_path(const fixture *f, const char *name);

#define OK(call) ck_assert_msg((call) == DW_OK, "%s: %s", #call, f->err.message)
#define APPEND(array, type, ...) g_array_append_vals((array), &(type){ __VA_ARGS__ }, 1)

/* Each lists a new row for the next commit. */
int64_t add_spec(fixture *f);
dw_job *add_job(fixture *f, const char *name_format, ...) G_GNUC_PRINTF(2, 3);
dw_run *add_run(fixture *f, dw_job *job, dw_run_state state, int64_t due_at_ms);
dw_attempt *add_attempt(fixture *f, const dw_run *run, int number, size_t output_size);
void add_label(fixture *f, const dw_job *job, const char *pair);
void add_receipt(fixture *f, const char *key, const char *fingerprint, int64_t made_at_ms);

/* After a failure it aborts. Either way the changes are emptied. */
dw_status try_commit(fixture *f);
void commit(fixture *f);

/* Bytes of every value, NUL included. */
GBytes *sample_bytes(size_t size);
void replace_text(char **member, const char *text);

GArray *new_ids(void);
/* Compares with a list such as "1 2 5", and empties the array. */
#define ASSERT_IDS(ids, expected)                                                                  \
    do {                                                                                           \
        g_autofree char *listed_ids = take_ids(ids);                                               \
        ck_assert_str_eq(listed_ids, expected);                                                    \
    } while (0)
char *take_ids(GArray *ids);

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define RUN_FILTER(...)                                                                            \
    (&(dw_run_filter){ .since_ms = DW_UNSET_MS, .until_ms = DW_NEVER_MS, __VA_ARGS__ })

/* Each goes through the whole list, `limit` at a time, and appends the ids. */
void list_jobs(fixture *f, const dw_job_filter *filter, dw_job_order order, int limit, GArray *ids);
void list_runs(fixture *f, const dw_run_filter *filter, int limit, GArray *ids);
bool note_job(const dw_job_report *report, void *ids);
bool note_run(const dw_run *run, const GPtrArray *attempts, void *ids);

/* What dw_store_load() gives, a line for each row. The caller frees it. */
char *describe_load(fixture *f, dw_head *head);
