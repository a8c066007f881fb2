#include "scheduler/engine/api/set_entries.h"

#include "scheduler/engine/api/alerts.h"
#include "scheduler/engine/api/calendars.h"
#include "scheduler/engine/api/pools.h"
#include "scheduler/engine/calls/calls.h"
#include "scheduler/model/json/write.h"
#include "scheduler/model/view/difference.h"

static json_t *settings_of(dw_parsed_entry entry)
{
    const char *text = entry.alert      ? entry.alert->text
                       : entry.calendar ? entry.calendar->text
                                        : NULL;
    if (entry.pool)
        return json_deep_copy(entry.pool->document);
    return text ? dw_json_load(text, strlen(text), NULL) : NULL;
}

/* NULL if there is no such thing. */
static json_t *stored_settings(dw_api *api, const dw_set_entry *entry)
{
    dw_parsed_entry stored = { 0 };
    if (entry->section == DW_SECTION_POOLS)
        stored.pool = g_hash_table_lookup(dw_engine_catalog(api)->pools, entry->name);
    else if (entry->section == DW_SECTION_CALENDARS)
        stored.calendar = (dw_calendar *)dw_calendars_find(dw_list_calendars(api), entry->name);
    else
        stored.alert = (dw_alert *)dw_settings_alert(api->round->settings, entry->name);
    return settings_of(stored);
}

static dw_status check_put(dw_api *api, dw_parsed_entry parsed, dw_error *err)
{
    return parsed.pool    ? dw_check_pool_put(api, parsed.pool, err)
           : parsed.alert ? dw_check_alert_put(api, parsed.alert, err)
                          : dw_check_calendar_put(api, parsed.calendar, err);
}

static dw_status put(dw_api *api, dw_parsed_entry parsed, dw_error *err)
{
    bool created = false;
    return parsed.pool    ? dw_put_pool(api, parsed.pool, &created, err)
           : parsed.alert ? dw_put_alert(api, parsed.alert, &created, err)
                          : dw_put_calendar(api, parsed.calendar, &created, err);
}

dw_status dw_put_set_entry(dw_api *api, const dw_set *set, const dw_set_entry *entry, bool dry_run,
                           dw_put_outcome *outcome, GString *difference, dw_error *err)
{
    g_autofree char *id = dw_set_entry_id(entry->section, entry->name);
    const char *maker = g_tree_lookup(dw_settings_makers(api->round->settings), id);
    if (maker && !g_str_equal(maker, set->name))
        return dw_refuse(err, DW_CONFLICT, "id_taken",
                         "it belongs to the set \"%s\"; remove it from that first", maker);
    g_auto(dw_parsed_entry) parsed = { 0 };
    g_auto(dw_faults) faults = { 0 };
    DW_TRY(dw_parse_set_entry(set, entry, &parsed, &faults, err));
    json_auto_t *from = stored_settings(api, entry), *to = settings_of(parsed);
    *outcome = !from ? DW_PUT_CREATED : json_equal(from, to) ? DW_PUT_UNCHANGED : DW_PUT_REPLACED;
    if (*outcome == DW_PUT_UNCHANGED)
        return DW_OK;
    if (from)
        dw_view_settings_difference(difference, from, to);
    DW_TRY((dry_run ? check_put : put)(api, parsed, err));
    if (!from && !dry_run)
        dw_save_maker(api->round->settings, entry->section, entry->name, set->name);
    return DW_OK;
}

static void clear_entry(void *entry)
{
    g_free(((dw_set_entry *)entry)->name);
}

GArray *dw_list_made_entries(dw_api *api, const char *set_name)
{
    GArray *made = g_array_new(false, false, sizeof(dw_set_entry));
    g_array_set_clear_func(made, clear_entry);
    for (dw_section section = 0; section < DW_SECTIONS; section++) {
        g_autofree char *start = dw_set_entry_id(section, "");
        for (GTreeNode *node = g_tree_lower_bound(dw_settings_makers(api->round->settings), start);
             node && g_str_has_prefix(g_tree_node_key(node), start);
             node = g_tree_node_next(node)) {
            if (!g_str_equal(g_tree_node_value(node), set_name))
                continue;
            dw_set_entry entry = { section, .name = g_strdup((char *)g_tree_node_key(node) +
                                                             strlen(start)) };
            g_array_append_val(made, entry);
        }
    }
    return made;
}

dw_status dw_remove_set_entry(dw_api *api, const dw_set_entry *entry, dw_error *err)
{
    if (entry->section == DW_SECTION_POOLS)
        return dw_delete_pool(api, entry->name, err);
    if (entry->section == DW_SECTION_CALENDARS)
        return dw_delete_calendar(api, entry->name, err);
    return dw_delete_alert(api, entry->name, &(int64_t){ 0 }, err);
}

void dw_write_made_entries(dw_api *api, const char *set_name, GString *out)
{
    g_autoptr(GArray) made = dw_list_made_entries(api, set_name);
    const dw_set_entry *entries = (dw_set_entry *)made->data;
    for (guint i = 0; i < made->len; i++) {
        if (i == 0 || entries[i - 1].section != entries[i].section)
            dw_json_open_object(out, dw_section_words[entries[i].section]);
        json_auto_t *settings = stored_settings(api, &entries[i]);
        dw_json_tree(out, entries[i].name, settings, NULL);
        if (i + 1 == made->len || entries[i + 1].section != entries[i].section)
            dw_json_close_object(out);
    }
}
