/* What SQLite's planner makes of the statements that have to stay cheap in a large store. */
#include "tests/unit/db/fixture.h"

#include "db/query/search.h"

#define ASSERT_PLAN(plans, wanted, unwanted)                                                       \
    do {                                                                                           \
        ck_assert_msg(strstr((plans)->str, wanted) && !strstr((plans)->str, unwanted), "%.900s",   \
                      (plans)->str);                                                               \
        g_string_truncate(plans, 0);                                                               \
    } while (0)

static bool note_step(const dw_value *row, void *plans)
{
    g_string_append_printf(plans, "%s\n", row[3].data);
    return true;
}

static void note_plan(dw_connection *real, const dw_statement *statement, void *plans)
{
    g_autofree char *sql = g_strconcat("EXPLAIN QUERY PLAN ", statement->sql, NULL);
    dw_statement explain = *statement;
    explain.sql = sql;
    explain.is_passing = true;
    dw_error err;
    ck_assert_int_eq(dw_sql_each(real, explain, note_step, plans, &err), DW_OK);
}

static GString *watch_plans(fixture *f)
{
    f->spy->watch = note_plan;
    f->spy->context = g_string_new(NULL);
    return f->spy->context;
}

TEST(a_commit_scans_nothing_but_the_head)
{
    g_autoptr(fixture) f = fixture_new(ON_SQLITE);
    g_autoptr(GString) plans = watch_plans(f);
    dw_job *job = add_job(f, "job");
    g_ptr_array_add(f->changes.changed_jobs, job);
    g_ptr_array_add(f->changes.changed_runs, add_run(f, job, DW_RUN_QUEUED, T0));
    APPEND(f->changes.erased_job_ids, int64_t, 9);
    APPEND(f->changes.erased_run_ids, int64_t, 9);
    APPEND(f->changes.spec_releases, dw_spec_release, 9, 9);
    APPEND(f->changes.labels, dw_label_change, "k=v", 9, false);
    APPEND(f->changes.settings, dw_setting, "pool", "x", NULL);
    add_receipt(f, "key", NULL, 0);
    commit(f);
    g_string_replace(plans, "SCAN head", "", 1);
    ck_assert_ptr_nonnull(strstr(plans->str, "run_by_spec (spec_id=?)"));
    ASSERT_PLAN(plans, "run_by_job (job_id=?)", "SCAN");
}
END_TEST

TEST(the_engines_reads_use_indexes)
{
    g_autoptr(fixture) f = fixture_new(ON_SQLITE);
    g_autoptr(GString) plans = watch_plans(f);
    g_free(describe_load(f, &f->changes.head));
    ASSERT_PLAN(plans, "SCAN run USING INDEX run_open", "TEMP B-TREE");

    g_autoptr(GArray) ids = new_ids();
    dw_job *job = NULL;
    OK(dw_store_begin(f->store, &f->err));
    OK(dw_store_job_named(f->store, "job", &job, &f->err));
    ASSERT_PLAN(plans, "job_by_name (name=?)", "SCAN");
    OK(dw_store_records(f->store, 1, 0, 9, true, ids, &f->err));
    ASSERT_PLAN(plans, "run_by_job (job_id=? AND parent_id=? AND due_at_ms>? AND due_at_ms<?)",
                "TEMP B-TREE");
    dw_store_abort(f->store);
}
END_TEST

TEST(lists_of_runs_start_from_the_narrowest_index)
{
    g_autoptr(fixture) f = fixture_new(ON_SQLITE);
    dw_job *job = add_job(f, "job");
    for (int i = 0; i < 2; i++)
        add_run(f, job, DW_RUN_SUCCEEDED, T0 + i);
    commit(f);
    g_autoptr(GString) plans = watch_plans(f);
    g_autoptr(GArray) ids = new_ids();
    list_runs(f, RUN_FILTER(.job_name = "job"), 1, ids);
    ASSERT_PLAN(plans, "run_by_job (job_id=? AND parent_id=? AND due_at_ms<?)", "TEMP B-TREE");
    list_runs(f, RUN_FILTER(.dead_letters_only = true), 1, ids);
    ASSERT_PLAN(plans, "run_failed", "TEMP B-TREE");
    list_runs(f, RUN_FILTER(.states = 1 << DW_RUN_RUNNING), 1, ids);
    ASSERT_PLAN(plans, "run_open", "TEMP B-TREE");
    list_runs(f, RUN_FILTER(.labels = LABELS("k=v")), 1, ids);
    ASSERT_PLAN(plans, "run_by_job (job_id=? AND parent_id=?)", "SCAN run");
}
END_TEST

TEST(late_runs_and_recent_records_are_found_without_a_scan)
{
    g_autoptr(fixture) f = fixture_new(ON_SQLITE);
    add_job(f, "job");
    commit(f);
    g_autoptr(GString) plans = watch_plans(f);
    g_autoptr(GArray) ids = new_ids();
    dw_run_filter any = { .since_ms = DW_UNSET_MS, .until_ms = DW_NEVER_MS };
    dw_page page = { .limit = 1 };
    OK(dw_query_open_runs(f->query, dw_server_grant(), &any, &page, NULL, NULL, &f->err));
    ASSERT_PLAN(plans, "SCAN run USING INDEX run_open", "SCAN job");
    OK(dw_query_jobs(f->query, dw_server_grant(), &(dw_job_filter){ .recent = 3 }, DW_NEWEST_FIRST,
                     &page, note_job, ids, &f->err));
    ASSERT_PLAN(plans, "run_by_job (job_id=? AND parent_id=?)", "TEMP B-TREE");
}
END_TEST

static void list_one_page(fixture *f, dw_job_filter filter, dw_job_order order)
{
    g_autoptr(GArray) ids = new_ids();
    dw_page page = { .limit = 1 };
    OK(dw_query_jobs(f->query, dw_server_grant(), &filter, order, &page, note_job, ids, &f->err));
    g_free(page.next);
}

TEST(lists_of_jobs_start_from_what_is_rare_and_do_not_sort_what_is_common)
{
    g_autoptr(fixture) f = fixture_new(ON_SQLITE);
    for (int i = 0; i < DW_SEARCH_MANY; i++)
        add_label(f, add_job(f, "common-%d", i), "k=common");
    commit(f);
    g_autoptr(GString) plans = watch_plans(f);
    list_one_page(f, (dw_job_filter){ .labels = LABELS("k=common", "k=rare") }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "LIST SUBQUERY", "SCAN job");
    list_one_page(f, (dw_job_filter){ .labels = LABELS("k=rare") }, DW_BY_NAME);
    ASSERT_PLAN(plans, "LIST SUBQUERY", "SCAN job");
    list_one_page(f, (dw_job_filter){ .labels = LABELS("k=common") }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "SEARCH walked", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .labels = LABELS("k=common") }, DW_BY_NAME);
    ASSERT_PLAN(plans, "SCAN job USING INDEX job_by_name", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .pool = "rare" }, DW_BY_NAME);
    ASSERT_PLAN(plans, "SCAN job", "job_by_name");
    list_one_page(f, (dw_job_filter){ .labels = LABELS("k=common"), .key = "rare" }, DW_BY_NAME);
    ASSERT_PLAN(plans, "SEARCH walked", "job_by_name");
    list_one_page(f, (dw_job_filter){ .pool = "tasks" }, DW_BY_NAME);
    ASSERT_PLAN(plans, "SCAN job USING INDEX job_by_name", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .states = 1 << DW_JOB_PAUSED }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "job_paused", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .set_name = "rare" }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "job_by_set (set_name=?)", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .prefix = "rare" }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "LIST SUBQUERY", "SCAN job");
    list_one_page(f, (dw_job_filter){ .prefix = "common" }, DW_NEWEST_FIRST);
    ASSERT_PLAN(plans, "SCAN job", "TEMP B-TREE");
    list_one_page(f, (dw_job_filter){ .prefix = "common" }, DW_BY_NAME);
    ASSERT_PLAN(plans, "SEARCH job USING INDEX job_by_name (name>? AND name<?)", "TEMP B-TREE");
}
END_TEST
