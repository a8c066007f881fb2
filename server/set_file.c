#include "server/set_file.h"

#include "server/process.h"

#include <errno.h>
#include <stdio.h>

#define CRON_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void dw_set_file_clear(dw_set_file *file)
{
    g_clear_pointer(&file->set, dw_set_free);
    dw_faults_clear(&file->faults);
    g_free(file->text);
    g_free(file->path);
}

/* Not g_file_get_contents(), which has no limit, and a pipe has no size to check first. */
static dw_status read_up_to_limit(const char *path, GString *text, dw_error *err)
{
    g_autoptr(FILE) stream = fopen(path, "re");
    char part[16 * DW_KIB];
    while (stream && !feof(stream) && !ferror(stream) && text->len <= DW_SET_BYTES_MAX)
        g_string_append_len(text, part, (gssize)fread(part, 1, sizeof part, stream));
    if (!stream || ferror(stream))
        return dw_fail(err, DW_FAILED, "cannot read it: %s%s", g_strerror(errno),
                       errno == EISDIR ? "; name its files, as in /etc/cron.d/*" : "");
    if (text->len > DW_SET_BYTES_MAX)
        return dw_fail(err, DW_TOO_LARGE, "a set is at most 64 MiB; split the file");
    return DW_OK;
}

dw_status dw_set_file_read(dw_set_file *file, const char *path, dw_error *err)
{
    GString *text = g_string_new(NULL);
    dw_status status = read_up_to_limit(path, text, err);
    file->path = g_strdup(path);
    file->body = dw_json_body(text->str, text->len);
    file->text = g_string_free(text, false);
    if (status == DW_OK && dw_json_is_blank(file->body))
        return dw_fail(err, DW_INVALID,
                       "the file is empty; for a set without jobs, leave a comment in a crontab, "
                       "or {\"jobs\":[]} in a file of jobs");
    return status;
}

static char *name_after(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *extension = strrchr(base + 1, '.');
    if (extension)
        *extension = '\0';
    g_strcanon(base, CRON_NAME_CHARACTERS ".", '-');
    const char *name = base + strspn(base, "._-");
    return g_strndup(*name ? name : "jobs", DW_NAME_LENGTH_MAX);
}

dw_status dw_set_file_parse(dw_set_file *file, dw_set_format format, const dw_zone *zone,
                            int64_t now_ms, dw_error *err)
{
    g_autofree char *name = name_after(file->path);
    dw_set_terms terms = { format, zone, now_ms, .only_user = dw_process_only_user() };
    return dw_parse_set(name, file->body, terms, &file->set, &file->faults, err);
}

static bool lies_in(const char *path, const char *folder_name)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    return g_str_equal(strrchr(folder, '/') + 1, folder_name);
}

dw_set_format dw_crontab_format_at(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    bool has_users =
        lies_in(path, "cron.d") || (lies_in(path, "etc") && g_str_equal(base, "crontab"));
    return has_users ? DW_SET_SYSTEM_CRONTAB : DW_SET_CRONTAB;
}

bool dw_cron_ignores(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    return lies_in(path, "cron.d") && base[strspn(base, CRON_NAME_CHARACTERS)] != '\0' &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *dw_set_file_tell_fault(const dw_set_file *file, size_t index)
{
    const dw_fault *fault = &g_array_index(file->faults.kept, dw_fault, index);
    GString *told = g_string_new(file->path);
    if (fault->line > 0)
        g_string_append_printf(told, ": line %d", fault->line);
    if (*fault->pointer)
        g_string_append_printf(told, ": %s", fault->pointer);
    g_string_append_printf(told, ": %s", fault->detail);
    return g_string_free(told, false);
}
