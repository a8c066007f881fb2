#include "scheduler/model/parse/crontab_jobs.h"

#include "scheduler/model/json/write.h"
#include "scheduler/model/messages/mailto.h"
#include "scheduler/model/parse/crontab_ids.h"
#include "scheduler/model/parse/crontab_warnings.h"
#include "scheduler/model/parse/parts.h"

#include <string.h>

static const dw_pair debian_environment[] = { { "SHELL", "/bin/sh" }, { "PATH", DW_CRON_PATH } };

/* NULL if it is unset or empty. */
static const char *setting(const dw_crontab_entry *entry, const char *name)
{
    const char *value = g_environ_getenv(entry->env, name);
    return value && *value ? value : NULL;
}

static void write_if_given(GString *out, const char *name, const char *text)
{
    if (text)
        dw_json_string(out, name, text);
}

static void write_schedule(GString *out, const dw_crontab_entry *entry, const dw_zone *zone)
{
    if (entry->cron)
        dw_json_string(out, "cron", entry->cron);
    else
        dw_json_bool(out, entry->kind == DW_SCHEDULE_ON_START ? "on_start" : "manual", true);
    /* Only beside a ? is the dialect in doubt. */
    if (entry->cron && strchr(entry->cron, '?'))
        dw_json_string(out, "dialect", "standard");
    if (entry->zone || zone)
        dw_json_string(out, "timezone", dw_zone_name(entry->zone ?: zone));
    if (entry->cron && entry->jitter_ms > 0)
        dw_json_duration(out, "jitter", entry->jitter_ms);
    if (entry->cron && entry->expires_ms > 0)
        dw_json_duration(out, "expires", entry->expires_ms);
    dw_json_string(out, "overlap", "allow");
    dw_json_string(out, "missed", "skip");
}

static void write_environment(GString *out, char **settings, const dw_machine *machine)
{
    dw_json_open_object(out, "env");
    for (size_t i = 0; i < G_N_ELEMENTS(debian_environment); i++) {
        const char *name = debian_environment[i].name;
        if (!g_environ_getenv(settings, name) && !dw_machine_passes(machine, name))
            dw_json_string(out, name, debian_environment[i].value);
    }
    for (; *settings; settings++) {
        g_auto(GStrv) pair = g_strsplit(*settings, "=", 2);
        dw_json_string(out, pair[0], pair[1]);
    }
    dw_json_close_object(out);
}

static void write_command(GString *out, const dw_crontab_entry *entry, const dw_machine *machine)
{
    const char *home = setting(entry, "HOME");
    dw_json_open_object(out, "command");
    dw_json_string(out, "run", entry->command);
    write_if_given(out, "shell", setting(entry, "SHELL"));
    write_if_given(out, "stdin", entry->input);
    write_if_given(out, "user", entry->user);
    dw_json_string(out, "cwd", home && g_path_is_absolute(home) ? home : "~");
    write_environment(out, entry->env, machine);
    dw_json_close_object(out);
}

static void write_labels(GString *out, const char *address)
{
    dw_json_open_object(out, "labels");
    dw_json_string(out, DW_MAILTO_LABEL, address);
    dw_json_close_object(out);
}

/* Without the room to grow, which in a large file would add up to half of the memory. */
static char *trim(GString *text)
{
    size_t size = text->len + 1;
    return g_realloc(g_string_free(text, false), size);
}

static char *write_job(const char *id, const dw_crontab_entry *entry, const dw_set_terms *terms)
{
    GString *out = g_string_new(NULL);
    dw_json_open_object(out, NULL);
    dw_json_string(out, "id", id);
    write_schedule(out, entry, terms->zone);
    write_command(out, entry, &terms->machine);
    write_if_given(out, "pool", terms->pool);
    /* Cron has no timeout. */
    dw_json_duration(out, "timeout", DW_TIMEOUT_MAX_MS);
    write_if_given(out, "description", entry->description);
    if (setting(entry, "MAILTO"))
        write_labels(out, setting(entry, "MAILTO"));
    dw_json_close_object(out);
    return trim(out);
}

static void warn_of_mail(dw_set *set, int line, const char *address)
{
    g_autofree char *name = dw_crontab_alert_name(address);
    g_autoptr(GString) alert = g_string_new(NULL);
    dw_json_open_object(alert, NULL);
    dw_json_raw(alert, "on", "[\"failed\",\"output\"]");
    write_labels(alert, address);
    dw_json_open_array(alert, "command");
    const char *arguments[] = { "mail", "-s", "duewheel", "--", address };
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        dw_json_string(alert, NULL, arguments[i]);
    dw_json_close_array(alert);
    dw_json_close_object(alert);
    dw_set_warn(set, line,
                "MAILTO sends no mail until the server has --smtp, or you add an alert: "
                "PUT /v1/alerts/%s %s",
                name, alert->str);
}

static void take_notes(const dw_crontab *crontab, dw_set *set, dw_faults *faults)
{
    for (guint i = 0; i < crontab->problems->len; i++) {
        dw_crontab_note note = g_array_index(crontab->problems, dw_crontab_note, i);
        faults->line = note.line;
        dw_fault_at(DW_ROOT(faults), "%s", note.message);
    }
    for (guint i = 0; i < crontab->warnings->len; i++) {
        dw_crontab_note note = g_array_index(crontab->warnings, dw_crontab_note, i);
        dw_set_warn(set, note.line, "%s", note.message);
    }
}

typedef struct {
    char *id, *job;
    int line;
} draft;

static void draft_clear(void *item)
{
    g_free(((draft *)item)->id);
    g_free(((draft *)item)->job);
}

/* The rest of the job's text, from the quote that ends its id. */
static const char *after_id(const draft *written)
{
    return written->job + strlen("{\"id\":\"") + strlen(written->id);
}

static dw_status write_drafts(const dw_crontab *crontab, dw_set *set, GArray *drafts, dw_error *err)
{
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_str_hash, g_str_equal);
    size_t size = 0;
    for (guint i = 0; i < crontab->entries->len; i++) {
        const dw_crontab_entry *entry = &g_array_index(crontab->entries, dw_crontab_entry, i);
        char *id = dw_crontab_job_id(set->name, entry);
        draft written = { id, write_job(id, entry, &set->terms), entry->line };
        g_array_append_val(drafts, written);
        size += strlen(after_id(&written));
        if (size > DW_SET_BYTES_MAX)
            return dw_fail(err, DW_TOO_LARGE,
                           "line %d: a set is at most 64 MiB, and each job has its own copy of the "
                           "variables; split the file",
                           entry->line);
        const char *address = setting(entry, "MAILTO");
        if (address && !set->terms.machine.sends_mail &&
            g_hash_table_add(addresses, (char *)address))
            warn_of_mail(set, entry->line, address);
    }
    return DW_OK;
}

static int compare_drafts(const void *a, const void *b)
{
    const draft *one = a, *other = b;
    return strcmp(one->id, other->id) ?: strcmp(one->job, other->job);
}

static int compare_lines(const void *a, const void *b)
{
    return ((const dw_json_span *)a)->line - ((const dw_json_span *)b)->line;
}

static void add_job(dw_set *set, draft *written, int twin)
{
    char *text = twin > 1
                     ? g_strdup_printf("{\"id\":\"%s-%d%s", written->id, twin, after_id(written))
                     : g_steal_pointer(&written->job);
    g_clear_pointer(&written->job, g_free);
    dw_json_span job = { text, strlen(text), written->line, 1 };
    g_array_append_val(set->jobs, job);
    g_ptr_array_add(set->texts, text);
}

/* Lines that would share an id are numbered by their content, so that their order does not count.
 */
static void add_jobs(dw_set *set, GArray *drafts)
{
    g_array_sort(drafts, compare_drafts);
    set->jobs = g_array_sized_new(false, false, sizeof(dw_json_span), drafts->len);
    draft *sorted = (draft *)drafts->data;
    int twin = 0;
    for (guint i = 0; i < drafts->len; i++) {
        twin = i > 0 && g_str_equal(sorted[i].id, sorted[i - 1].id) ? twin + 1 : 1;
        add_job(set, &sorted[i], twin);
    }
    g_array_sort(set->jobs, compare_lines);
}

dw_status dw_read_crontab_jobs(dw_json_span body, dw_set *set, dw_faults *faults, dw_error *err)
{
    bool has_users = set->terms.format == DW_SET_SYSTEM_CRONTAB;
    g_autoptr(dw_crontab) crontab =
        dw_crontab_parse(body.text, body.length, has_users ? DW_CRONTAB_SYSTEM : DW_CRONTAB_USER);
    take_notes(crontab, set, faults);
    g_autoptr(GArray) drafts = g_array_new(false, false, sizeof(draft));
    g_array_set_clear_func(drafts, draft_clear);
    DW_TRY(write_drafts(crontab, set, drafts, err));
    dw_warn_of_crontab(crontab, set);
    g_clear_pointer(&crontab, dw_crontab_free);
    add_jobs(set, drafts);
    return DW_OK;
}
