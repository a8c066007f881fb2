#include "scheduler/model/parse/set_entries.h"

#include "scheduler/model/parse/job.h"
#include "scheduler/model/parse/pool.h"

void dw_parsed_entry_clear(dw_parsed_entry *parsed)
{
    g_clear_pointer(&parsed->pool, dw_pool_unref);
    g_clear_pointer(&parsed->calendar, dw_calendar_unref);
    g_clear_pointer(&parsed->alert, dw_alert_free);
}

dw_status dw_parse_set_entry(const dw_set *set, const dw_set_entry *entry, dw_parsed_entry *parsed,
                             dw_faults *faults, dw_error *err)
{
    if (entry->section == DW_SECTION_POOLS)
        return dw_parse_pool(entry->name, entry->text, MAX(set->terms.cpus, 1), &parsed->pool,
                             faults, err);
    if (entry->section == DW_SECTION_CALENDARS)
        return dw_parse_calendar(entry->name, entry->text, set->terms.zone, &parsed->calendar,
                                 faults, err);
    return dw_parse_alert(entry->name, entry->text, &parsed->alert, faults, err);
}

char *dw_set_entry_id(dw_section section, const char *name)
{
    return g_strconcat(dw_section_words[section], "/", name, NULL);
}

char *dw_set_aim_faults_at_entry(const dw_set_entry *entry, dw_faults *faults)
{
    char *prefix = g_strdup_printf("/%s/%.*s", dw_section_words[entry->section], DW_NAME_LENGTH_MAX,
                                   entry->name);
    faults->prefix = prefix;
    faults->line = entry->text.line;
    return prefix;
}

static void check_entry(dw_set *set, const dw_set_entry *entry, dw_faults *faults)
{
    int64_t since = faults->count;
    g_auto(dw_parsed_entry) parsed = { 0 };
    dw_error err;
    if (entry->text.length > DW_JOB_TEXT_BYTES_MAX)
        dw_fault_at(DW_ROOT(faults), "is too large");
    else if (dw_parse_set_entry(set, entry, &parsed, faults, &err) != DW_OK &&
             faults->count == since)
        dw_faults_add_error(faults, &err, 0, 0);
    set->has_command |= parsed.alert && parsed.alert->spec->has_command;
    if (parsed.pool)
        g_ptr_array_add(set->pools, dw_pool_ref(parsed.pool));
}

void dw_check_set_entries(dw_set *set, dw_faults *faults)
{
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < set->entries->len && faults->count < DW_FAULTS_MAX; i++) {
        const dw_set_entry *entry = &g_array_index(set->entries, dw_set_entry, i);
        g_autofree char *prefix = dw_set_aim_faults_at_entry(entry, faults);
        if (g_hash_table_add(ids, dw_set_entry_id(entry->section, entry->name)))
            check_entry(set, entry, faults);
        else
            dw_fault_at(DW_ROOT(faults), "is given twice");
        faults->prefix = NULL;
    }
}
