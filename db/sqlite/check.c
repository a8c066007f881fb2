#include "db/sqlite/check.h"

#include "db/invariants.h"
#include "db/sql.h"
#include "db/sqlite/schema.h"

static bool note_damage(const dw_value *row, void *faults)
{
    if (!g_str_equal(row->data, "ok")) {
        g_autofree char *line = g_strdelimit(g_strdup(row->data), "\n", ' ');
        g_ptr_array_add(faults,
                        g_strdup_printf("the file is damaged (%s); restore a backup", line));
    }
    return true;
}

/* A file of format 1 is checked as it is, though its runs lack the column that marks an item. */
static dw_status check_invariants(dw_connection *file, GPtrArray *faults, dw_error *err)
{
    const char *probe = "SELECT count(*) FROM pragma_table_info('run') WHERE name = 'parent_id'";
    const char *stand_in = "CREATE TEMP VIEW run AS SELECT *, 0 AS parent_id FROM main.run";
    int64_t has_column = 0;
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL(probe), &has_column, err));
    if (!has_column)
        DW_TRY(dw_sql_run(file, DW_PLAIN_SQL(stand_in), err));
    DW_TRY(dw_check_invariants(file, faults, err));
    return has_column ? DW_OK : dw_sql_run(file, DW_PLAIN_SQL("DROP VIEW temp.run"), err);
}

dw_status dw_sqlite_examine(dw_sqlite *opened, dw_findings *findings, dw_error *err)
{
    dw_connection *file = &opened->base;
    DW_TRY(dw_sql_each(file, DW_PLAIN_SQL("PRAGMA integrity_check(10)"), note_damage,
                       findings->faults, err));
    /* What a damaged file says about its rows means nothing. */
    if (findings->faults->len > 0)
        return DW_OK;
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL("SELECT count(*) FROM job"), &findings->jobs, err));
    DW_TRY(dw_sql_integer(file, DW_PLAIN_SQL("SELECT count(*) FROM run"), &findings->runs, err));
    DW_TRY(check_invariants(file, findings->faults, err));
    return dw_check_specs(file, findings->job_faults, err);
}

dw_status dw_sqlite_check(const char *path, dw_findings *findings, dw_error *err)
{
    g_autoptr(dw_sqlite) file = NULL;
    DW_TRY(dw_sqlite_open_untouched(path, &file, err));
    return dw_sqlite_examine(file, findings, err);
}
