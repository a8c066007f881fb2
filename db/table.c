#include "db/table.h"

const char *dw_sql_intern(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(sql);
}

static GString *next_item(GString *list)
{
    return g_string_append(list, list->len ? ", " : "");
}

static const char *compose_insert(const dw_table *table)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) parameters = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        g_string_append(next_item(names), table->columns[i].name);
        g_string_append_printf(next_item(parameters), "?%zu", i + 1);
    }
    return dw_sql_intern("INSERT INTO %s (%s) VALUES (%s)", table->name, names->str,
                         parameters->str);
}

/* An update's parameters are the key and the columns that may change. */
static bool is_in_update(const dw_table *table, size_t index)
{
    return index == 0 || !table->columns[index].is_fixed;
}

static const char *compose_update(const dw_table *table, const char *where)
{
    g_autoptr(GString) assignments = g_string_new(NULL);
    int parameter = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const dw_column *column = &table->columns[i];
        parameter += is_in_update(table, i);
        if (!column->is_fixed)
            g_string_append_printf(next_item(assignments), "%s = ?%d", column->name, parameter);
    }
    return dw_sql_intern("UPDATE %s SET %s%s", table->name, assignments->str, where);
}

static const char *compose_selection(const dw_table *table)
{
    g_autoptr(GString) selection = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        const dw_column *column = &table->columns[i];
        if (column->type == DW_COLUMN_BYTES)
            g_string_append(next_item(selection), "NULL");
        else
            g_string_append_printf(next_item(selection), "%s.%s", table->name, column->name);
    }
    return g_intern_string(selection->str);
}

void dw_table_compose(dw_table *table)
{
    g_assert(table->column_count <= DW_COLUMNS_MAX);
    const dw_column *key = &table->columns[0];
    const char *where = key->is_fixed ? dw_sql_intern(" WHERE %s = ?1", key->name) : "";
    table->selection = compose_selection(table);
    table->insert_sql = compose_insert(table);
    table->update_sql = compose_update(table, where);
    table->select_sql = dw_sql_intern("SELECT %s FROM %s%s", table->selection, table->name, where);
}

static dw_value integer_or_null(const dw_column *column, int64_t integer)
{
    bool is_null = column->null_is && integer == column->null_is;
    return is_null ? (dw_value){ .type = DW_SQL_NULL } : dw_integer(integer);
}

dw_value dw_column_value(const dw_column *column, const void *row)
{
    const void *member = (const char *)row + column->offset;
    switch (column->type) {
    case DW_COLUMN_INT64:
        return integer_or_null(column, *(const int64_t *)member);
    case DW_COLUMN_INT:
        return integer_or_null(column, *(const int *)member);
    case DW_COLUMN_BOOL:
        return dw_integer(*(const bool *)member);
    case DW_COLUMN_TEXT:
        return dw_text(*(char *const *)member);
    case DW_COLUMN_BYTES:
        return dw_bytes(*(GBytes *const *)member);
    }
    g_assert_not_reached();
}

dw_status dw_table_insert(dw_connection *connection, const dw_table *table, const void *row,
                          dw_error *err)
{
    dw_value values[DW_COLUMNS_MAX];
    dw_statement insert = { .sql = table->insert_sql, .values = values };
    for (size_t i = 0; i < table->column_count; i++)
        values[insert.value_count++] = dw_column_value(&table->columns[i], row);
    return dw_sql_batch(connection, insert, err);
}

dw_status dw_table_update(dw_connection *connection, const dw_table *table, const void *row,
                          dw_error *err)
{
    dw_value values[DW_COLUMNS_MAX];
    dw_statement update = { .sql = table->update_sql, .values = values };
    for (size_t i = 0; i < table->column_count; i++)
        if (is_in_update(table, i))
            values[update.value_count++] = dw_column_value(&table->columns[i], row);
    return dw_sql_batch(connection, update, err);
}

void dw_table_read(const dw_table *table, const dw_value *values, void *row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const dw_column *column = &table->columns[i];
        void *member = (char *)row + column->offset;
        int64_t integer = values[i].type == DW_SQL_NULL ? column->null_is : values[i].integer;
        switch (column->type) {
        case DW_COLUMN_INT64:
            *(int64_t *)member = integer;
            break;
        case DW_COLUMN_INT:
            *(int *)member = (int)integer;
            break;
        case DW_COLUMN_BOOL:
            *(bool *)member = integer != 0;
            break;
        case DW_COLUMN_TEXT:
            *(const char **)member = values[i].data;
            break;
        case DW_COLUMN_BYTES:
            break;
        }
    }
}

void *dw_table_copy(const dw_table *table, const dw_value *values)
{
    char *row = g_malloc0(table->row_size);
    dw_table_read(table, values, row);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == DW_COLUMN_TEXT)
            *(char **)(row + table->columns[i].offset) = g_strdup(values[i].data);
    return row;
}

typedef struct {
    const dw_table *table;
    void *row;
} fetching;

static bool take_row(const dw_value *values, void *context)
{
    fetching *fetch = context;
    fetch->row = dw_table_copy(fetch->table, values);
    return false;
}

dw_status dw_table_fetch(dw_connection *connection, const dw_table *table, dw_statement statement,
                         void *row, dw_error *err)
{
    fetching fetch = { .table = table };
    dw_status status = dw_sql_each(connection, statement, take_row, &fetch, err);
    memcpy(row, &fetch.row, sizeof fetch.row);
    return status;
}
