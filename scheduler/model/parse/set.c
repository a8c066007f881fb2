#include "scheduler/model/set.h"

#include "scheduler/model/actions/type.h"
#include "scheduler/model/json/split.h"
#include "scheduler/model/parse/crontab_jobs.h"
#include "scheduler/model/parse/follows.h"
#include "scheduler/model/parse/set_defaults.h"
#include "scheduler/model/parse/set_entries.h"
#include "scheduler/model/rules/edits.h"
#include "scheduler/time/describe.h"

#include <stdarg.h>

#define LISTED_JOBS_MAX 20

const char *const dw_set_format_words[] = { "json", "crontab", "system-crontab", "yaml", NULL };

void dw_set_free(dw_set *set)
{
    g_free(set->name);
    g_free(set->path);
    g_clear_pointer(&set->jobs, g_array_unref);
    g_clear_pointer(&set->places, g_array_unref);
    g_hash_table_unref(set->lines);
    g_ptr_array_unref(set->warnings);
    g_ptr_array_unref(set->texts);
    g_clear_pointer(&set->entries, g_array_unref);
    g_ptr_array_unref(set->pools);
    g_hash_table_unref(set->named_pools);
    g_free(set);
}

dw_job_context dw_set_context(const dw_set *set)
{
    return (dw_job_context){ set->terms.zone, set->terms.now_ms, .needs_name_in = "a set" };
}

dw_submission dw_set_job(const dw_set *set, size_t index)
{
    dw_job_context context = dw_set_context(set);
    dw_submission job = { 0 };
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    dw_status status =
        dw_parse_job(g_array_index(set->jobs, dw_json_span, index), &context, &job, &faults, &err);
    g_assert(status == DW_OK);
    return job;
}

dw_schedule dw_set_schedule_of(const dw_set *set, const dw_submission *job)
{
    dw_edit_terms terms = { .now_ms = set->terms.now_ms };
    dw_schedule schedule = job->spec->schedule;
    schedule.anchor_ms = MIN(dw_plan_edit(NULL, job, terms).anchor_ms, DW_END_OF_TIME_MS - 1);
    return schedule;
}

bool dw_machine_passes(const dw_machine *machine, const char *variable)
{
    return machine->passed_variables &&
           g_ptr_array_find_with_equal_func((GPtrArray *)machine->passed_variables, variable,
                                            g_str_equal, NULL);
}

void dw_set_warn(dw_set *set, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(set->warnings, g_strdup_printf("line %d: %s", line, message));
}

void dw_set_aim_faults(const dw_set *set, size_t index, dw_short_text *prefix, dw_faults *faults)
{
    g_snprintf(prefix->text, sizeof prefix->text, "/jobs/%zu",
               set->places ? g_array_index(set->places, guint, index) : index);
    faults->prefix = dw_is_crontab(set->terms.format) ? NULL : prefix->text;
    faults->line = g_array_index(set->jobs, dw_json_span, index).line;
}

bool dw_set_looks_like_json(dw_json_span body)
{
    size_t start = 0;
    while (start < body.length && g_ascii_isspace(body.text[start]))
        start++;
    return start < body.length && (body.text[start] == '{' || body.text[start] == '[');
}

/* A warning on a schedule is told once, with all the jobs that it holds for. */
typedef struct {
    char *sentence;
    int line, job_count;
    GString *jobs; /* The first ones: ids, or the lines of a crontab. */
} shared_warning;

static void shared_warning_free(void *item)
{
    shared_warning *warning = item;
    g_free(warning->sentence);
    g_string_free(warning->jobs, true);
    g_free(warning);
}

typedef struct {
    dw_set *set;
    GHashTable *known_users;
    GPtrArray *shared_warnings;
    GHashTable *shared_by_sentence;
    bool has_followers;
} set_check;

/* Then this machine has no say in whether the command can run. */
static bool is_remote(const dw_set *set, const char *pool_name)
{
    const dw_catalog *catalog = set->terms.catalog;
    const dw_pool *pool =
        pool_name && catalog ? g_hash_table_lookup(catalog->pools, pool_name) : NULL;
    for (guint i = 0; pool_name && i < set->pools->len; i++) {
        if (g_str_equal(((dw_pool *)set->pools->pdata[i])->name, pool_name))
            pool = set->pools->pdata[i];
    }
    return pool && pool->kind == DW_POOL_REMOTE;
}

static void warn_of_users(set_check *check, const dw_spec *spec, int line)
{
    const dw_machine *machine = &check->set->terms.machine;
    for (int i = 0; machine->user && i < spec->step_count; i++) {
        const dw_action *action = &spec->steps[i].action;
        const char *user = dw_type_of(action)->system_user(action);
        if (!user || g_str_equal(user, machine->user) ||
            is_remote(check->set, spec->steps[i].pool) ||
            !g_hash_table_add(check->known_users, g_strdup(user)))
            continue;
        if (g_hash_table_size(check->known_users) <= DW_LOOK_UPS_MAX && !machine->has_user(user))
            dw_set_warn(check->set, line,
                        "there is no user \"%s\" on this machine, so its commands will fail to "
                        "launch%s",
                        user,
                        check->set->terms.format == DW_SET_SYSTEM_CRONTAB
                            ? "; if that starts the command, the line lacks its user column"
                            : "");
        else if (!machine->can_change_user)
            dw_set_warn(check->set, line,
                        "commands for the user \"%s\" will fail to launch: duewheel runs as "
                        "\"%s\", and only root can change user",
                        user, machine->user);
    }
}

static shared_warning *shared_warning_for(set_check *check, const char *sentence, int line)
{
    shared_warning *warning = g_hash_table_lookup(check->shared_by_sentence, sentence);
    if (!warning) {
        warning = g_new(shared_warning, 1);
        *warning = (shared_warning){ g_strdup(sentence), line, .jobs = g_string_new(NULL) };
        g_ptr_array_add(check->shared_warnings, warning);
        g_hash_table_insert(check->shared_by_sentence, warning->sentence, warning);
    }
    return warning;
}

static void gather_schedule_warnings(set_check *check, const dw_submission *job, int line)
{
    dw_schedule schedule = dw_set_schedule_of(check->set, job);
    g_auto(GStrv) sentences = dw_schedule_warnings(&schedule, check->set->terms.now_ms);
    for (char **sentence = sentences; *sentence; sentence++) {
        shared_warning *warning = shared_warning_for(check, *sentence, line);
        if (++warning->job_count > LISTED_JOBS_MAX)
            continue;
        g_string_append(warning->jobs, warning->job_count > 1 ? ", " : "");
        if (!dw_is_crontab(check->set->terms.format))
            g_string_append_printf(warning->jobs, "\"%s\"", job->name);
        else
            g_string_append_printf(warning->jobs, "line %d", line);
    }
}

static void tell_shared_warning(void *item, void *context)
{
    shared_warning *warning = item;
    dw_set *set = context;
    if (warning->job_count > LISTED_JOBS_MAX)
        g_string_append_printf(warning->jobs, " and %d more", warning->job_count - LISTED_JOBS_MAX);
    if (!dw_is_crontab(set->terms.format) || warning->job_count > 1)
        dw_set_warn(set, warning->line, "%s (for %s)", warning->sentence, warning->jobs->str);
    else
        dw_set_warn(set, warning->line, "%s", warning->sentence);
}

static dw_status check_job(set_check *check, dw_json_span text, dw_faults *faults, dw_error *err)
{
    dw_set *set = check->set;
    dw_job_context context = dw_set_context(set);
    g_auto(dw_submission) submission = { 0 };
    DW_TRY(dw_parse_job(text, &context, &submission, faults, err));
    check->has_followers |= submission.spec->follows.count > 0;
    set->has_command |= submission.spec->has_command;
    for (int i = 0; i < submission.spec->step_count; i++) {
        if (submission.spec->steps[i].pool)
            g_hash_table_add(set->named_pools, g_strdup(submission.spec->steps[i].pool));
    }
    if (submission.spec->has_command && g_strstr_len(text.text, (gssize)text.length, "\u00a0"))
        dw_set_warn(
            set, text.line,
            "this job has a no-break space (U+00A0), which a shell does not take for a space");
    warn_of_users(check, submission.spec, text.line);
    gather_schedule_warnings(check, &submission, text.line);
    int first_line = GPOINTER_TO_INT(g_hash_table_lookup(set->lines, submission.name));
    if (first_line)
        dw_fault_at(DW_MEMBER(DW_ROOT(faults), "id"),
                    "\"%s\" is also the id of the job on line %d; give each job its own",
                    submission.name, first_line);
    else
        g_hash_table_insert(set->lines, g_steal_pointer(&submission.name),
                            GINT_TO_POINTER(text.line));
    return DW_OK;
}

static int line_of_warning(const void *item)
{
    return (int)g_ascii_strtoll(*(char *const *)item + strlen("line "), NULL, 10);
}

static int compare_warnings(const void *a, const void *b)
{
    return line_of_warning(a) - line_of_warning(b);
}

static dw_status check_jobs(dw_set *set, dw_faults *faults, dw_error *err)
{
    g_autoptr(GHashTable) known_users =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) shared = g_ptr_array_new_with_free_func(shared_warning_free);
    g_autoptr(GHashTable) by_sentence = g_hash_table_new(g_str_hash, g_str_equal);
    set_check check = { set, known_users, shared, by_sentence, false };
    dw_status status = DW_OK;
    dw_short_text prefix;
    for (guint i = 0; i < set->jobs->len && faults->count < DW_FAULTS_MAX; i++) {
        dw_set_aim_faults(set, i, &prefix, faults);
        status = check_job(&check, g_array_index(set->jobs, dw_json_span, i), faults, err);
        if (status != DW_OK && status != DW_INVALID)
            break;
    }
    faults->prefix = NULL;
    if (check.has_followers && status == DW_OK && faults->count == 0)
        dw_put_leaders_first(set, faults);
    g_ptr_array_foreach(shared, tell_shared_warning, set);
    g_ptr_array_sort(set->warnings, compare_warnings);
    return dw_faults_status_by_line(faults, status, err);
}

static dw_status read_json(dw_json_span body, dw_set *set, dw_faults *faults, dw_error *err)
{
    g_auto(dw_set_parts) parts = { 0 };
    DW_TRY(dw_json_split_set(body, &parts, faults, err));
    set->jobs = g_steal_pointer(&parts.jobs);
    set->entries = g_steal_pointer(&parts.entries);
    set->sections = parts.sections;
    set->leaves_jobs = !parts.has_jobs;
    DW_TRY(dw_apply_set_defaults(set, parts.defaults, faults, err));
    dw_check_set_entries(set, faults);
    return DW_OK;
}

static dw_status read_crontab(dw_json_span body, dw_set *set, dw_faults *faults, dw_error *err)
{
    set->entries = g_array_new(false, false, sizeof(dw_set_entry));
    if (is_remote(set, set->terms.pool))
        set->terms.machine = (dw_machine){ .sends_mail = set->terms.machine.sends_mail };
    return dw_read_crontab_jobs(body, set, faults, err);
}

dw_status dw_parse_set(const char *name, dw_json_span body, dw_set_terms terms, dw_set **set,
                       dw_faults *faults, dw_error *err)
{
    DW_TRY(dw_check_name("a set's name", name, err));
    g_autoptr(dw_set) read = g_new(dw_set, 1);
    *read = (dw_set){
        .name = g_strdup(name),
        .terms = terms,
        .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .texts = g_ptr_array_new_with_free_func(g_free),
        .pools = g_ptr_array_new_with_free_func((GDestroyNotify)dw_pool_unref),
        .named_pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    DW_TRY((dw_is_crontab(terms.format) ? read_crontab : read_json)(body, read, faults, err));
    DW_TRY(check_jobs(read, faults, err));
    *set = g_steal_pointer(&read);
    return DW_OK;
}
