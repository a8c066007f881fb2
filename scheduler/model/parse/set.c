#include "scheduler/model/set.h"

#include "scheduler/model/json/split.h"
#include "scheduler/model/parse/crontab_jobs.h"

#include <stdarg.h>

const char *const dw_set_format_words[] = { "json", "crontab", "system-crontab", NULL };

void dw_set_free(dw_set *set)
{
    g_free(set->name);
    g_clear_pointer(&set->jobs, g_array_unref);
    g_hash_table_unref(set->lines);
    g_ptr_array_unref(set->warnings);
    g_ptr_array_unref(set->texts);
    g_free(set);
}

dw_job_context dw_set_context(const dw_set *set)
{
    return (dw_job_context){ set->terms.zone, set->terms.now_ms, .needs_name_in = "a set" };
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
    g_snprintf(prefix->text, sizeof prefix->text, "/jobs/%zu", index);
    faults->prefix = set->terms.format == DW_SET_JSON ? prefix->text : NULL;
    faults->line = g_array_index(set->jobs, dw_json_span, index).line;
}

bool dw_set_looks_like_json(dw_json_span body)
{
    size_t start = 0;
    while (start < body.length && g_ascii_isspace(body.text[start]))
        start++;
    return start < body.length && (body.text[start] == '{' || body.text[start] == '[');
}

static void warn_of_users(dw_set *set, const dw_spec *spec, int line, GHashTable *known_users)
{
    const char *only_user = set->terms.only_user;
    for (int i = 0; only_user && i < spec->step_count; i++) {
        const dw_action *action = &spec->steps[i].action;
        const char *user = action->kind == DW_ACTION_COMMAND ? action->command.user : NULL;
        if (user && !g_str_equal(user, only_user) && g_hash_table_add(known_users, g_strdup(user)))
            dw_set_warn(set, line,
                        "commands for the user \"%s\" will fail to launch: duewheel runs as "
                        "\"%s\", and only root can change user",
                        user, only_user);
    }
}

static dw_status check_job(dw_set *set, dw_json_span text, GHashTable *known_users,
                           dw_faults *faults, dw_error *err)
{
    dw_job_context context = dw_set_context(set);
    g_auto(dw_submission) submission = { 0 };
    DW_TRY(dw_parse_job(text, &context, &submission, faults, err));
    warn_of_users(set, submission.spec, text.line, known_users);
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

static dw_status check_jobs(dw_set *set, dw_faults *faults, dw_error *err)
{
    g_autoptr(GHashTable) known_users =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    dw_status status = DW_OK;
    dw_short_text prefix;
    for (guint i = 0; i < set->jobs->len && faults->count < DW_FAULTS_MAX; i++) {
        dw_set_aim_faults(set, i, &prefix, faults);
        status =
            check_job(set, g_array_index(set->jobs, dw_json_span, i), known_users, faults, err);
        if (status != DW_OK && status != DW_INVALID)
            break;
    }
    faults->prefix = NULL;
    return dw_faults_status_by_line(faults, status, err);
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
    };
    if (terms.format == DW_SET_JSON)
        DW_TRY(dw_json_split_set(body, &read->jobs, faults, err));
    else
        DW_TRY(dw_read_crontab_jobs(body, read, faults, err));
    DW_TRY(check_jobs(read, faults, err));
    *set = g_steal_pointer(&read);
    return DW_OK;
}
